# SPDX-License-Identifier: GPL-2.0
"""A timeline in columns, from one pass over it.  An event is known by its index."""
from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache, partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from .activity import SWITCHES, activity, task_names
from .align import Source
from .arrays import NONE, Array, Column, look_up, narrowed, slices
from .blocks import Block, Form, Shape
from .clocks import Conversion
from .console import Progress, note, one_line, plural, release_notes
from .fields import Record, Task, Value
from .lives import Lives
from .model import NS, Gap, Trace, TraceError, labels_of
from .readers import lines
from .texts import Texts
from .timeline import Timeline
from .windows import EVER, Windows

_NAMING = "sched_switch", "sched_process_exec", "sched_process_exit", "task_rename"
_NAMING_TRIED = 8
_IDLE = 1 << 41     # above every pid
_HOST = 1 << 42
_EVENTS_KEPT = 100_000      # in the blocks that were last asked for
_ALL = slice(None)
_all_of = lru_cache(maxsize=1)(np.arange)       # most blocks are as long as the one before

# Is shown each block, the events that are taken from it, and how many were taken before.
Watcher = Callable[[Block, Array, int], None]


class Stretch(NamedTuple):
    """A time of unbroken recording, and its range of events."""

    start: int
    end: int
    first: int
    stop: int


def _convert(step: Conversion, origin: int, times: Array) -> Array:
    """Exactly as step() does.  The times count from `origin`, and the results from step(origin)."""
    results = np.empty_like(times)
    pieces = np.searchsorted([min(max(x - origin, -1), EVER) for x in step.xs], times, "right")
    for piece in np.flatnonzero(np.bincount(pieces)).tolist():
        x, y, rise, run = step.piece(piece)
        these = np.flatnonzero(pieces == piece)
        start = int(times[these[0]])
        whole, rest = divmod((origin + start - x) * rise + run // 2, run)
        rough = (times[these] - start) * (rise / run) + (2 * rest + 1) / (2 * run)
        results[these] = np.floor(rough).astype(np.int64) + (y + whole - step(origin))
        # A float cannot tell on which side of a whole number these lie.
        unsure = these[abs(rough - np.rint(rough)) <= (abs(rough) + 1) * 2.0**-50]
        results[unsure] = [step(origin + time) - step(origin) for time in times[unsure].tolist()]
    return results


def _of_earlier_run(trace: Trace, block: Block, label: str) -> Array:
    """Which events came before the "# recording:" that they belong to."""
    found = np.zeros(len(block.time), bool)
    for began, since, labels in trace.recordings:
        if began > trace.first + int(block.time[0] if trace.ordered else 0):
            fits = [labels in (None, labels_of(shape.record.message[len(label):]))
                    for shape in block.shapes]
            found |= ((block.time < began - trace.first) & block.by_shape(fits, bool, _ALL)
                      & (block.time >= (0 if since is None else since - trace.first)))
    return found


class Events:
    """Times are ticks since the timeline's first event, from which --since and --until count too.

    Tasks and forms are indices into the lists `tasks` and `forms`; a task may be NONE.  `other` is
    the task that an event switches to, wakes, moves or names.  All else waits in temporary files,
    for field(), records() and messages().
    """

    def __init__(self, timeline: Timeline, watcher: Watcher | None = None,
                 for_export: bool = False, with_tasks: bool = True) -> None:
        """A report leaves out the events of earlier runs, and needs some events.

        Without tasks, which is quicker, `task`, `other` and the stack pointers stay empty.
        """
        self.timeline, self.hz, self.tick_ns = timeline, timeline.hz, NS / timeline.hz
        self.size = 0
        self.tasks: list[Task] = []
        self._task_ids: dict[int, int] = {NONE: NONE}
        self._hosts: dict[str, int] = {}
        self._spool = tempfile.TemporaryFile(prefix="timetrace-")
        # How to load each block, which of its events were taken if not all, and where those begin.
        self._blocks: list[tuple[Callable[[], Block], Array | None]] = []
        self._starts = [0]
        lives = Lives()

        form_ids: dict[Form, int] = {}

        @lru_cache(maxsize=1 << 15)
        def form_id(shape: Shape) -> int:
            self._hosts.setdefault(shape.form.host, len(self._hosts))
            return form_ids.setdefault(shape.form, len(form_ids))

        time, ns, sp = (Column(np.int64, timeline.size) for _ in range(3))
        cpu, form, task, other = (Column(np.int16, timeline.size) for _ in range(4))
        with_other = Column(np.int32, timeline.size)
        for block, taken, times in self._selected(for_export):
            which: Array | slice = _ALL
            if len(taken) < len(block.time):
                which = taken
            if with_tasks:
                lives.watch(block, taken, self.size)
            if watcher:
                watcher(block, taken, self.size)
            block.settle_forms()
            some, group = block.groups or (which, None)
            used = np.bincount(block.shape[some if which is _ALL else which],
                               minlength=len(block.shapes)) > 0
            forms = np.zeros(len(used), np.int32)
            forms[used] = list(map(form_id, compress(block.shapes, used.tolist())))
            form.extend(narrowed(forms).take(block.shape[which], mode="wrap"))
            cpu.extend(block.cpu[which])
            time.extend(times[which])
            has = block.by_shape(block.facts["is_call"] + 2 * block.facts["has_other"], np.int8,
                                 which)
            calls = np.flatnonzero(has == 1)
            of_calls = block.numbers(calls if which is _ALL else taken[calls], "ns", "sp")
            ns.extend(next(of_calls))
            if with_tasks:
                sp.extend(next(of_calls))
                tasks = narrowed(self._tasks(block, "pid", some))
                task.extend(tasks if group is None else tasks.take(group[which], mode="wrap"))
                about = np.flatnonzero(has == 2)
                with_other.extend(self.size + about)
                other.extend(self._tasks(block, "other", taken[about]))
            self.size += len(taken)
            self._starts.append(self.size)
        timeline.selected_any = bool(self.size)
        if not self.size and not for_export:
            raise TraceError("no event is left to report on" if timeline.size
                             else "there are no events to report on")
        kept = min(_EVENTS_KEPT * len(self._blocks) // (self.size + 1), 100) + 2
        self._block = lru_cache(maxsize=kept)(lambda n: self._blocks[n][0]())
        self.forms = list(form_ids)
        self.time, self.cpu, self.form, self.task, *self._calls = (
            each.finish() for each in (time, cpu, form, task, ns, sp))
        self._others = with_other.finish(), other.finish()
        self.role = self.by_form(lambda form: form.role, np.int8)
        self._host_of_form = self.by_form(lambda form: self._hosts[form.host], np.int64)
        self._order: Callable[[], Array] | None = None      # of a merge, each event's old index
        if any((self.time[1:][part] < self.time[part]).any() for part in slices(self.size - 1)):
            self._merge()
        self._earlier_pids = lives.settle(self)

    @cached_property
    def other(self) -> Array:
        """Few events have one, and not every report asks."""
        events, tasks = self._others
        column = np.full(self.size, NONE, tasks.dtype)
        column[self.merged(events)] = tasks
        del self._others
        return column

    def _times(self, source: Source, block: Block) -> Array:
        times, origin = block.time, source.trace.first
        for step in source.steps:
            times, origin = _convert(step, origin, times), step(origin)
        return times + (origin - self.timeline.first) if origin != self.timeline.first else times

    def _select(self, block: Block, times: Array, wanted: Array) -> Array:
        timeline, selection = self.timeline, self.timeline.selection
        if selection.since is not None:
            wanted &= times >= timeline.ticks(selection.since) - timeline.first
        if selection.until is not None:
            wanted &= times <= timeline.ticks(selection.until) - timeline.first
        if selection.cpus is not None:
            wanted &= np.isin(block.cpu, list(selection.cpus))
        taken = _all_of(len(wanted)) if wanted.all() else np.flatnonzero(wanted)
        if selection.grep:
            taken = np.unique(np.concatenate([block.search(pattern, taken)[0]
                                              for pattern in selection.grep]))
        for pattern in selection.exclude:
            taken = np.setdiff1d(taken, block.search(pattern, taken)[0], assume_unique=True)
        return taken

    def _loaders(self, trace: Trace, label: str) -> Iterator[Callable[[], Block]]:
        if trace.blocks:
            return (partial(load, label) for load in trace.blocks)
        return lines.blocks(trace, label, self._spool)

    def _selected(self, with_earlier: bool) -> Iterator[tuple[Block, Array, Array]]:
        """Each input's blocks in turn, with the events to take, and all the times on the axis."""
        timeline, done = self.timeline, 0
        for source in (source for source in timeline.sources if source.trace.size):
            trace, label, earlier = source.trace, source.label, 0
            if max(source.span()[1] - timeline.first, trace.last - trace.first) >= 2**60:
                raise TraceError("the events lie too far apart in time; is a time stamp damaged?")
            with Progress("analysing", timeline.size) as progress:
                for load in self._loaders(trace, label):
                    block = load()
                    times = self._times(source, block)
                    left_out = _of_earlier_run(trace, block, label) & (not with_earlier)
                    earlier += int(np.count_nonzero(left_out))
                    if len(taken := self._select(block, times, ~left_out)):
                        self._blocks.append((load, None if len(taken) == len(times)
                                             else taken.astype(np.int32)))
                        yield block, taken, times
                    progress.show(done := done + len(times))
            if earlier:
                note(f"left out {plural(earlier, 'event')} of an earlier run, from before the "
                     "recording began", about=trace.path)
        release_notes()

    def _merge(self) -> None:
        """Put the events into the order of time.  Ties keep the order of the inputs."""
        order = np.argsort(self.time, kind="stable").astype(np.int32)
        self._order = partial(np.memmap, self._spool, np.int32, "r", self._spool.tell(), self.size)
        self._spool.write(order.data)
        self._spool.flush()
        self.time.sort(kind="stable")
        is_call = look_up(self.by_form(lambda form: form.is_call, bool), self.form)
        calls = look_up(np.cumsum(is_call, dtype=np.int32), order[look_up(is_call, order)]) - 1
        for column in filter(len, self._calls):
            column[:] = look_up(column, calls)
        for column in filter(len, (self.cpu, self.form, self.task)):
            column[:] = look_up(column, order)

    def merged(self, watched: Array) -> Array:
        """The indices of events that a Watcher has counted."""
        if self._order is None:
            return watched
        places = np.empty(self.size, np.int32)
        for part in slices(self.size):
            places[self._order()[part]] = np.arange(part.start, part.stop)
        return look_up(places, watched)

    def _tasks(self, block: Block, name: str, which: Array | slice) -> Array:
        [keys] = block.numbers(which, name)
        keys[keys != NONE] &= _IDLE - 1
        idle = np.flatnonzero(keys == 0)
        keys[idle] = _IDLE + 1 + block.cpu[which][idle].astype(np.int64)
        if len(self._hosts) > 1:
            hosts = [self._hosts.get(each.form.host, 0) for each in block.shapes]
            keys += _HOST * block.by_shape(hosts, np.int64, which) * (keys != NONE)
        # Sorting is slow, so only the first of each run of equal keys is looked up.
        heads = np.flatnonzero(np.diff(keys, prepend=~keys[:1]))
        distinct, places = np.unique(keys[heads], return_inverse=True)
        tasks = np.array(list(map(self._task_id, distinct.tolist())), np.int32)
        return np.repeat(tasks[places], np.diff(heads, append=len(keys)))

    def _task_id(self, key: int) -> int:
        if key not in self._task_ids:
            self._task_ids[key] = len(self.tasks)
            host, pid = list(self._hosts)[key // _HOST], key % _HOST
            self.tasks.append(Task(host, pid, None) if pid < _IDLE
                              else Task(host, 0, pid - _IDLE - 1))
        return self._task_ids[key]

    def _by_block(self, which: Array) -> Iterator[tuple[Array, Block, Array]]:
        """Places in `which`, with their block and their indices in it."""
        which = which if self._order is None else np.array(self._order()[which])
        blocks = np.searchsorted(self._starts, which, "right") - 1
        order = np.argsort(blocks, kind="stable")
        for places in np.split(order, np.flatnonzero(np.diff(blocks[order])) + 1):
            for n in blocks[places[:1]].tolist():
                own, taken = which[places] - self._starts[n], self._blocks[n][1]
                yield places, self._block(n), own if taken is None else taken[own]

    def _gather(self, which: Array, get: Callable[[Block, Array], object]) -> Array:
        found = np.empty(len(which), object)
        for places, block, own in self._by_block(which):
            found[places] = get(block, own)
        return found

    def values(self, get: Callable[[Shape], Value], which: Array) -> Array:
        """Of each event, a value that its Record or its Activity holds."""
        return self._gather(which, lambda block, own: block.values(get, own))

    def field(self, name: str, which: Array) -> Array:
        """A field of each event, as an array of objects: an int, a str, or None if it has none."""
        return self.values(lambda shape: shape.record.fields.get(name), which)

    def messages(self, which: Array) -> list[str]:
        return list(self._gather(which, lambda block, own: block.messages(own).strings()))

    def texts(self, which: Array) -> Texts:
        """The messages of some neighbouring events, still to be filled in."""
        return Texts.mixed(len(which), [(places, block.messages(own))
                                        for places, block, own in self._by_block(which)])

    def records(self, which: Array) -> list[Record]:
        """For a few events; field() is much quicker."""
        return list(self._gather(which, lambda block, own: [
            block.exact_shape(event).record for event in own.tolist()]))

    def record(self, index: int) -> Record:
        return self.records(np.array([index]))[0]

    def by_form(self, value: Callable[[Form], object], dtype: type) -> Array:
        """A table in which to look up the column `form`."""
        return np.array(list(map(value, self.forms)), dtype)

    def where(self, test: Callable[[Form], object]) -> Array:
        """The events whose form passes a test."""
        passes = self.by_form(test, bool)
        found = Column(np.int32, self.size)
        for part in slices(self.size * int(passes.any())):
            found.extend(np.flatnonzero(passes.take(self.form[part], mode="wrap")) + part.start)
        return found.finish()

    def named(self, name: str) -> Array:
        """The hits of a probe or a tracepoint, whichever tool recorded them."""
        return self.where(lambda form: form.name.rpartition(":")[2] == name)

    def with_role(self, *roles: int) -> Array:
        return self.where(lambda form: form.role in roles)

    def _windows_of(self, gaps: list[Gap]) -> Windows:
        """In order.  Each ends no sooner than those before it."""
        times = [min(max(time - self.timeline.first, 1 - EVER), EVER - 1)
                 for gap in gaps for time in (gap.ticks, gap.end)]
        starts, ends = np.array([-EVER, -EVER, *times], np.int64).reshape(-1, 2).T
        return Windows(starts, np.maximum.accumulate(ends))

    @cached_property
    def _gaps(self) -> Windows:
        return self._windows_of(self.timeline.gaps)

    @cached_property
    def stretches(self) -> list[Stretch]:
        """The timeline, less the gaps in which nothing at all was recorded."""
        starts, ends = self._windows_of([gap for gap in self.timeline.gaps if gap.cpu is None])
        return [Stretch(start, end, int(np.searchsorted(self.time, start)),
                        int(np.searchsorted(self.time, end, "right")))
                for start, end in zip(ends.tolist(), [*starts[1:].tolist(), EVER]) if start <= end]

    def lacking(self, windows: Windows) -> Array:
        """Which of these are known to lack events, because they overlap a gap."""
        starts, ends = self._gaps
        if len(starts) == 1:
            return np.zeros(len(windows.ends), bool)
        return np.asarray(ends[np.searchsorted(starts, windows.ends) - 1] > windows.starts)

    def take_calls(self) -> list[Array]:
        """The durations and stack pointers of the return hits.  They are handed over only once."""
        calls, self._calls = self._calls, []
        return calls

    def host_of(self, events: Array | slice) -> Array:
        """A number for each one's host."""
        return np.asarray(self._host_of_form[self.form[events]])

    def lane_of_cpu(self, events: Array | slice) -> Array:
        """A number for each one's CPU and host together."""
        return np.asarray(self.host_of(events) << 32 | self.cpu[events].astype(np.int64) + 1)

    def ns(self, ticks: float) -> float:
        return float(ticks) * NS / self.hz

    def before(self, times: Array, ns: Array) -> Array:
        """When calls began, from when they returned and how long they took."""
        return np.asarray(times - np.minimum(ns / self.tick_ns + 0.5, 2.0**60).astype(np.int64))

    def _naming(self, task: int, time: int) -> Iterator[int]:
        """Events that may name a task, best first.  Its next knows of every exec before."""
        naming = self.by_form(lambda form: form.name.endswith(_NAMING), bool)
        now = int(np.searchsorted(self.time, time))
        for parts, step in (slices(self.size, now), 1), (list(slices(now))[::-1], -1):
            for part in parts if naming.any() else ():
                own = np.flatnonzero(self.task[part] == task) + part.start
                yield from own[naming[self.form[own]]][::step][:_NAMING_TRIED].tolist()
        yield from np.flatnonzero(self.other == task)[-1:].tolist()

    def _name_by_changes(self, task: int, time: int) -> str:
        """Where switches have no names, only a task's birth, renaming and end tell its name."""
        own = np.flatnonzero(self.other == task)
        own = own[self.by_form(lambda form: form.tells_name, bool)[self.form[own]]]
        if not len(own):
            return ""
        earlier = int(np.searchsorted(self.time[own], time, "right"))
        record = self.record(int(own[max(earlier - 1, 0)]))
        return (not earlier and one_line(record.text("oldcomm"))) or activity(record).comm

    def pid(self, task: int, time: int) -> int:
        """A thread that execs takes its leader's pid, which is the one that `tasks` has."""
        until, earlier = self._earlier_pids.get(task, (-EVER, 0))
        return earlier if earlier and time < until else self.tasks[task].pid

    def comm(self, task: int, time: int) -> str:
        """A task's name at about a time, or "" if the trace does not say."""
        host, pid, _ = self.tasks[task]
        if not pid:
            return "idle"
        if any(form.role in SWITCHES and not form.tells_name for form in self.forms):
            return (self._name_by_changes(task, time)
                    or self.timeline.task_names().get((host, pid), ""))
        for index in self._naming(task, time):
            if name := dict(task_names(self.record(index))).get(self.pid(task, self.time[index])):
                return name
        first = int((self.task == task).argmax())
        column = self.record(first).comm if self.task[first] == task else ""
        return self.timeline.task_names().get((host, pid), column)

    def title(self, task: int, time: int, comm: str = "") -> str:
        """A task, in words.  A caller that knows its name saves the search."""
        host, _, cpu = self.tasks[task]
        pid, comm = self.pid(task, time), comm or self.comm(task, time)
        name = f"idle on CPU {cpu}" if not pid else f"{comm} (pid {pid})" if comm else f"pid {pid}"
        return name + (host and f" on {host}")
