# SPDX-License-Identifier: GPL-2.0
"""Where a task's time went, within some windows."""
from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..activity import Role, activity
from ..arrays import NONE, Array, grouped
from ..windows import Windows
from .calls import Calls
from .schedule import INTERRUPTED, RUNNABLE, RUNNING, SLEEPING, STATES, UNKNOWN, Schedule

# How many events to go back through, for the start of a system call.
_LOOK_BACK = 100_000
# How many events of block requests to read for a stretch of time: outside it, and in all.
_NEARBY_REQUESTS = 512
_MAX_REQUESTS = 4096
_SCHEDULER = "schedule", "trace", "tt_", "perf_", "event_", "io_schedule"


class Share(NamedTuple):
    """Time that was spent in one state for one reason."""

    state: int
    windows: Windows
    task: int = NONE        # that had the CPU, or that ended the sleep
    interrupt: str = ""     # that ran, or that ended the sleep
    wakes: Array = np.empty(0, np.int32)    # of a sleep, the event that ends each window

    @property
    def ticks(self) -> int:
        return int(self.windows.lengths().sum())

    def longest(self) -> int:
        """Which of the windows is."""
        return int(self.windows.lengths().argmax())

    def last_moment(self) -> int:
        """Of the longest window."""
        return int(self.windows.ends[self.longest()])


class Request(NamedTuple):
    what: str
    disk: str
    start: int
    end: int
    size: int
    issuer: int


class Splitter:
    def __init__(self, schedule: Schedule, calls: Calls) -> None:
        self.schedule, self.calls, self.events = schedule, calls, schedule.events
        ids: dict[str, int] = {}
        self.label_of_form = self.events.by_form(lambda form: ids.setdefault(form.label, len(ids)),
                                                 np.int32)
        self.labels = list(ids)
        self._requests = self.events.with_role(Role.ISSUE, Role.COMPLETE)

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
            yield Share(SLEEPING, windows.only(by_task[which]), task, wakes=wakes[by_task[which]])
        for label, which in self._by_interrupt(entries[by_interrupt]):
            yield Share(SLEEPING, windows.only(by_interrupt[which]), NONE, label,
                        wakes[by_interrupt[which]])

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

    def place(self, task: int, share: Share) -> str:
        """The innermost call in which a task spent over half of a share; or "" if none is known."""
        calls, (starts, ends) = self.calls, share.windows
        # The calls in question are those around the longest window, and those within it.
        start, end = int(starts[share.longest()]), int(ends[share.longest()])
        near = calls.during(task, start, end)
        overlap = np.minimum(calls.end(near), end) - np.maximum(calls.start(near), start)
        every, order = calls.during(task, int(starts.min()), int(ends.max())), np.argsort(starts)
        for name in dict.fromkeys(calls.name[near[2 * overlap > end - start]].tolist()):
            inside = calls.windows(every[calls.name[every] == name]).between(
                np.stack([starts[order], ends[order]], 1).ravel())[::2]
            if 2 * np.minimum(inside, (ends - starts)[order]).sum() > share.ticks:
                return calls.title(name)
        return self._context(task, start, end) if 2 * (end - start) > share.ticks else ""

    def _context(self, task: int, start: int, end: int) -> str:
        """Without a probed call: by the stack of the last switch, or a system call or work item."""
        events = self.events
        last = int(np.searchsorted(events.time, (start + end) // 2, "right"))
        recent = slice(max(last - _LOOK_BACK, 0), last)
        own = np.flatnonzero(events.task[recent] == task) + recent.start
        roles = events.role[events.form[own]]
        for event in own[-1:][roles[-1:] == Role.SLEEP]:
            for symbol in events.record(event).frames():
                if not symbol.lstrip("_").startswith(_SCHEDULER):
                    return symbol
        for event in own[(roles == Role.ENTER) | (roles == Role.LEAVE)][-1:]:
            return activity(events.record(event)).label
        return ""

    def _completions(self, start: int, stop: int, more: int = 0) -> Iterator[tuple[int, Request]]:
        """Those after a time and before an event, or among `more` events of requests after it.

        A request's start is NONE if its issue is missing.
        """
        events = self.events
        first = int(np.searchsorted(events.time, start))
        first, last = np.searchsorted(self._requests, np.array([first, stop], np.int32)).tolist()
        first = max(first - _NEARBY_REQUESTS, last - _MAX_REQUESTS, 0)
        issued: dict[object, tuple[int, int, int]] = {}
        requests = self._requests[first:last + more]
        for event, time, record in zip(requests, events.time[requests].tolist(),
                                       events.records(requests)):
            role, _, what, key, size, _ = activity(record)
            if role == Role.ISSUE:
                issued[key] = time, size, int(events.task[event])
                continue
            what, _, disk = what.partition(" on ")
            began, size, issuer = issued.pop(key, (NONE, 0, NONE))
            # Across a gap, the issue may be that of an earlier request with the same identity.
            if events.lacking(Windows.one(began, time))[0]:
                began = NONE
            if time > start:
                yield event, Request(what, disk, began, time, size, issuer)

    def requests_during(self, start: int, end: int, disks: set[str]) -> list[Request]:
        stop = int(np.searchsorted(self.events.time, end))
        found = self._completions(start, stop, _NEARBY_REQUESTS) if disks else ()
        return [each for _, each in found if each.disk in disks and NONE != each.start < end]

    def requests_behind(self, start: int, wake: int) -> list[Request]:
        """If the interrupt that ends a sleep completes a request: that disk's, during the sleep.

        The last request alone would mislead, since a commit is a write and then a flush.
        """
        task, entry = self.events.task, self.schedule.interrupts_at(np.array([wake]))[0]
        found = list(self._completions(start, wake))
        disks = {each.disk for event, each in found
                 if NONE != entry < event and task[event] == task[wake]}
        return [each for _, each in found if each.disk in disks and each.start != NONE]
