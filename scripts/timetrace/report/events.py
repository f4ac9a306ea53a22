# SPDX-License-Identifier: GPL-2.0
"""A timeline in columns, from one pass over it.  An event is known by its index."""
from __future__ import annotations

import re
import tempfile
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from ..activity import Role, name_in_column, task_names
from ..fields import Record, Task
from ..model import NO_CPU, NS, Gap, TraceError
from ..timeline import Timeline
from .arrays import Array, Column, indices, narrowed, slices
from .forms import NONE, Form, Parser
from .windows import EVER, Windows

_PIECES = 8         # in a block, whose text then still fits in a CPU's cache
_BEFORE_MESSAGE = re.compile(r"\n[0-9]+ \[C[0-9]+\] ")
_NAMING = re.compile(r"(?:sched_switch|sched_process_exec|sched_process_exit|task_rename)$")
_NAMING_TRIED = 8
_IDLE = 1 << 41     # above every pid
_HOST = 1 << 42

# Is shown each block's messages, with the index of the first.
Watcher = Callable[[int, Sequence[str]], None]


class Stretch(NamedTuple):
    """A time of unbroken recording, and its range of events."""

    start: int
    end: int
    first: int
    stop: int


def _blocks(timeline: Timeline) -> Iterator[tuple[str, int, int]]:
    """Lines of events, and what to take from the time and from the CPU in each."""
    first, plain = timeline.first, timeline.plain_lines()
    pieces = plain or ("".join([f"{time - first} [C{cpu - NO_CPU}] {text}\n"
                                for time, cpu, text in batch]) for batch in timeline.batches())
    while block := "".join(islice(pieces, _PIECES)):
        yield (block, first, 0) if plain else (block, 0, -NO_CPU)


def _messages(lines: str) -> list[str]:
    return _BEFORE_MESSAGE.split("\n" + lines[:-1])[1:]


class Events:
    """The messages themselves wait in a temporary file, for the few that a report shows.

    Times are ticks since the timeline's first event, from which --since and --until count too.
    Tasks and forms are indices into the lists `tasks` and `forms`; a task may be NONE.
    """

    def __init__(self, timeline: Timeline, watcher: Watcher | None = None) -> None:
        self.timeline, self.hz, self.tick_ns = timeline, timeline.hz, NS / timeline.hz
        self.size = 0
        self.tasks: list[Task] = []
        self.forms: list[Form] = []
        self._task_ids: dict[int, int] = {}
        self._hosts: dict[str, int] = {}
        self._host_of_form = np.empty(0, np.int64)
        self._spool = tempfile.TemporaryFile(prefix="timetrace-")
        self._starts, self._offsets = [0], [0]
        self._messages = lru_cache(maxsize=64)(self._load)

        parser = Parser()
        time, ns, sp = (Column(np.int64) for _ in range(3))
        cpu, form, task, other_at, other = (Column(np.int32) for _ in range(5))
        spans = [source.span() for source in timeline.sources if source.trace.size]
        if any(last - timeline.first >= 2**60 for _, last in spans):
            raise TraceError("the events lie too far apart in time; is a time stamp damaged?")
        for lines, first, no_cpu in _blocks(timeline):
            data = lines.encode(errors="surrogatepass")
            block = parser.parse(data)
            self._learn_forms(parser)
            cpus = block.cpu - no_cpu
            time.extend(block.time - np.int64((first + 2**63) % 2**64 - 2**63))
            cpu.extend(cpus)
            form.extend(block.form)
            task.extend(self._tasks(block.form, block.pid, cpus))
            ns.extend(block.ns[block.ns != NONE])
            sp.extend(block.sp[block.ns != NONE])
            if len(places := np.flatnonzero(block.other != NONE)):
                other_at.extend(places + self.size)
                other.extend(self._tasks(block.form[places], block.other[places], cpus[places]))
            if watcher:
                watcher(self.size, _messages(lines))
            self._keep(data, len(cpus))
        if not self.size:
            raise TraceError("no event is left to report on" if timeline.size
                             else "there are no events to report on")
        self.time = time.finish()
        self.cpu, self.form, self.task = (narrowed(each.finish()) for each in (cpu, form, task))
        self._other_at, self._other = other_at.finish(), other.finish()
        self._calls = [ns.finish(), sp.finish()]
        self.role = self.by_form(lambda form: form.role, np.int8)

    def _learn_forms(self, parser: Parser) -> None:
        if new := len(parser.forms) - len(self.forms):
            latest = [form for form, _ in zip(reversed(parser.forms), range(new))][::-1]
            self.forms += latest
            hosts = [self._hosts.setdefault(form.host, len(self._hosts)) for form in latest]
            self._host_of_form = np.append(self._host_of_form, hosts)

    def _tasks(self, forms: Array, pids: Array, cpus: Array) -> Array:
        keys = np.where(pids == 0, _IDLE + 1 + cpus, pids % _IDLE)
        keys = np.where(pids == NONE, NONE, keys + _HOST * self._host_of_form[forms])
        # Neighbouring events are mostly of one task, so only the first of each run is looked up.
        changes = np.diff(keys, prepend=keys[0] - 1) != 0
        distinct, places = np.unique(keys[changes], return_inverse=True)
        ids = np.array(list(map(self._task_id, distinct.tolist())))
        return np.asarray(ids[places][np.cumsum(changes) - 1])

    def _task_id(self, key: int) -> int:
        if key != NONE and key not in self._task_ids:
            self._task_ids[key] = len(self.tasks)
            host, pid = list(self._hosts)[key // _HOST], key % _HOST
            self.tasks.append(Task(host, pid, None) if pid < _IDLE
                              else Task(host, 0, pid - _IDLE - 1))
        return self._task_ids.get(key, NONE)

    def _keep(self, lines: bytes, count: int) -> None:
        self._spool.write(lines)
        self.size += count
        self._starts.append(self.size)
        self._offsets.append(self._spool.tell())

    def _load(self, block: int) -> list[str]:
        self._spool.seek(self._offsets[block])
        data = self._spool.read(self._offsets[block + 1] - self._offsets[block])
        return _messages(data.decode(errors="surrogatepass"))

    def message(self, index: int) -> str:
        block = bisect_right(self._starts, index) - 1
        return self._messages(block)[index - self._starts[block]]

    def record(self, index: int) -> Record:
        return Record((int(self.time[index]), int(self.cpu[index]), self.message(int(index))),
                      self.hz)

    def by_form(self, value: Callable[[Form], object], dtype: type) -> Array:
        """A table in which to look up the column `form`."""
        return np.array(list(map(value, self.forms)), dtype)

    def where(self, test: Callable[[Form], object]) -> Array:
        """The events whose form passes a test."""
        passes = self.by_form(test, bool)
        return indices(passes[self.form] if passes.any() else passes[:0])

    def with_role(self, *roles: Role) -> Array:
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
        return np.asarray(ends[np.searchsorted(starts, windows.ends) - 1] > windows.starts)

    def counts(self) -> Array:
        """How many events each form has."""
        return sum((np.bincount(self.form[part], minlength=len(self.forms))
                    for part in slices(self.size)), np.zeros(len(self.forms), np.int64))

    def take_calls(self) -> list[Array]:
        """The durations and stack pointers of the return hits.  They are handed over only once."""
        calls, self._calls = self._calls, []
        return calls

    def other(self, events: Array) -> Array:
        """The tasks that these events switch to, wake or move."""
        return np.asarray(self._other[np.searchsorted(self._other_at, events)])

    def host_of(self, events: Array | slice) -> Array:
        """A number for each one's host."""
        return np.asarray(self._host_of_form[self.form[events]])

    def lane_of_cpu(self, events: Array | slice) -> Array:
        """A number for each one's CPU and host together."""
        return np.asarray(self.host_of(events) << 32 | self.cpu[events].astype(np.int64) + 1)

    def ns(self, ticks: float) -> float:
        return float(ticks) * NS / self.hz

    def _naming(self, task: int, time: int) -> Iterator[int]:
        """Events that may name a task, best first.  Its next knows of every exec before."""
        naming = self.by_form(lambda form: _NAMING.search(form.name), bool)
        now = int(np.searchsorted(self.time, time))
        for parts, step in (slices(self.size, now), 1), (list(slices(now))[::-1], -1):
            for part in parts if naming.any() else ():
                own = np.flatnonzero(self.task[part] == task) + part.start
                yield from own[naming[self.form[own]]][::step][:_NAMING_TRIED].tolist()
        yield from self._other_at[self._other == task][-1:].tolist()

    def comm(self, task: int, time: int) -> str:
        """A task's name at about a time, or "" if the trace does not say."""
        host, pid, _ = self.tasks[task]
        if not pid:
            return "idle"
        for index in self._naming(task, time):
            if name := dict(task_names(self.record(index))).get(pid):
                return name
        first = int((self.task == task).argmax())
        column = name_in_column(self.record(first)) if self.task[first] == task else ""
        return self.timeline.task_names().get((host, pid), column)

    def title(self, task: int, time: int) -> str:
        """A task, in words."""
        host, pid, cpu = self.tasks[task]
        comm = self.comm(task, time)
        name = f"idle on CPU {cpu}" if not pid else f"{comm} (pid {pid})" if comm else f"pid {pid}"
        return name + (host and f" on {host}")
