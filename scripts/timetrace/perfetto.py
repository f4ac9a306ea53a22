# SPDX-License-Identifier: GPL-2.0
"""A timeline as the items of Chrome's JSON trace format, which Perfetto reads.

Slices on one track must nest.  A task's calls do, but a CPU's do not, since calls sleep and
migrate.  Nor do calls nest with the spans between markers.  So there are these tracks:

    CPU N               every event, as an instant; and interrupts
    CPU N: running      the task that had the CPU.  A flow leads from each waker to the woken.
    a task              its calls
    a task: markers     its spans between markers
"""
from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .activity import SWITCHES, Role
from .arrays import NONE, Array, distinct, slices
from .console import Progress, one_line
from .events import Events
from .fields import Value
from .model import NO_CPU, PROGRAM_CPU
from .output import Bytes
from .texts import DECIMAL, HEX, THREE_DIGITS, Texts, rows


class _Task(NamedTuple):
    """Several tasks can have one pid in turn."""

    place: int      # in Events.tasks


# A host, the CPU or task that owns the track, and what follows the owner in the track's name.
_Track = tuple[str, "int | _Task", str]
# An item without its numbers: its track, phase, category and name, and a pid for its args or 0.
_Item = tuple[_Track, str, str, str, int]

_RUNNING, _MARKERS = ": running", ": markers"
_FOLLOWED = (*SWITCHES, Role.WAKE, Role.MARKER, Role.HARD_IN, Role.HARD_OUT, Role.SOFT_IN,
             Role.SOFT_OUT)
_MARKER, _WAKE = Role.MARKER, Role.WAKE     # to look one up in its class is slow
_ENTRY_OF = {Role.HARD_OUT: Role.HARD_IN, Role.SOFT_OUT: Role.SOFT_IN}
_quoted = json.JSONEncoder().encode
_US = f"{DECIMAL}.{THREE_DIGITS}"
_BETWEEN_NUMBERS = re.compile(f"[^{DECIMAL}{HEX}]+")


@lru_cache(maxsize=1 << 15)
def _quoted_template(template: str) -> str:
    return '"%s"' % _BETWEEN_NUMBERS.sub(lambda match: _quoted(match[0])[1:-1], template)


@lru_cache(maxsize=1 << 12)
def _one_line(comm: Value) -> str:
    return one_line(str(comm))


def _us(ns: Array) -> tuple[Array, Array]:
    """The numbers for _US."""
    return ns // 1000, ns - ns // 1000 * 1000


class _Export:
    """Times are whole ns since the first thing shown.  Items but the first follow a comma."""

    def __init__(self, events: Events) -> None:
        self._events = events
        # What is still to be written: descriptions; and items, each as a kind and two numbers.
        self._descriptions: list[str] = []
        self._kinds: dict[_Item, int] = {}
        self._added: list[int] = []
        self._groups: dict[str, int] = {}
        self._tracks: dict[_Track, str] = {}
        # The slices that have begun on each track: their roles, names and times.
        self._open: dict[_Track, list[tuple[Role, str, int]]] = defaultdict(list)
        self._running: dict[_Track, tuple[int, int]] = {}   # a task or NONE, and since when
        self._woken: dict[int, tuple[_Track, int]] = {}     # from where, and when
        self._flows = 0
        self._ticks = 0     # of the event that is being followed
        self._gaps = events.timeline.gaps[::-1]     # those still to come
        self._is_followed = events.by_form(lambda form: form.role in _FOLLOWED, bool)
        self._forms = [(form.host, form.role, form.label) for form in events.forms]

        known = events.timeline.task_names()
        self._names = [known.get(task[:2], "") for task in events.tasks]
        if any(form.tool for form in events.forms):
            tasks, firsts = np.unique(events.task, return_index=True)
            for task, comm in zip(tasks, events.values(lambda shape: shape.record.comm, firsts)):
                if task != NONE and not self._names[task]:
                    self._names[task] = comm

        self._calls = events.where(lambda form: form.is_call)
        self._starts = events.take_calls()[0]       # the durations are overwritten
        for part in slices(len(self._calls)):
            self._starts[part] = events.before(events.time[self._calls[part]],
                                               self._starts[part].view(np.uint64))
        # Perfetto drops negative times, and a call can begin before the first event.
        self._origin = int(self._starts.min(initial=events.time[0]))

    def _ns(self, ticks: Array) -> Array:
        ns = np.minimum((ticks - self._origin) * self._events.tick_ns, 2**62)
        return np.asarray(np.rint(ns).astype(np.int64))

    def _describe(self, what: str, ids: str, **args: object) -> None:
        self._descriptions.append(f'{ids}"M", "name": "{what}", "args": {json.dumps(args)}}}')

    def _opening(self, track: _Track) -> str:
        """An item, up to its phase.  Perfetto draws a track for each thread of a process."""
        if track not in self._tracks:
            host, owner, _ = track
            group = ("Calls" if isinstance(owner, _Task) else "CPUs") + (host and f" of {host}")
            if group not in self._groups:
                # Above every tid, or the thread with that number would be taken for the process.
                comma = "," * bool(self._groups)
                self._groups[group] = pid = 10**9 + len(self._groups)
                self._describe("process_name", f'{comma}\n{{"pid": {pid}, "ph": ', name=group)
            self._tracks[track] = (f',\n{{"pid": {self._groups[group]}, '
                                   f'"tid": {len(self._tracks) + 1}, "ph": ')
        return self._tracks[track]

    def _add(self, item: _Item, time: int, more: int) -> None:
        self._added += self._kinds.setdefault(item, len(self._kinds)), time, more

    def _template(self, track: _Track, phase: str, category: str, name: str, pid: int) -> str:
        """Its numbers are the time, and then a slice's duration or a flow's id."""
        args = f'"pid": {pid}' if pid else ""
        rest = (f'"args": {{{args}}}, "dur": {_US}' if phase == "X"
                else f'"id": {DECIMAL}' + ', "bp": "e"' * (phase == "f"))
        return (f'{self._opening(track)}"{phase}", "name": {_quoted(name)}, "ts": {_US}, '
                f'"cat": "{category}", {rest}}}')

    def _title(self, task: int, pid: int) -> str:
        comm = self._names[task]
        return f"{comm} (pid {pid})" if comm else f"pid {pid}"

    def _end_turn(self, track: _Track, task: int, now: int) -> None:
        running, since = self._running.pop(track, (task, 0))
        # They differ where a switch was lost.
        if running == task != NONE and (pid := self._events.pid(task, self._ticks)):
            self._add((track, "X", "sched", self._title(task, pid), pid), since, now - since)

    def _switch(self, track: _Track, task: int, other: int, now: int) -> None:
        self._end_turn(track, task, now)
        self._running[track] = other, now
        if woken := self._woken.pop(other, None):
            self._flows += 1000     # as if in ns, so that it is printed like a duration
            self._add((woken[0], "s", "sched", "wake-up", 0), woken[1], self._flows)
            self._add((track, "f", "sched", "wake-up", 0), now, self._flows)

    def _wake(self, track: _Track, task: int, now: int) -> None:
        """A flow must begin in a slice, so the wake-up gets a slice of no length."""
        running = self._running.get((track[0], track[1], _RUNNING))
        pid = self._events.pid(task, self._ticks)
        if pid and task not in self._woken and not (running and running[0] == task):
            self._woken[task] = track, now
            self._add((track, "X", "sched", f"wake {self._title(task, pid)}", 0), now, 0)

    def _close(self, track: _Track, role: Role, category: str, now: int) -> None:
        """End the innermost slice of a role, and forget any within it that lost their ends."""
        begun = self._open[track]
        for place in range(len(begun) - 1, -1, -1):
            if begun[place][0] == role:
                _, name, start = begun[place]
                self._add((track, "X", category, name, 0), start, now - start)
                del begun[place:]
                return

    def _pass_gaps(self, ticks: int) -> None:
        """Nothing that began before a gap is paired with an end that comes in or after it."""
        while self._gaps and self._gaps[-1].ticks < ticks + self._events.timeline.first:
            cpu = self._gaps.pop().cpu
            self._open.clear()
            self._woken.clear()
            self._running.update({track: (NONE, 0) for track in self._running
                                  if cpu in (None, track[1])})

    def _follow(self, part: slice) -> None:
        """Pair the events that begin and end something, and learn the tasks' names."""
        events, names = self._events, self._names
        which = part.start + np.flatnonzero(self._is_followed[events.form[part]]
                                            | (events.other[part] != NONE))
        columns = [events.time[which], self._ns(events.time[which]), events.form[which],
                   events.cpu[which], events.task[which], events.other[which],
                   events.values(lambda shape: shape.activity.comm, which),
                   events.field("prev_comm", which)]
        for self._ticks, now, form, cpu, task, other, comm, own_comm in zip(
                *(column.tolist() for column in columns)):
            host, role, label = self._forms[form]
            if self._gaps:
                self._pass_gaps(self._ticks)
            if other != NONE and comm:
                names[other] = comm
            if role is _MARKER:
                if task != NONE and label:
                    self._open[host, _Task(task), _MARKERS].append((role, label, now))
                elif task != NONE:
                    self._close((host, _Task(task), _MARKERS), role, "marker", now)
            elif cpu == NO_CPU:
                continue
            elif role in SWITCHES:
                if task != NONE and own_comm is not None:
                    names[task] = _one_line(own_comm)
                self._switch((host, cpu, _RUNNING), task, other, now)
            elif role is _WAKE:
                if other != NONE:
                    self._wake((host, cpu, ""), other, now)
            elif role in _ENTRY_OF:
                self._close((host, cpu, ""), _ENTRY_OF[role], "irq", now)
            elif role in _FOLLOWED:
                self._open[host, cpu, ""].append((role, label, now))

    def _flush(self) -> Iterator[str | Bytes]:
        templates = [self._template(*kind) for kind in self._kinds]
        kinds, times, more = np.array(self._added, np.int64).reshape(-1, 3).T
        yield "".join(self._descriptions)
        yield Texts.of(templates, kinds, *_us(times), *_us(more)).filled()
        self._descriptions, self._kinds, self._added = [], {}, []

    def _instants(self, part: slice, messages: Texts, ns: Array) -> Texts:
        events, first = self._events, self._events.timeline.first
        places, lane = distinct(events.lane_of_cpu(part))
        cpus = events.cpu[part][places].tolist()
        openings = [self._opening((events.forms[form].host, cpu, "")) + '"i", "name": '
                    for form, cpu in zip(events.form[part][places], cpus)]
        # Ticks are a string, because JSON's numbers are doubles to most readers.
        middle = f', "ts": {_US}, "s": "t", "cat": "event", "args": {{"ticks": "'
        ends = ['"}}' if cpu == NO_CPU else f'", "cpu": {cpu}}}}}' for cpu in cpus]
        if 0 <= first < 2**62:
            rest = [Texts.of([middle + DECIMAL + end for end in ends], lane, *_us(ns),
                             events.time[part] + first)]
        else:
            rest = [Texts.of([middle], lane * 0, *_us(ns)),
                    Texts.of([str(first + time) for time in events.time[part].tolist()]),
                    Texts.of(ends, lane)]
        return rows(Texts.of(openings, lane), messages, *rest)

    def _returns(self, part: slice, messages: Texts, ns: Array) -> Texts:
        events = self._events
        calls = slice(*np.searchsorted(self._calls, np.array([part.start, part.stop], np.int32)))
        own, starts = self._calls[calls] - part.start, self._ns(self._starts[calls])
        tasks, forms, cpus = (each[part][own] for each in (events.task, events.form, events.cpu))
        (of_task, task), (of_form, form) = distinct(tasks), distinct(forms)
        return rows(
            Texts.of([self._opening((events.tasks[who].host, _Task(who), "")) + '"X", "name": '
                      for who in tasks[of_task].tolist()], task),
            Texts.of([f'{_quoted(events.forms[each].name)}, "ts": {_US}, "cat": "call", "args": '
                      f'{{"cpu": {sign}{DECIMAL}, "message": '
                      for each in forms[of_form] for sign in ("", "-")],
                     2 * form + (cpus < 0), *_us(starts), abs(cpus)),
            messages.only(own),
            Texts.of([f'}}, "dur": {_US}}}'], 0 * own, *_us(ns[own] - starts)))

    def convert(self, part: slice) -> Iterator[str | Bytes]:
        messages = self._events.texts(np.arange(part.start, part.stop))
        messages = messages._replace(templates=[
            _quoted_template(text) if DECIMAL in text or HEX in text else _quoted(text)
            for text in messages.templates])
        ns = self._ns(self._events.time[part])
        items = self._instants(part, messages, ns), self._returns(part, messages, ns)
        self._follow(part)
        yield from self._flush()
        yield from map(Texts.filled, items)

    def finish(self) -> Iterator[str | Bytes]:
        """Tracks are named last, when the tasks' names are known."""
        last = self._events.time[-1:]
        self._ticks = int(last[0])
        self._pass_gaps(self._ticks)
        for track, (task, _) in list(self._running.items()):
            self._end_turn(track, task, int(self._ns(last)[0]))
        yield from self._flush()
        for (_, owner, suffix), ids in self._tracks.items():
            if isinstance(owner, _Task):
                _, order, cpu = self._events.tasks[owner.place]
                name = self._title(owner.place, order) if order else f"idle on CPU {cpu}"
            else:
                order = owner
                name = {NO_CPU: "no CPU", PROGRAM_CPU: "programs"}.get(owner, f"CPU {owner}")
            self._describe("thread_name", ids, name=name + suffix)
            self._describe("thread_sort_index", ids, sort_index=2 * order + (not suffix))
        yield from self._flush()


def items(events: Events, quiet: bool) -> Iterator[str | Bytes]:
    export = _Export(events)
    with Progress("writing", events.size) as progress:
        for part in slices(events.size):
            yield from export.convert(part)
            if not quiet:
                progress.show(part.stop)
    yield from export.finish()
