# SPDX-License-Identifier: GPL-2.0
"""The intervals that two patterns find in a timeline."""
from __future__ import annotations

import re
from collections.abc import Sequence
from operator import methodcaller

import numpy as np

from ..arrays import NONE, Array, Column, slices
from ..blocks import Block
from ..console import plural
from ..events import Events
from ..model import NO_CPU, TraceError
from ..timeline import Timeline
from ..windows import Windows
from . import keys
from .overhead import Overhead

_WORDS_SAMPLED = 32     # in each block of events


class _End:
    """The events that match one pattern.  A key is known by its hash, which has 64 bits."""

    def __init__(self, pattern: re.Pattern[str], with_keys: bool) -> None:
        self.pattern, self._with_keys = pattern, with_keys
        self.events, self.keys = Column(np.int32), Column(np.int64)
        self.key_words: set[str] = set()

    def watch(self, block: Block, taken: Array, before: int) -> None:
        found, matches = block.search(self.pattern, taken)
        self.events.extend(before + (found if len(taken) == len(block.time)
                                     else np.searchsorted(taken, found)))
        if self._with_keys:
            self.keys.extend(list(map(hash, map(methodcaller("groups", ""), matches))))
            self.key_words.update(keys.place_of(match.string, match.start(1)).word
                                  for match in matches[:_WORDS_SAMPLED] if match[1])


class Matching:
    """`starts` and `ends` are the events of the intervals, in the order of their ends."""

    def __init__(self, timeline: Timeline, patterns: Sequence[re.Pattern[str]],
                 by: str | None) -> None:
        by = by or ("key" if all(pattern.groups for pattern in patterns) else None)
        begin, finish = (_End(pattern, by == "key") for pattern in patterns)

        def watch(block: Block, taken: Array, before: int) -> None:
            begin.watch(block, taken, before)
            finish.watch(block, taken, before)

        self.patterns, self.events = patterns, Events(timeline, watch)
        self.key_words = begin.key_words | finish.key_words
        begins, finishes = (self.events.merged(end.events.finish()) for end in (begin, finish))
        for pattern, found in zip(patterns, (begins, finishes)):
            if not len(found):
                raise TraceError(f"no message matches '{pattern.pattern}'")
        self._counts = len(begins), len(finishes)
        self.is_end = np.zeros(self.events.size, bool)
        self.is_end[begins] = self.is_end[finishes] = True
        self.by = by or ("cpu" if (self.events.task[self.is_end] == NONE).any() else "pid")
        self.across_gaps = 0
        self.starts, self.ends = self._pair(begins, finishes, np.append(
            finish.keys.finish(), begin.keys.finish()) if by == "key" else None)
        if not len(self.starts) and self.across_gaps:
            raise TraceError(f"no interval is whole: all {self.across_gaps} run across a gap")
        if not len(self.starts):
            raise TraceError(f"no interval: the patterns match {len(begins)} and "
                             f"{len(finishes)} events, but none pair up by {self.by}; see --by")

    def scope(self, which: Array) -> Array:
        """What these events must have in common with the other end, if that is no key; or NONE."""
        events = self.events
        if self.by == "pid":
            return np.asarray(events.task[which])
        if self.by == "cpu":
            return np.where(events.cpu[which] == NO_CPU, NONE, events.lane_of_cpu(which))
        return np.zeros(len(which), np.int8)

    def _pair(self, begins: Array, finishes: Array, scopes: Array | None) -> tuple[Array, Array]:
        """Sort the ends by scope and time.  An interval is then a begin just before a finish."""
        every = np.append(finishes, begins)     # an event that is both finishes first
        if scopes is None:
            scopes = np.concatenate([self.scope(every[part]) for part in slices(len(every))])
        order = np.lexsort((every, scopes)).astype(np.int32)
        time, starts, ends = self.events.time, Column(np.int32), Column(np.int32)
        for part in slices(len(order) - 1):
            a, b = order[part], order[1:][part]
            good = ((a >= len(finishes)) & (b < len(finishes)) & (scopes[a] == scopes[b])
                    & (scopes[a] != NONE))
            # In a gap, the true end and the next beginning may both be missing.
            across = good & self.events.lacking(Windows(time[every[a]], time[every[b]]))
            self.across_gaps += int(across.sum())
            good &= ~across
            starts.extend(every[a[good]])
            ends.extend(every[b[good]])
        del order, scopes, every
        order = np.argsort(last := ends.finish())
        return starts.finish()[order], last[order]

    def latencies(self) -> Array:
        time = self.events.time
        return np.asarray((time[self.ends] - time[self.starts]) * self.events.tick_ns)

    def net_latencies(self, overhead: Overhead) -> Array:
        """Less the hits of the task, or else the CPU, that has both ends; or not a number."""
        events, starts, ends = self.events, self.starts, self.ends
        net = np.full(len(starts), np.nan)
        for column in (events.task, events.cpu) if overhead else ():
            shared = np.isnan(net) & (column[starts] == column[ends]) & (column[ends] != NONE)
            if column is events.cpu and len({form.host for form in events.forms}) > 1:
                break
            if shared.any():
                np.copyto(net, where=shared, src=overhead.within(
                    column, np.where(shared, column[ends], NONE),
                    lambda which: np.asarray(events.time[starts[which]]), ends))
        for part in slices(len(net)):
            # Of the hits at the two ends, about half lies within the interval.
            halves = sum(overhead.hit_ns[events.form[end[part]]] for end in (starts, ends)) / 2
            ns = (events.time[ends[part]] - events.time[starts[part]]) * events.tick_ns
            net[part] = np.maximum(ns - net[part] - halves, 0)
        return np.asarray(net)

    def account(self) -> str:
        found = len(self.starts)
        return (f"{plural(found, 'interval')} from '{self.patterns[0].pattern}' to "
                f"'{self.patterns[1].pattern}', matched by {self.by}.  Unmatched: "
                f"{plural(self._counts[0] - found, 'beginning')} and "
                f"{plural(self._counts[1] - found, 'end')}."
                + f"  These include {plural(self.across_gaps, 'pair')} left out for running "
                "across a gap." * bool(self.across_gaps))
