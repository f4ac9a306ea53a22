# SPDX-License-Identifier: GPL-2.0
"""Which task a pid stands for at each moment.

Events gives each pid one task.  That is wrong in three cases, which are mended here:

  - A pid is used again after its task has ended.
  - A thread execs.  It waits for its leader to exit, and then the two exchange their pids.
  - A thread has been released, and perf prints -1 for it until it has left its CPU.
"""
from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from .activity import SWITCHES
from .arrays import NONE, Array, grouped, slices
from .blocks import Block, Shape
from .fields import Task, Value
from .model import NO_CPU
from .windows import Windows

if TYPE_CHECKING:
    from .events import Events

_OTHER, _BIRTH, _END, _EXEC, _NO_PID = range(5)
# What each of these events is, and the field with the pid that it tells of.
_EVENTS = {"sched_process_fork": (_BIRTH, "child_pid"), "task_newtask": (_BIRTH, "arg_pid"),
           "sched_wakeup_new": (_BIRTH, "arg_pid"), "sched_process_exit": (_END, ""),
           "sched_process_exec": (_EXEC, "old_pid")}


@lru_cache(maxsize=1 << 15)
def _meaning(shape: Shape) -> tuple[int, Value]:
    record = shape.record
    name = record.name.rpartition(":")[2]
    if record.pid is None:
        return _NO_PID if " pid=-1 " in record.message else _OTHER, None
    if name == "sched_switch" and record.text("prev_state") in ("X", "Z"):
        return _END, None
    kind, field = _EVENTS.get(name, (_OTHER, ""))
    return kind, record.number(field)


class Lives:
    """Until it has settled them, a task in the columns stands for a pid."""

    def __init__(self) -> None:
        self._seen: list[tuple[Array, Array, Array]] = []   # events, their kinds, and their pids
        self._holders: dict[int, int] = {}                  # by pid, the task that has it now
        self._changes: list[tuple[int, int, int]] = []      # a pid, since which event, its task
        self._execs: list[tuple[int, int, Task]] = []       # a thread, when, and who it becomes

    def watch(self, block: Block, taken: Array, before: int) -> None:
        if any(by_shape := [_meaning(shape)[0] for shape in block.shapes]):
            kinds = block.by_shape(by_shape, np.int8, taken if len(taken) < len(block.time)
                                   else slice(None))
            own = np.flatnonzero(kinds != _OTHER)
            self._seen.append((before + own, kinds[own],
                               block.values(lambda shape: _meaning(shape)[1], taken[own])))

    def settle(self, events: Events) -> dict[int, tuple[int, int]]:
        """Returns, for each task that changed its pid, the time of that and the pid before."""
        if self._seen:
            self._events = events
            self._is_switch = events.by_form(lambda form: form.role in SWITCHES, bool)
            found, kinds, pids = map(np.concatenate, zip(*self._seen))
            found = events.merged(found)
            self._name_the_dying(found[kinds == _NO_PID])
            order = np.argsort(found)
            self._follow(found[order], kinds[order], pids[order])
            self._rewrite()
        earlier = {thread: (time, events.tasks[thread].pid) for thread, time, _ in self._execs}
        for thread, _, who in self._execs:
            events.tasks[thread] = who
        return earlier

    def _name_the_dying(self, nameless: Array) -> None:
        """Each is the task that its CPU's next switch is away from."""
        events = self._events
        if not len(nameless) or events.timeline.thinned:
            return
        switches = events.with_role(*SWITCHES)
        lanes, nameless = events.lane_of_cpu(switches), nameless[events.cpu[nameless] != NO_CPU]
        for lane, places in grouped(events.lane_of_cpu(nameless)):
            own, these = switches[lanes == lane], nameless[places]
            these = these[these < own.max(initial=0)]
            nexts = own[np.searchsorted(own, these)]
            whole = ~events.lacking(Windows(events.time[these], events.time[nexts]))
            events.task[these[whole]] = events.task[nexts[whole]]

    def _follow(self, found: Array, kinds: Array, pids: Array) -> None:
        events, tasks = self._events, self._events.tasks
        ids = {task: n for n, task in enumerate(tasks)}
        ended: dict[int, int] = {}      # by pid, the last event that told of its task's end
        for event, kind, pid, own in zip(*(each.tolist() for each in
                                           (found, kinds, pids, events.task[found]))):
            if kind == _END:
                ended[own] = event
            elif kind == _BIRTH:
                if (child := ids.get(Task(tasks[own].host, pid, None), NONE)) in ended:
                    del ended[child]
                    self._give(child, event, self._new(tasks[child]))
            elif kind == _EXEC and pid != tasks[own].pid and (pid or own in ended):
                old = NONE
                if pid:
                    task = Task(tasks[own].host, pid, None)
                    old = ids[task] = ids[task] if task in ids else self._new(task)
                if (old := self._exchange(event, old, ended.pop(own, NONE))) != NONE:
                    ended[old] = event

    def _new(self, task: Task) -> int:
        self._events.tasks.append(task)
        return len(self._events.tasks) - 1

    def _give(self, pid: int, since: int, task: int) -> None:
        self._holders[pid] = task
        self._changes.append((pid, since, task))

    def _last(self, stop: int, test: Callable[[slice], Any]) -> int:
        for part in reversed(list(slices(stop))):
            if len(found := np.flatnonzero(test(part))):
                return int(part.start + found[-1])
        return NONE

    def _back_to_exchange(self, event: int, leader_ended: int) -> tuple[int, int]:
        """From its exec, follow a thread back for as long as it has its new pid.

        Returns its first event with that pid; and the event before on that CPU, or NONE.
        """
        events, new = self._events, int(self._events.task[event])

        def on_cpu(part: slice) -> Array:
            return np.asarray((events.lane_of_cpu(part) == events.lane_of_cpu(np.array([event])))
                              & (events.task[part] != NONE))

        def is_switch(part: slice) -> Array:
            return np.asarray(self._is_switch[events.form[part]])

        while True:
            before = self._last(event, lambda part: on_cpu(part)
                                & ((events.task[part] != new) | is_switch(part)))
            since = slice(max(before, leader_ended) + 1, event + 1)
            first = int(since.start + on_cpu(since).argmax())
            if before == NONE or self._running_after(before) != events.tasks[new].pid:
                return first, before
            event = self._last(before, lambda part: is_switch(part) & (events.task[part] == new))
            if event <= leader_ended:
                return first, NONE

    def _running_after(self, event: int) -> int | None:
        record = self._events.record(event)
        is_switch = self._is_switch[self._events.form[event]]
        return record.number("next_pid") if is_switch else record.pid

    def _exchange(self, event: int, old: int, leader_ended: int) -> int:
        """Returns the thread's old pid, or NONE if the trace does not show it.

        If the exec does not say, a CPU that passes from one pid to another without a switch does.
        """
        events, new = self._events, int(self._events.task[event])
        first, before = self._back_to_exchange(event, leader_ended)
        ran = events.tasks[new]._replace(pid=before != NONE and self._running_after(before) or 0)
        if old == NONE:
            if (ran not in events.tasks or not self._is_switch.any() or events.timeline.thinned
                    or events.lacking(Windows.one(*events.time[[before, event]]))[0]):
                return NONE
            old = events.tasks.index(ran)
        thread, leader = self._holders.get(old, old), self._holders.get(new, new)
        self._give(new, first, thread)
        self._give(old, before + 1 if ran == events.tasks[old] else first, leader)
        self._execs.append((thread, int(events.time[first]), events.tasks[new]))
        return old

    def _rewrite(self) -> None:
        if not self._changes:
            return
        events = self._events
        pids, since, tasks = np.array([(NONE, 0, NONE), *sorted(self._changes)], np.int64).T
        keys = pids * events.size + since
        changed = np.isin(np.arange(len(events.tasks) + 1), pids)       # the last is for NONE
        if len(events.tasks) > np.iinfo(np.int16).max:
            events.task, events.other = events.task.astype(np.int32), events.other.astype(np.int32)
        for column in events.task, events.other:
            for part in slices(len(column)):
                own = part.start + np.flatnonzero(changed[column[part]])
                last = np.searchsorted(keys, column[own].astype(np.int64) * events.size + own,
                                       "right") - 1
                column[own] = np.where(pids[last] == column[own], tasks[last], column[own])
