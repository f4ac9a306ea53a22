# SPDX-License-Identifier: GPL-2.0
"""The latency from one message to another, and where that time goes."""
from __future__ import annotations

import heapq
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from ..console import duration, plural
from ..fields import Record
from ..model import NO_CPU, NS, TraceError
from . import keys
from .document import Bars, Block, Heading, Histogram, Scatter, Table, us
from .keys import Interval, Key
from .kinds import kind_of
from .stats import SPREAD, median, percentile
from .summary import figures

_HOLE = "timetrace resumed"
_CASE_LINES = 40
# Events that lie in many intervals at once are counted for each, so the work has to be bounded.
_MAX_STEPS = 1000


class Matching:
    """The intervals that two patterns find in a list of events."""

    def __init__(self, events: list[Record], hz: int, patterns: Sequence[re.Pattern[str]],
                 by: str | None) -> None:
        self.events, self.hz = events, hz
        self.intervals: list[Interval] = []
        self._patterns = patterns
        self._key_words: set[str] = set()
        self._begins, self._finishes = map(self._search, patterns)
        if by:
            self.by = by
        elif all(pattern.groups for pattern in patterns):
            self.by = "key"
        else:
            tasks = all(events[index].task for index in (*self._begins, *self._finishes))
            self.by = "pid" if tasks else "cpu"
        self._pair()
        if not self.intervals:
            raise TraceError(f"no interval: the patterns match {len(self._begins)} and "
                             f"{len(self._finishes)} events, but none pair up by {self.by}; "
                             "see --by")

    def _search(self, pattern: re.Pattern[str]) -> dict[int, Key]:
        found = {}
        for index, event in enumerate(self.events):
            if match := pattern.search(event.message):
                found[index] = match.groups("")
                if pattern.groups and match[1]:
                    self._key_words.add(keys.place_of(event.message, match.start(1)).word)
        if not found:
            raise TraceError(f"no message matches '{pattern.pattern}'")
        return found

    def _scope(self, event: Record, key: Key = ()) -> Hashable:
        """What an event must have in common with the other end of its interval."""
        if self.by == "pid":
            return event.task
        if self.by == "cpu":
            return None if event.cpu == NO_CPU else (event.host, event.cpu)
        return key if self.by == "key" else ()

    def _pair(self) -> None:
        waiting: dict[Hashable, int] = {}
        for index, event in enumerate(self.events):
            if event.message.endswith(_HOLE):
                # The true end, and the next beginning, may both have been dropped.
                waiting.clear()
            if (key := self._finishes.get(index)) is not None:
                if (start := waiting.pop(self._scope(event, key), None)) is not None:
                    self.intervals.append(Interval(start, index, key))
            if (key := self._begins.get(index)) is not None:
                if (scope := self._scope(event, key)) is not None:
                    waiting[scope] = index

    def _members_by_scope(self, ends: set[int]) -> Iterator[tuple[Interval, int]]:
        starts = {interval.start: interval for interval in self.intervals}
        latest: dict[Hashable, Interval] = {}
        for index, event in enumerate(self.events):
            scope = self._scope(event)
            if index in starts:
                latest[scope] = starts[index]
            elif scope in latest and index < latest[scope].end and index not in ends:
                yield latest[scope], index

    def find_steps(self) -> None:
        """Give each interval its own events."""
        ends = {*self._begins, *self._finishes}
        members = (keys.members(self.events, self.intervals, self._key_words, ends)
                   if self.by == "key" else self._members_by_scope(ends))
        for interval, index in members:
            if len(interval.steps) < _MAX_STEPS:
                interval.steps.append(index)

    def ns(self, earlier: int, later: int) -> float:
        return (self.events[later].time - self.events[earlier].time) * NS / self.hz

    def latencies(self) -> list[float]:
        return [self.ns(interval.start, interval.end) for interval in self.intervals]

    def account(self) -> str:
        count = len(self.intervals)
        return (f"{plural(count, 'interval')} from '{self._patterns[0].pattern}' to "
                f"'{self._patterns[1].pattern}', matched by {self.by}.  Unmatched: "
                f"{plural(len(self._begins) - count, 'beginning')} and "
                f"{plural(len(self._finishes) - count, 'end')}.")


def _usual_steps(found: Matching) -> list[Block]:
    """The kinds of event that half of the intervals have, or more."""
    # A step is a kind and its repeat number within the interval; None is the end.
    offsets: dict[tuple[str, int] | None, list[float]] = defaultdict(list)
    paths = []
    for interval in found.intervals:
        seen: dict[str, int] = defaultdict(int)
        path: list[tuple[tuple[str, int] | None, int]] = []
        for index in interval.steps:
            kind = kind_of(found.events[index])
            seen[kind] += 1
            path.append(((kind, seen[kind]), index))
        path.append((None, interval.end))
        paths.append(path)
        for step, index in path:
            offsets[step].append(found.ns(interval.start, index))
    usual = {step: median(times) for step, times in offsets.items()
             if 2 * len(times) >= len(paths)}
    took: dict[tuple[str, int] | None, list[float]] = defaultdict(list)
    for interval, path in zip(found.intervals, paths):
        previous = interval.start
        for step, index in path:
            if step in usual:
                took[step].append(found.ns(previous, index))
                previous = index
    last = kind_of(found.events[found.intervals[0].end])
    names = {step: last if not step else step[0] + f" ({step[1]})" * (step[1] > 1)
             for step in sorted(usual, key=lambda step: (step is None, usual[step]))}
    if len(names) == 1:
        return [Heading("Usual steps"), "No kind of event is in half of the intervals."]
    return [Heading("Usual steps, in us"),
            Table(["seen", "median at", "median step", "p99 step", "max step", "up to"], [
                [f"{len(took[step]) / len(paths):.0%}", us(usual[step]), us(median(took[step])),
                 us(percentile(took[step], 99)), us(max(took[step])), name]
                for step, name in names.items()]),
            Bars("median step (us)", [(name, median(took[step]) / 1000)
                                      for step, name in names.items()])]


def _case(found: Matching, interval: Interval) -> Table:
    """An interval's own events, and the others on the same CPUs, which may have delayed it."""
    def place(index: int) -> tuple[str, int]:
        return found.events[index].host, found.events[index].cpu

    own = {interval.start, *interval.steps, interval.end}
    places = set(map(place, own))
    every = [index for index in range(interval.start, interval.end + 1) if place(index) in places]
    gaps = [0.0, *map(found.ns, every, every[1:])]
    shown = set(range(len(every)))
    if len(every) > _CASE_LINES:
        longest = heapq.nlargest(_CASE_LINES // 2 - 1, range(1, len(every)), key=gaps.__getitem__)
        shown = {0, len(every) - 1, *longest, *(position - 1 for position in longest)}
    rows, expected = [], 0
    for position in sorted(shown):
        if position > expected:
            rows.append(["", "", "", "", f"... {plural(position - expected, 'event')}"])
        index, expected = every[position], position + 1
        cpu, message = found.events[index].cpu, found.events[index].message
        rows.append([us(found.ns(interval.start, index)), "+" + us(gaps[position]),
                     "-" if cpu == NO_CPU else str(cpu), "*" * (index in own), message])
    return Table(["at (us)", "gap", "CPU", "own", "message"], rows)


def report(found: Matching, first: int, slowest: int) -> list[Block]:
    """Times count from the tick `first`, as those of --since and --until do."""
    found.find_steps()
    latencies = found.latencies()
    starts = [(found.events[each.start].time - first) * NS / found.hz for each in found.intervals]
    blocks: list[Block] = [
        found.account(), Heading("Latency, in us"),
        Table(["count", *SPREAD, ""], [[str(len(latencies)), *figures(latencies), ""]]),
        Histogram({"latency": latencies}),
        Scatter(starts, latencies),
        *_usual_steps(found)]
    worst = heapq.nlargest(slowest, range(len(latencies)), key=latencies.__getitem__)
    for rank, index in enumerate(worst, 1):
        blocks += [Heading(f"Slowest {rank}: {duration(latencies[index])}, "
                           f"beginning at {us(starts[index])} us"),
                   _case(found, found.intervals[index])]
    return blocks
