# SPDX-License-Identifier: GPL-2.0
"""Which of a server's wake-ups matter to a request that it answers later.

An event loop may put a request aside, and wait for other clients or for its own timer meanwhile.
Those waits delayed nothing.  Only the last one, which released the request, is sure to matter; and
so is a wait for the answer to something that the server asked.
"""
from __future__ import annotations

from functools import cached_property, lru_cache

import numpy as np

from ...activity import Role
from ...arrays import NONE
from ..schedule import SLEEPING
from .origins import Origins

_WAITS_FOR_WORK = ("epoll_", "poll", "ppoll", "select", "pselect", "_newselect", "io_uring_enter",
                   "read", "recv", "accept", "msgrcv", "mq_timedreceive")
_FUTEX_WAIT_BITSET = 9      # as for a condition variable, and never for a mutex
_FUTEX_COMMAND = 0x7f
_SLEEPS_TRIED = 8


class Release:
    """For the time from `start` until a task's `event`.  A sleep is a period of its history."""

    def __init__(self, origins: Origins, event: int, start: int) -> None:
        self._origins, self._scene = origins, (scene := origins.scene)
        self._task, self._start, self._end = scene.task(event), start, scene.time(event)
        self._history = history = scene.history(self._task)
        first, stop = (history.bounds.searchsorted([start, self._end], "right") - 1).tolist()
        self._sleeps = np.flatnonzero(history.state[first:stop] == SLEEPING) + first
        self._is_for_work = lru_cache(maxsize=None)(self._waits_for_work)
        self._is_answered = lru_cache(maxsize=None)(self._waits_for_answer)
        self._last = next(filter(self._is_for_work, self._sleeps[::-1][:_SLEEPS_TRIED].tolist()),
                          NONE)

    def _waits_for_work(self, sleep: int) -> bool:
        """Without the system call's name, any sleep that a signal could end may be such a wait."""
        scene, wake = self._scene, int(self._history.ending[sleep])
        bound = scene.bound(int(self._history.bounds[sleep]))
        switch = scene.around(self._task, bound, Role.SLEEP)[0]
        if scene.role(wake) != Role.WAKE or switch == NONE or scene.form(switch).label != "S":
            return False
        call = scene.system_call(self._task, bound)
        if call == "futex":
            entry = scene.around(self._task, bound, Role.CALL_IN)[0]
            command = entry != NONE and scene.record(entry).number("arg2")
            return (command or 0) & _FUTEX_COMMAND == _FUTEX_WAIT_BITSET
        return call is None or call.startswith((*_WAITS_FOR_WORK, "NR ", "?"))

    def _waker(self, sleep: int) -> int:
        deed = self._origins.deed(int(self._history.ending[sleep]))
        return NONE if deed == NONE else self._scene.task(deed)

    def _waits_for_answer(self, sleep: int) -> bool:
        """Whether the waker had itself last been woken by this task."""
        scene, deed = self._scene, self._origins.deed(int(self._history.ending[sleep]))
        wake = NONE if deed == NONE else scene.last_wake(scene.task(deed), deed)
        asking = self._origins.deed(wake)
        return asking != NONE and scene.task(asking) == self._task

    def passes_over(self, period: int) -> bool:
        """Whether nothing shows that this period of the task's delayed the event."""
        place = int(self._sleeps.searchsorted(period))
        later = self._sleeps[place:place + _SLEEPS_TRIED + 1].tolist()
        if period >= self._last or (later[0] != period and len(later) <= _SLEEPS_TRIED):
            return False
        return self._is_for_work(later[0]) and not self._is_answered(later[0])

    @cached_property
    def wake(self) -> int:
        """The wake-up that released the request; NONE if it is no different from the others."""
        waker, quarter = self._waker(self._last), (self._end - self._start) // 4
        ends = self._history.bounds[self._sleeps + 1]
        middle = self._sleeps[(ends > self._start + quarter) & (ends < self._end - quarter)
                              & (self._sleeps < self._last)]
        usual = middle[::len(middle) // _SLEEPS_TRIED + 1].tolist()
        wake, origins = int(self._history.ending[self._last]), self._origins
        if waker == NONE:
            is_timer = self._scene.role(origins.frame(wake)) == Role.TIMER_IN
            return NONE if is_timer else wake
        return NONE if waker in map(self._waker, usual) else wake
