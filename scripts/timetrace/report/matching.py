# SPDX-License-Identifier: GPL-2.0
"""The intervals that two patterns find in a timeline."""
from __future__ import annotations

import re
from collections.abc import Sequence
from operator import methodcaller

import numpy as np

from ..activity import SWITCHES, Role
from ..arrays import NONE, SLICE, Array, Column, look_up, slices
from ..blocks import Block
from ..console import plural
from ..events import Events
from ..model import NO_CPU, PROGRAM_CPU, TraceError
from ..timeline import Timeline
from ..windows import Windows
from . import keys
from .overhead import Overhead
from .schedule import Schedule

_WORDS_SAMPLED = 32     # in each block of events


class _End:
    """The events that match one pattern.  A key is known by its hash, which has 64 bits."""

    def __init__(self, pattern: re.Pattern[str], with_keys: bool, room: int) -> None:
        self.pattern, self._with_keys = pattern, with_keys
        self.events, self.keys = Column(np.int32, room), Column(np.int64, room)
        self.key_words: set[str] = set()

    def watch(self, block: Block, taken: Array, before: int) -> None:
        found, matches = block.search(self.pattern, taken)
        self.events.extend(before + (found if len(taken) == len(block.time)
                                     else np.searchsorted(taken, found)))
        if self._with_keys:
            self.keys.extend(np.fromiter(map(hash, map(methodcaller("groups", ""), matches)),
                                         np.int64))
            self.key_words.update(keys.place_of(match.string, match.start(1)).word
                                  for match in matches[:_WORDS_SAMPLED] if match[1])


class Matching:
    """`starts` and `ends` are the events of the intervals, in the order of their ends."""

    def __init__(self, timeline: Timeline, patterns: Sequence[re.Pattern[str]],
                 by: str | None) -> None:
        by = by or ("key" if all(pattern.groups for pattern in patterns) else None)
        begin, finish = (_End(pattern, by == "key", timeline.size) for pattern in patterns)

        def watch(block: Block, taken: Array, before: int) -> None:
            begin.watch(block, taken, before)
            finish.watch(block, taken, before)

        self.patterns, self.events = patterns, Events(timeline, watch)
        self.key_words = begin.key_words | finish.key_words
        (begins, begin_keys), (finishes, finish_keys) = map(self._in_order, (begin, finish))
        for pattern, found in zip(patterns, (begins, finishes)):
            if not len(found):
                raise TraceError(f"no message matches '{pattern.pattern}'")
        self.is_end = np.zeros(self.events.size, bool)
        self.is_end[begins] = self.is_end[finishes] = True
        # From a waking to a switch, the task that matters is the one that is woken.
        self.is_about_others = not by and all(
            np.isin(self.events.role[look_up(self.events.form, found)], roles).all()
            for found, roles in ((begins, [Role.WAKE]), (finishes, [*SWITCHES])))
        self.by = by or ("cpu" if any(NONE in look_up(self.events.task, found)
                                      for found in (begins, finishes)) else "pid")
        self.across_gaps = 0
        self.starts, self.ends = self._pair(begins, finishes, begin_keys, finish_keys)
        if not len(self.starts) and self.across_gaps:
            raise TraceError(f"no interval is whole: all {self.across_gaps} run across a gap")
        if not len(self.starts):
            raise TraceError(f"no interval: the patterns match {len(begins)} and "
                             f"{len(finishes)} events, but none pair up by {self.by}; see --by")
        self._unmatched = [count - len(self.starts) for count in (len(begins), len(finishes))]

    def tasks(self, schedule: Schedule) -> Array:
        """The task that ends each interval, or NONE."""
        ends = self.ends
        return self.events.other[ends] if self.is_about_others else schedule.tasks_at(ends)

    def choose(self, wanted: Array) -> None:
        """Keep the intervals of these tasks."""
        if not wanted.all():
            own = wanted[self.tasks(Schedule(self.events))]
            self.starts, self.ends = self.starts[own], self.ends[own]
            if not own.any():
                raise TraceError(f"none of the {plural(len(own), 'interval')} ends in a task that "
                                 "--pid and --comm choose")

    @property
    def has_unmatched(self) -> bool:
        return any(self._unmatched)

    def _in_order(self, end: _End) -> tuple[Array, Array]:
        found, keys = self.events.merged(end.events.finish()), end.keys.finish()
        if (found[1:] < found[:-1]).any():
            keys = keys[np.argsort(found, kind="stable")] if len(keys) else keys
            found.sort(kind="stable")
        return found, keys

    def scope(self, which: Array) -> Array:
        """What these events must have in common with the other end, if that is no key; or NONE."""
        events = self.events
        if self.by == "pid":
            return np.asarray((events.other if self.is_about_others else events.task).take(which))
        if self.by == "cpu":
            return np.where(np.isin(events.cpu[which], (NO_CPU, PROGRAM_CPU)), NONE,
                            events.lane_of_cpu(which))
        return np.zeros(len(which), np.int8)

    def _pair(self, begins: Array, finishes: Array, begin_keys: Array,
              finish_keys: Array) -> tuple[Array, Array]:
        """Sort the ends by scope and time.  An interval is then a begin just before a finish.

        That is done for a range of events at a time, together with the begins that are still open.
        """
        time, (starts, ends) = self.events.time, (Column(np.int32, len(begins)) for _ in range(2))
        waiting, waiting_keys, done = begins[:0], begin_keys[:0], 0
        while done < self.events.size:
            bounds = np.array([done, done := done + max(SLICE, len(waiting))], np.int32)
            new, last = (slice(*np.searchsorted(each, bounds)) for each in (begins, finishes))
            every = np.concatenate([finishes[last], waiting, begins[new]])
            keys = np.concatenate([finish_keys[last], waiting_keys, begin_keys[new]])
            scopes = keys if self.by == "key" else self.scope(every)
            order = np.lexsort((every, scopes))     # an event that is both finishes first
            scopes, is_begin = scopes.take(order), order >= last.stop - last.start
            goes_on = np.append(scopes[1:] == scopes[:-1], False)[:len(order)]
            pairs = np.flatnonzero((is_begin & goes_on & (scopes != NONE))[:-1] & ~is_begin[1:])
            begun = np.full(last.stop - last.start, NONE, np.int32)
            begun[order.take(pairs + 1)] = every.take(order.take(pairs))
            a, b = begun[begun != NONE], finishes[last][begun != NONE]
            # In a gap, the true end and the next beginning may both be missing.
            whole = ~self.events.lacking(Windows(time.take(a), time.take(b)))
            self.across_gaps += len(a) - int(np.count_nonzero(whole))
            starts.extend(a[whole])
            ends.extend(b[whole])
            still = order[is_begin & ~goes_on]
            waiting, waiting_keys = every[still], keys[still] if len(keys) else keys
        return starts.finish(), ends.finish()

    def _latencies(self, part: slice) -> Array:
        ends, starts = (self.events.time.take(each[part]) for each in (self.ends, self.starts))
        return np.asarray((ends - starts) * self.events.tick_ns)

    def latencies(self) -> Array:
        ns = np.empty(len(self.ends))
        for part in slices(len(ns)):
            ns[part] = self._latencies(part)
        return ns

    def net_latencies(self, overhead: Overhead) -> Array:
        """Less the hits of the task, or else the CPU, that has both ends; or not a number."""
        events, starts, ends = self.events, self.starts, self.ends
        net = np.full(len(starts), np.nan)
        one_host = len({form.host for form in events.forms}) == 1
        for lane in (events.task, events.cpu)[:bool(overhead) * (1 + one_host)]:
            lanes = look_up(lane, ends)
            fits = np.isnan(net) & (look_up(lane, starts) == lanes) & (lanes != NONE)
            if fits.any():
                own: Array | slice = slice(None) if fits.all() else fits
                firsts = starts[own]
                net[own] = overhead.within(lane, lambda which: events.time.take(firsts.take(which)),
                                           ends[own])
        for part in slices(len(net)):
            # Of the hits at the two ends, about half lies within the interval.
            halves = sum(overhead.hit_ns.take(events.form.take(end[part]))
                         for end in (starts, ends)) / 2
            net[part] = np.maximum(self._latencies(part) - net[part] - halves, 0)
        return np.asarray(net)

    def account(self) -> str:
        by = "the task that is woken" if self.is_about_others else self.by
        return (f"{plural(len(self.starts), 'interval')} from '{self.patterns[0].pattern}' to "
                f"'{self.patterns[1].pattern}', matched by {by}.  Unmatched: "
                f"{plural(self._unmatched[0], 'beginning')} and "
                f"{plural(self._unmatched[1], 'end')}."
                + f"  These include {plural(self.across_gaps, 'pair')} left out for running "
                "across a gap." * bool(self.across_gaps))
