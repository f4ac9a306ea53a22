# SPDX-License-Identifier: GPL-2.0
"""The calls in a trace, and which ran inside which.

The hit of a return probe gives its task, when the call began, and how deep in the stack it was.
That is enough to nest the calls without pairing entries with exits, so a lost hit removes just one
call from the tree.  A span between two markers counts as a call, without a stack pointer.
"""
from __future__ import annotations

from array import array
from collections import defaultdict
from fnmatch import fnmatchcase

import numpy as np

from ..activity import Role
from ..arrays import NONE, Array, Groups, look_up, narrowed, slices
from ..console import Progress, note, plural
from ..events import Events
from ..fields import Context
from ..model import TraceError
from ..windows import EVER, Windows
from .overhead import Overhead

# The smallest kernel stack of a 64-bit machine.  Pointers further apart are on different stacks.
_STACK = 16384
_NO_SP = 0

# How a call's stack pointer relates to its caller's.
PLAIN, TAIL_CALL, INTERRUPT = range(3)


class Calls:
    """Columns, sorted by task and then by time of return.  So callees come before their caller."""

    def __init__(self, events: Events, wanted: Array | None = None, with_net: bool = True) -> None:
        """`wanted` says for each task whether to take its calls.  Net times are slow to find."""
        self.events, self.overhead = events, Overhead(events)
        self._ids: dict[tuple[str, str], int] = {}
        by_form = events.by_form(lambda form: self._id(form.name, form.host) if form.is_call
                                 else NONE, np.int32)
        self.event = events.where(lambda form: form.is_call)
        forms = look_up(events.form, self.event)
        self.name = look_up(narrowed(by_form), forms)
        self.ns, self._sp = events.take_calls()
        self._context = look_up(events.by_form(lambda form: form.context, np.int8), forms)
        self._add_markers()
        self.names = list(self._ids)        # each with its host
        if wanted is not None and not wanted.all():
            own = look_up(wanted, look_up(events.task, self.event))
            if self.event.size and not own.any():
                raise TraceError("the tasks that --pid and --comm choose have no call in the trace")
            self.event, self.name, self.ns, self._sp, self._context = (
                each[own] for each in (self.event, self.name, self.ns, self._sp, self._context))

        self.size = len(self.event)
        # Overhead.within() needs the calls in the order of time, as they still are.
        self._probes_ns = (self.overhead.within(events.task, self.start, self.event)
                           if with_net and self.overhead else None)
        self._by_task = Groups(look_up(events.task, self.event))
        for column in self.event, self.name, self.ns, self._sp, self._context, self._probes_ns:
            if column is not None:
                column[:] = look_up(column, self._by_task.order)
        # These two are known for the tasks that nest() has been given.
        self.parent, self.relation = np.zeros(self.size, np.int32), np.zeros(self.size, np.int8)
        self._nested: set[int] = set()

    def _id(self, name: str, host: str) -> int:
        return self._ids.setdefault((name, host), len(self._ids))

    def _add_markers(self) -> None:
        events, unpaired = self.events, 0
        begun: dict[int, list[tuple[int, int]]] = defaultdict(list)
        spans = array("q")
        markers = events.with_role(Role.MARKER)
        times = events.time[markers]
        after_gap = np.append(False, events.lacking(Windows(times[:-1], times[1:])))
        with Progress("pairing markers", events.size) as progress:
            for index, is_after_gap, time, task, form in zip(
                    markers.data, after_gap.data, times.data, events.task[markers].data,
                    map(events.forms.__getitem__, events.form[markers].data)):
                if is_after_gap:
                    unpaired += sum(map(len, begun.values()))
                    begun.clear()
                if task == NONE:
                    unpaired += 1
                elif form.label:
                    begun[task].append((self._id(form.label, form.host), time))
                elif begun[task]:
                    name_id, start = begun[task].pop()
                    spans.extend((index, name_id, round(events.ns(time - start))))
                else:
                    unpaired += 1
                progress.show(index)
        if unpaired := unpaired + sum(map(len, begun.values())):
            ids = {name_id for stack in begun.values() for name_id, _ in stack}
            still = [name for (name, _), name_id in self._ids.items() if name_id in ids]
            note(f"{plural(unpaired, 'marker')} began or ended a span without a partner"
                 + f"; at the end, {', '.join(still[:3])} had not ended" * bool(still))
        if spans:
            ends, names, ns = np.array(spans).reshape(-1, 3).T
            places, self.name = np.searchsorted(self.event, ends), self.name.astype(np.int32)
            for column, values in (("event", ends), ("name", names), ("ns", ns), ("_sp", _NO_SP),
                                   ("_context", Context.UNKNOWN)):
                setattr(self, column, np.insert(getattr(self, column), places, values))

    def nest(self, tasks: list[int]) -> None:
        """Find the parents of these tasks' calls."""
        runs: list[slice] = []
        for own in map(self.of_task, sorted(set(tasks) - self._nested)):
            runs.append(slice(runs.pop().start, own.stop) if runs and runs[-1].stop == own.start
                        else own)
        with Progress("nesting calls", self.size) as progress:
            for run in runs:
                earliest = EVER
                for part in reversed(list(slices(run.stop, run.start))):
                    earliest = self._nest(part, earliest)
                    progress.show(run.start + run.stop - part.start)
        self._nested.update(tasks)

    def _is_inside(self, inner: Array, middles: Array, outer: Array) -> Array:
        """Whether each call ran within one that the task returned from later."""
        # A task's calls nest or are disjoint, so it is enough to test the inner call's midpoint,
        # which tolerates a start that is a little off.  In a slow counter's tie, the stack decides.
        after = middles - 2 * self.start(outer)
        higher = self._sp.take(inner) - self._sp.take(outer)
        return np.where(after > 0, (higher <= 0) | (higher >= _STACK), (after == 0) & (higher < 0))

    def _nest(self, part: slice, earliest: int) -> int:
        """Find the parents of some calls, once those of their tasks' later calls are known.

        `earliest` is the first start among the calls that follow, as far as they are of one task.
        The result is the same for the calls from these on.

        A call's parent is the first later call that holds it.  Each call begins with the next as
        its guess.  If a guess is wrong, so are all the calls up to the guess's own guess, which is
        tried next.  So the steps double in length along a row of siblings.
        """
        parent, ends = self.parent, self.end(part)
        starts = self.events.before(ends, self.ns[part])
        middles = starts + ends     # doubled
        later, stops = np.append(starts[1:], earliest), self._by_task.stops(part) - part.start
        later[stops - 1] = EVER
        for own in np.split(later, stops):
            np.minimum.accumulate(own[::-1], out=own[::-1])
        inner = unsure = part.start + np.flatnonzero(middles >> 1 >= later)
        parent[part] = NONE
        parent[unsure] = unsure + 1
        while len(unsure):
            unsure = unsure[~self._is_inside(unsure, middles[unsure - part.start], parent[unsure])]
            parent[unsure] = parent[parent[unsure]]
            unsure = unsure[parent[unsure] != NONE]
        inner = inner[parent[inner] != NONE]
        sps, above = self._sp.take(inner), self._sp.take(parent[inner])
        own, outer = self._context.take(inner), self._context.take(parent[inner])
        # Where the trace does not say in which context a call ran, another stack shows it.
        # That holds only beneath the kernel's own calls, whose stack pointers are negative.
        interrupts = np.where((own == Context.UNKNOWN) | (outer == Context.UNKNOWN),
                              (abs(above - sps) >= _STACK) & (above < 0), own != outer)
        self.relation[inner] = (np.where(interrupts, INTERRUPT, TAIL_CALL * (above == sps))
                                * ((sps != _NO_SP) & (above != _NO_SP)))
        return int(min(starts[0], later[0]))

    def tasks(self) -> list[int]:
        return self._by_task.keys()

    def of_task(self, task: int) -> slice:
        return self._by_task.span(task)

    def task(self, call: int) -> int:
        return int(self.events.task[self.event[call]])

    def end(self, calls: Array | slice | int) -> Array:
        return np.asarray(self.events.time.take(self.event[calls]))

    def start(self, calls: Array | slice | int) -> Array:
        return self.events.before(self.end(calls), self.ns[calls])

    def windows(self, calls: Array) -> Windows:
        found = Windows(*np.empty((2, len(calls)), np.int64))
        for part in slices(len(calls)):
            found.starts[part], found.ends[part] = self.start(calls[part]), self.end(calls[part])
        return found

    def in_focus(self, focus: list[str]) -> Array:
        """For each name, whether one of the globs matches it.  Without a glob, all are."""
        found = [not focus or any(fnmatchcase(name, glob) for glob in focus)
                 for name, _ in self.names]
        if not any(found):
            raise TraceError(f"--focus: no probe's name matches {' or '.join(focus)}")
        return np.array(found)

    def title(self, name: int) -> str:
        function, host = self.names[name]
        return function + (host and f"@{host}")

    def net(self, calls: Array | slice | int) -> Array:
        """Durations less the probes' cost; not a number where that is not known."""
        forms = self.events.form.take(self.event[calls])
        if self._probes_ns is None:
            return np.full(np.shape(forms), np.nan)
        own = np.where(self.events.role == Role.MARKER, 0, self.overhead.inside_ns).take(forms)
        return np.asarray(np.maximum(self.ns[calls] - own - self._probes_ns[calls], 0))

    def during(self, task: int, start: int, end: int) -> Array:
        """A task's calls that overlap a stretch of time."""
        self.nest([task])
        own = self.of_task(task)
        events = np.searchsorted(self.events.time, [start, end + 1]).astype(np.int32)
        first, last = (own.start + np.searchsorted(self.event[own], events)).tolist()
        # Those that return later are callers of the first to return later, or are that call.
        later, call = [], last if last < own.stop else NONE
        while call != NONE:
            later += [call] * bool(self.start(call) <= end)
            call = int(self.parent[call])
        return np.append(np.arange(first, last, dtype=np.int32), np.array(later, np.int32))

    def below(self, call: int) -> slice:
        """A call's callees, direct or not, which are the calls just before it."""
        own = self.of_task(self.task(call))
        for part in reversed(list(slices(call, own.start))):
            parents = self.parent[part]
            if len(outside := np.flatnonzero((parents == NONE) | (parents > call))):
                return slice(part.start + int(outside[-1]) + 1, call)
        return slice(own.start, call)
