# SPDX-License-Identifier: GPL-2.0
"""What goes into the timeline of one case.  However long the case, the picture stays small."""
from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ..activity import Role
from ..arrays import NONE, Array, largest
from ..console import one_line
from ..windows import Windows
from .calls import Calls
from .causes.disks import Request
from .document import Bar, Lanes
from .schedule import INTERRUPTED, SLEEPING, STATES, Schedule

_STEPS = 3000       # the most bars in a row
_MAX_CALLS = 300
_LOOK_AROUND = 100_000      # events, for the ends of a system call
_MAX_DEPTH = 8
_MAX_CPUS = 8
_MAX_ARROWS = 40
_MAX_NAMES = 20     # on a CPU; other tasks go by their pids


class _Picture:
    def __init__(self, schedule: Schedule, start: int, end: int) -> None:
        self._schedule, self._events = schedule, schedule.events
        self._start, self._end = start, end

    def at(self, time: int) -> float:
        return self._events.ns(min(max(int(time), self._start), self._end) - self._start)

    def periods(self, bounds: Array) -> Iterator[tuple[int, float, float]]:
        """Each one's number and ends.  Of too many, those that cover evenly spaced moments."""
        first, last = np.searchsorted(bounds, [self._start, self._end], "right") - 1
        if last - first < _STEPS:
            return ((n, self.at(bounds[n]), self.at(bounds[n + 1])) for n in range(first, last + 1))
        moments = np.linspace(self._start, self._end, _STEPS, endpoint=False).astype(np.int64)
        periods, places = np.unique(np.searchsorted(bounds, moments, "right") - 1, True)
        edges = [*map(self.at, moments[places]), self.at(self._end)]
        return zip(periods.tolist(), edges, edges[1:])

    def states(self, task: int) -> Iterator[Bar]:
        events, history = self._events, self._schedule.history(task)
        for n, start, end in self.periods(history.bounds):
            state = STATES[history.state[n]]
            yield Bar(start, end, state, events.forms[events.form[history.cause[n]]].label
                      if history.state[n] == INTERRUPTED else state)

    def throttles(self, pieces: list[tuple[int, int]]) -> Iterator[Bar]:
        """Pieces that follow each other within their own length are one bar."""
        runs: list[list[int]] = []
        for start, end in pieces:
            if runs and start - runs[-1][1] < end - start:
                runs[-1][1] = end
            else:
                runs.append([start, end])
        return (Bar(self.at(start), self.at(end), "throttled", "throttled") for start, end in runs)

    def calls(self, calls: Calls, task: int, first_row: int) -> Iterator[Bar]:
        near = calls.during(task, self._start + 1, self._end - 1)[::-1]
        rows: dict[int, int] = {}
        for call in sorted(near[largest(calls.ns[near], _MAX_CALLS)].tolist(), reverse=True):
            rows[call] = rows.get(int(calls.parent[call]), first_row - 1) + 1
            if rows[call] < first_row + _MAX_DEPTH:
                yield Bar(self.at(int(calls.start(call))), self.at(int(calls.end(call))), "call",
                          calls.title(calls.name[call]), rows[call])

    def system_calls(self, task: int) -> Iterator[Bar]:
        """The longest of them."""
        events = self._events
        first, stop = np.searchsorted(events.time, [self._start, self._end + 1]).tolist()
        near = slice(max(first - _LOOK_AROUND, 0), stop + _LOOK_AROUND)
        own = np.flatnonzero(events.task[near] == task) + near.start
        own = own[np.isin(events.role[events.form[own]], (Role.CALL_IN, Role.CALL_OUT))]
        begins, times = events.role[events.form[own]] == Role.CALL_IN, events.time[own]
        pairs = np.flatnonzero(begins[:-1] & ~begins[1:] & (times[:-1] < self._end)
                               & (times[1:] > self._start))
        pairs = pairs[sorted(largest(np.diff(times)[pairs], _MAX_CALLS))]
        for n, name in zip(pairs, events.field("call", own[pairs])):
            yield Bar(self.at(times[n]), self.at(times[n + 1]), "syscall", one_line(str(name)))

    def cpu(self, cpu: int, culprit: int) -> Iterator[Bar]:
        events, turns = self._events, self._schedule.turns(cpu)
        names: dict[int, str] = {NONE: "unknown"}
        for n, start, end in sorted(self.periods(turns.bounds), key=lambda bar: bar[1] - bar[2]):
            task = int(turns.task[n])
            if task not in names:
                names[task] = (events.title(task, max(int(turns.bounds[n]), self._start))
                               if len(names) < _MAX_NAMES else f"pid {events.tasks[task].pid}")
            style = "unknown" if task == NONE else "task" if events.tasks[task].pid else "idle"
            style = "culprit" if task == culprit != NONE else style
            yield Bar(start, end, style, names[task].partition(" on CPU")[0])

    def requests(self, requests: list[Request]) -> Iterator[Bar]:
        """Those that overlap go into different rows, as far as there are rows."""
        free = [0] * _MAX_DEPTH
        longest = sorted(requests, key=lambda each: each.start - each.end)[:_MAX_CALLS]
        for what, _, start, end, size, _ in sorted(longest, key=lambda each: each.start):
            row = next((n for n, time in enumerate(free) if time <= max(start, 0)), len(free) - 1)
            free[row] = end
            yield Bar(self.at(start), self.at(end), "request",
                      what + f" of {size / 1024:g} KiB" * (size > 0), row)

    def changes(self, task: int) -> tuple[Array, Array]:
        """The events that end a task's periods, and those that end its longest sleeps."""
        history = self._schedule.history(task)
        periods, pieces = Windows.one(self._start, self._end).cut(history.bounds)
        endings = history.ending[periods]
        inside = (history.bounds[periods + 1] <= self._end) & (endings != NONE)
        woken = (inside & (history.state[periods] == SLEEPING)
                 & (self._events.role[self._events.form[endings]] == Role.WAKE))
        return endings[inside], endings[woken][largest(pieces.lengths()[woken], _MAX_ARROWS)]


def draw(schedule: Schedule, calls: Calls, tasks: list[int], start: int, end: int,
         culprit: int = NONE, requests: Sequence[Request] = (),
         throttles: Sequence[tuple[int, int, int]] = ()) -> Lanes:
    """The tasks, the CPUs on which they ran or were woken, and the requests."""
    events, picture = schedule.events, _Picture(schedule, start, end)
    titles = {task: events.title(task, end) for task in tasks}
    lanes = {}
    for task, title in titles.items():
        lanes[title] = [*(picture.states(task) if schedule else ()),
                        *picture.throttles([each[1:] for each in throttles if each[0] == task]),
                        *picture.calls(calls, task, int(bool(schedule)))]
        if bars := list(picture.system_calls(task)):
            lanes[f"system calls of pid {events.tasks[task].pid}"] = bars
    for disk in dict.fromkeys(request.disk for request in requests):
        lanes[f"disk {disk}"] = list(
            picture.requests([each for each in requests if each.disk == disk]))
    cpus: dict[int, str] = {}
    arrows = []
    for task in tasks if schedule else ():
        endings, wakes = picture.changes(task)
        endings = np.append(wakes, endings[:_STEPS])
        for cpu, event in zip(events.lane_of_cpu(endings).tolist(), endings.tolist()):
            if cpu not in cpus and len(cpus) < _MAX_CPUS:
                cpus[cpu] = f"CPU {events.cpu[event]}"
        for wake, entry in zip(wakes.tolist(), schedule.interrupts_at(wakes)):
            waker = titles.get(int(events.task[wake])) if entry == NONE else None
            if source := waker or cpus.get(int(events.lane_of_cpu(np.array([wake]))[0])):
                arrows.append((picture.at(events.time[wake]), source, titles[task]))
    lanes.update({cpus[cpu]: list(picture.cpu(cpu, culprit)) for cpu in sorted(cpus)})
    return Lanes(events.ns(end - start), lanes, arrows, titles.get(culprit, ""))
