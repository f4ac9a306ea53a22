# SPDX-License-Identifier: GPL-2.0
"""Where a task's time went, within some windows."""
from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...activity import Role
from ...arrays import NONE, Array, grouped
from ...windows import Windows
from ..schedule import INTERRUPTED, RUNNABLE, RUNNING, SLEEPING, STATES, UNKNOWN, Schedule


class Share(NamedTuple):
    """Time that was spent in one state for one reason."""

    state: int
    windows: Windows
    task: int = NONE        # that had the CPU, or that ended the sleep
    interrupt: str = ""     # that ran, or that ended the sleep

    @property
    def ticks(self) -> int:
        return int(self.windows.lengths().sum())

    def last_moment(self) -> int:
        """Of the longest window."""
        return int(self.windows.ends[self.windows.lengths().argmax()])


class Splitter:
    def __init__(self, schedule: Schedule) -> None:
        self.schedule, self.events = schedule, schedule.events
        ids: dict[str, int] = {}
        self.label_of_form = self.events.by_form(lambda form: ids.setdefault(form.label, len(ids)),
                                                 np.int32)
        self.labels = list(ids)

    def _by_interrupt(self, entries: Array) -> Iterator[tuple[str, Array]]:
        for label, which in grouped(self.label_of_form[self.events.form[entries]]):
            yield self.labels[label], which

    def _waits(self, windows: Windows, endings: Array) -> Iterator[Share]:
        tasks, pieces = [], []
        for cpu, which in grouped(self.schedule.cpus_awaited(endings)):
            turns = self.schedule.turns(cpu)
            places, cut = windows.only(which).cut(turns.bounds)
            tasks.append(turns.task[places])
            pieces.append(cut)
        if pieces:
            every = Windows(*map(np.concatenate, zip(*pieces)))
            for task, which in grouped(np.concatenate(tasks)):
                if task == NONE or self.events.tasks[task].pid:
                    yield Share(RUNNABLE, every.only(which), task)
                else:
                    yield from self._waits_for_idle(every.only(which), task)

    def _waits_for_idle(self, windows: Windows, idle: int) -> Iterator[Share]:
        """A CPU that has no task may yet be busy, with an interrupt."""
        history = self.schedule.history(idle)
        periods, pieces = windows.cut(history.bounds)
        busy = history.state[periods] == INTERRUPTED
        yield Share(RUNNABLE, pieces.only(~busy), idle)
        for label, which in self._by_interrupt(history.cause[periods[busy]]):
            yield Share(RUNNABLE, pieces.only(busy).only(which), interrupt=label)

    def _sleeps(self, windows: Windows, endings: Array) -> Iterator[Share]:
        events = self.events
        woken = (endings != NONE) & (events.role[events.form[endings]] == Role.WAKE)
        yield Share(SLEEPING, windows.only(~woken))
        windows, wakes = windows.only(woken), endings[woken]
        entries = self.schedule.interrupts_at(wakes)
        by_task, by_interrupt = np.flatnonzero(entries == NONE), np.flatnonzero(entries != NONE)
        for task, which in grouped(events.task[wakes[by_task]]):
            yield Share(SLEEPING, windows.only(by_task[which]), task)
        for label, which in self._by_interrupt(entries[by_interrupt]):
            yield Share(SLEEPING, windows.only(by_interrupt[which]), NONE, label)

    def split(self, task: int, windows: Windows) -> list[Share]:
        """The shares, longest first.  They add up to the windows."""
        history = self.schedule.history(task)
        periods, pieces = windows.cut(history.bounds)
        running, interrupted, runnable, sleeping, unknown = (
            np.flatnonzero(history.state[periods] == state) for state in range(len(STATES)))
        shares = [Share(RUNNING, pieces.only(running)), Share(UNKNOWN, pieces.only(unknown)),
                  *(Share(INTERRUPTED, pieces.only(interrupted[which]), interrupt=label)
                    for label, which in self._by_interrupt(history.cause[periods[interrupted]])),
                  *self._waits(pieces.only(runnable), history.ending[periods[runnable]]),
                  *self._sleeps(pieces.only(sleeping), history.ending[periods[sleeping]])]
        return sorted((share for share in shares if share.ticks), key=lambda share: -share.ticks)
