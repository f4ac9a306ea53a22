# SPDX-License-Identifier: GPL-2.0
"""What the switches and priorities say about one wait for a CPU."""
from __future__ import annotations

from functools import lru_cache

import numpy as np

from ...activity import Role
from ...arrays import NONE, Array
from ...windows import Windows
from ..schedule import RUNNABLE, RUNNING, SLEEPING
from .scene import Scene

DEADLINE, REAL_TIME, FAIR = range(3)
_NICE_0 = 120
_WEIGHT_A_NICE = 1.25
# The most that a fair task gets in one wait of its equal: a slice of CFS, and a tick.
_LONGEST_TURN_MS = 16
_TURNS_SEARCHED = 4096
_PERIODS_AROUND = 500


def class_of(prio: int) -> int:
    return DEADLINE if prio < 0 else REAL_TIME if prio < 100 else FAIR


class Wait:
    """Period `n` of a task's history, in which it is runnable."""

    def __init__(self, scene: Scene, task: int, n: int) -> None:
        self._scene, self._task, self._n = scene, task, n
        history = scene.history(task)
        self.start, self.end = history.bounds[n:n + 2].tolist()
        self.cpu = int(scene.schedule.cpus_awaited(history.ending[n:n + 1])[0])
        self.turns = scene.schedule.turns(self.cpu)
        self.prios = scene.prios(task, self.start)
        self.is_urgent = bool(self.prios) and class_of(max(self.prios)) != FAIR
        # Too short for a quota's period, or for it to matter what else held the task back.
        self.is_short = self.end - self.start <= scene.ms
        # Its cgroup before and after.  Only a fair task outside the root has one with a quota.
        near = scene.around(task, scene.bound((self.start + self.end) // 2), Role.LEAVE)
        self.groups = {scene.record(event).fields["group"] for event in near
                       if event != NONE and not self.is_urgent}
        self.is_fair = lru_cache(maxsize=None)(self._is_fair)
        self.put_aside = lru_cache(maxsize=None)(self._put_aside)

    def _put_aside(self, turn: int) -> int:
        """The task of this class, if any, that the scheduler has left ready for a lower class."""
        scene = self._scene
        if not self.is_urgent:
            return NONE
        switches, own = scene.schedule.switches_on(self.cpu), class_of(max(self.prios))
        since = int(self.turns.bounds[turn])
        stop = int(switches.searchsorted(np.int32(scene.bound(since))))
        for switch in switches[max(stop - _TURNS_SEARCHED, 0):stop][::-1].tolist():
            prio, task = scene.record(switch).number("next_prio"), scene.task(switch)
            if prio is None or class_of(prio) <= own:
                return NONE
            if (prios := scene.prios(task, scene.time(switch))) and class_of(max(prios)) <= own:
                # It must have been waiting ever since, and not have moved to another CPU.
                history = scene.history(task)
                left, now = history.bounds.searchsorted(
                    [scene.time(switch), max(self.start, since)], "right") - 1
                return task if left == now and history.state[now] == RUNNABLE else NONE
        return NONE

    def _had(self, start: int, end: int, tasks: Array) -> int:
        places, pieces = Windows.one(start, end).cut(self.turns.bounds)
        return int(pieces.lengths()[(self.turns.task[places, None] == tasks).any(1)].sum())

    def _is_fair(self, holder: int) -> bool:
        """Whether taking turns is enough to explain how long another task had the CPU.

        If it is not, something else may have kept this task waiting, such as a quota.
        """
        scene, history = self._scene, self._scene.history(self._task)
        if self._had(max(self.start, 0), self.end, scene.idle_tasks) > scene.ms:
            return False
        nicer = (max(self.prios, default=_NICE_0)
                 - min(scene.prios(holder, self.start), default=_NICE_0))
        weight, turn = _WEIGHT_A_NICE ** max(nicer, 0), _LONGEST_TURN_MS * scene.ms
        # Short periods of a quota look like turns one by one, but not over the time awake.
        first, stop = history.bounds.searchsorted([scene.start, scene.end]).tolist()
        first, stop = max(first, self._n - _PERIODS_AROUND), min(stop, self._n + _PERIODS_AROUND)
        sleeps = np.flatnonzero(history.state[first:stop] == SLEEPING) + first
        first = int(sleeps[sleeps < self._n].max(initial=first - 1)) + 1
        stop = int(sleeps[sleeps > self._n].min(initial=stop))
        edges = history.bounds[first:stop + 1].clip(scene.start, scene.end).tolist()
        ran = int(np.diff(edges)[history.state[first:stop] == RUNNING].sum())
        return self._had(max(self.start, 0), self.end, np.array(holder)) <= weight * turn and (
            not edges[1:]
            or self._had(edges[0], edges[-1], np.array(holder)) <= weight * (turn + 1.5 * ran))
