# SPDX-License-Identifier: GPL-2.0
"""The tasks that --pid and --comm choose."""
from __future__ import annotations

from fnmatch import fnmatchcase

import numpy as np

from ..arrays import NONE, Array, look_up
from ..events import Events
from ..model import TraceError


def _last_names(events: Events) -> list[str]:
    """Each task's name at its last event that gives one."""
    noted = events.timeline.task_names()
    names = [noted.get((task.host, task.pid), "") for task in events.tasks]
    naming = events.where(lambda form: form.tells_name)
    last = np.full(len(names) + 1, NONE)
    last[look_up(events.other, naming)] = naming
    named = np.flatnonzero(last[:-1] != NONE)
    for task, name in zip(named, events.values(lambda shape: shape.activity.comm, last[named])):
        names[task] = name or names[task]
    return [name or events.comm(task, 0) for task, name in enumerate(names)]


def chosen_tasks(events: Events, pids: list[int], comms: list[str]) -> Array:
    """For each task, whether it is chosen.  The last entry is for NONE."""
    if not pids and not comms:
        return np.ones(len(events.tasks) + 1, bool)
    names = _last_names(events) if comms else [""] * len(events.tasks)
    found = [task.pid in pids or (bool(task.pid) and any(fnmatchcase(name, glob) for glob in comms))
             for task, name in zip(events.tasks, names)]
    if not any(found):
        wishes = [f"the pid {pid}" for pid in pids] + [f"a name like '{glob}'" for glob in comms]
        cut = any(len(glob.encode()) > 15 for glob in comms)
        raise TraceError(f"no task in the trace has {' or '.join(wishes)}"
                         + "; the kernel cuts names to 15 bytes" * cut)
    return np.array([*found, False])


def without_tracer(events: Events, wanted: Array) -> Array:
    """tt's own long sleeps would be the slowest cases, unless other tasks have been chosen."""
    if not wanted.all():
        return wanted
    return np.array([*(name != "tt" for name in _last_names(events)), False])
