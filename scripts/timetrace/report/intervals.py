# SPDX-License-Identifier: GPL-2.0
"""The latency from one message to another, and where that time goes."""
from __future__ import annotations

import heapq
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field

from ..console import duration, plural
from ..hits import task_of
from ..model import NO_CPU, NS, Batch, Event, TraceError, split_label
from .document import Bars, Block, Heading, Histogram, Scatter, Table, us
from .kinds import HOLE, kind_of
from .stats import SPREAD, median, percentile
from .summary import figures

_WORD = re.compile(r"\w+")
_CASE_LINES = 40
# Events that lie in many intervals at once are counted for each, so the work has to be bounded.
_MAX_STEPS = 1000


@dataclass
class Interval:
    start: int              # these are indices of events
    end: int = 0
    steps: list[int] = field(default_factory=list)


class _Waiting:
    """The intervals that have begun, found by their scope or by the words of their key."""

    def __init__(self) -> None:
        self.by_scope: dict[Hashable, Interval] = {}
        self._by_word: dict[str, dict[Hashable, set[str]]] = {}
        self._filed_under: dict[Hashable, str] = {}

    def add(self, scope: Hashable, interval: Interval, key: tuple[str, ...]) -> None:
        self.take(scope)
        self.by_scope[scope] = interval
        if words := set(_WORD.findall(" ".join(key))):
            # Under its rarest word, so that an address which all keys share costs nothing.
            word = min(words, key=lambda word: len(self._by_word.get(word, ())))
            self._by_word.setdefault(word, {})[scope] = words
            self._filed_under[scope] = word

    def take(self, scope: Hashable) -> Interval | None:
        if word := self._filed_under.pop(scope, None):
            del self._by_word[word][scope]
            if not self._by_word[word]:
                del self._by_word[word]
        return self.by_scope.pop(scope, None)

    def mentioned_in(self, message: str) -> Iterator[Interval]:
        said = set(_WORD.findall(message))
        return (self.by_scope[scope] for word in said
                for scope, words in self._by_word.get(word, {}).items() if words <= said)


class Matching:
    """The intervals that two patterns find in a list of events."""

    def __init__(self, events: Batch, hz: int, patterns: Sequence[re.Pattern[str]],
                 by: str | None) -> None:
        self.events, self.hz = events, hz
        self.intervals: list[Interval] = []
        self._patterns = patterns
        self._begins, self._finishes = map(self._search, patterns)
        if by:
            self.by = by
        elif all(pattern.groups for pattern in patterns):
            self.by = "key"
        else:
            tasks = all(task_of(events[index]) for index in (*self._begins, *self._finishes))
            self.by = "pid" if tasks else "cpu"
        self._pair()
        if not self.intervals:
            raise TraceError(f"no interval: the patterns match {len(self._begins)} and "
                             f"{len(self._finishes)} events, but none pair up by {self.by}; "
                             "see --by")

    def _search(self, pattern: re.Pattern[str]) -> dict[int, tuple[str, ...]]:
        found = {index: match.groups("") for index, event in enumerate(self.events)
                 if (match := pattern.search(event[2]))}
        if not found:
            raise TraceError(f"no message matches '{pattern.pattern}'")
        return found

    def _scope(self, event: Event, key: tuple[str, ...] = ()) -> Hashable:
        """What an event must have in common with the other end of its interval."""
        if self.by == "pid":
            return task_of(event)
        if self.by == "cpu":
            return None if event[1] == NO_CPU else (split_label(event[2])[1], event[1])
        return key if self.by == "key" else ()

    def _containing(self, event: Event, waiting: _Waiting) -> Iterator[Interval]:
        if self.by == "key":
            yield from waiting.mentioned_in(event[2])
        elif interval := waiting.by_scope.get(self._scope(event)):
            yield interval

    def _pair(self) -> None:
        waiting = _Waiting()
        for index, event in enumerate(self.events):
            if event[2].endswith(HOLE):
                # The true end, and the next beginning, may both be in the hole.
                waiting = _Waiting()
            if (key := self._finishes.get(index)) is not None:
                if interval := waiting.take(self._scope(event, key)):
                    interval.end = index
                    self.intervals.append(interval)
            if (key := self._begins.get(index)) is not None:
                if (scope := self._scope(event, key)) is not None:
                    waiting.add(scope, Interval(index), key)
            elif waiting.by_scope and index not in self._finishes:
                for interval in self._containing(event, waiting):
                    if len(interval.steps) < _MAX_STEPS:
                        interval.steps.append(index)

    def ns(self, earlier: int, later: int) -> float:
        return (self.events[later][0] - self.events[earlier][0]) * NS / self.hz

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
            kind = kind_of(found.events[index][2])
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
    last = kind_of(found.events[found.intervals[0].end][2])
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
    """An interval's own events, among all others on its CPUs: those often are the cause."""
    def place(index: int) -> tuple[str, int]:
        return split_label(found.events[index][2])[1], found.events[index][1]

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
        _, cpu, message = found.events[index]
        rows.append([us(found.ns(interval.start, index)), "+" + us(gaps[position]),
                     "-" if cpu == NO_CPU else str(cpu), "*" * (index in own), message])
    return Table(["at (us)", "gap", "CPU", "own", "message"], rows)


def report(found: Matching, first: int, slowest: int) -> list[Block]:
    """Times count from the tick `first`, as those of --since and --until do."""
    latencies = found.latencies()
    starts = [(found.events[each.start][0] - first) * NS / found.hz for each in found.intervals]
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
