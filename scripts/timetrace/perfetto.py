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

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from .activity import SWITCHES, Activity, Role, activity, name_in_column, task_names
from .fields import Record, Task
from .model import NO_CPU, Batch
from .timeline import Timeline

Item = dict[str, object]
# A host, the CPU or task that owns the track, and what follows the owner in the track's name.
_Track = tuple[str, "int | Task", str]

_RUNNING, _MARKERS = ": running", ": markers"


class _Converter:
    def __init__(self, timeline: Timeline) -> None:
        self._hz, self._names = timeline.hz, timeline.task_names()
        self.items: list[Item] = []
        self._groups: dict[str, int] = {}
        self._tracks: dict[_Track, dict[str, int]] = {}
        # The slices that have begun on each track: their roles, names and times.
        self._open: dict[_Track, list[tuple[Role, str, int]]] = defaultdict(list)
        self._running: dict[_Track, tuple[int, int]] = {}           # a pid, and since when
        self._woken: dict[tuple[str, int], tuple[_Track, int]] = {}     # from where, and when
        self._flows = 0
        self._gaps = timeline.gaps[::-1]        # those still to come
        # Perfetto drops negative times, and a call can begin before the first event.
        self._origin = self._now = min(
            (call.start if (call := Record(event, self._hz).call) else event[0]
             for event in chain.from_iterable(timeline.batches())), default=0)

    def _us(self, ticks: int) -> float:
        return round((ticks - self._origin) * 10**6 / self._hz, 3)

    def _describe(self, what: str, ids: dict[str, int], **args: object) -> None:
        self.items.append({**ids, "ph": "M", "name": what, "args": args})

    def _ids(self, track: _Track) -> dict[str, int]:
        """Perfetto draws a track for each thread of a process, so tracks get those numbers."""
        if track not in self._tracks:
            host, owner, _ = track
            group = ("Calls" if isinstance(owner, Task) else "CPUs") + (host and f" of {host}")
            if group not in self._groups:
                # Above every tid, or the thread with that number would be taken for the process.
                self._groups[group] = 10**9 + len(self._groups)
                self._describe("process_name", {"pid": self._groups[group]}, name=group)
            self._tracks[track] = {"pid": self._groups[group], "tid": len(self._tracks) + 1}
        return self._tracks[track]

    def _add(self, track: _Track, phase: str, name: str, time: int, **more: object) -> None:
        self.items.append({**self._ids(track), "ph": phase, "name": name, "ts": self._us(time),
                           **more})

    def _slice(self, track: _Track, category: str, name: str, start: int, **args: object) -> None:
        """One that ends now."""
        self._add(track, "X", name, start, cat=category, args=args,
                  dur=round(self._us(self._now) - self._us(start), 3))

    def _title(self, host: str, pid: int) -> str:
        comm = self._names.get((host, pid))
        return f"{comm} (pid {pid})" if comm else f"pid {pid}"

    def _end_turn(self, track: _Track, pid: int) -> None:
        running, since = self._running.pop(track, (pid, self._origin))
        if running == pid and pid:      # they differ where a switch was lost
            self._slice(track, "sched", self._title(track[0], pid), since, pid=pid)

    def _switch(self, record: Record, pid: int) -> None:
        track = record.host, record.cpu, _RUNNING
        if record.task:
            self._end_turn(track, record.task.pid)
        self._running[track] = pid, self._now
        if woken := self._woken.pop((record.host, pid), None):
            self._flows += 1
            self._add(woken[0], "s", "wake-up", woken[1], cat="sched", id=self._flows)
            self._add(track, "f", "wake-up", self._now, cat="sched", id=self._flows, bp="e")

    def _wake(self, record: Record, pid: int) -> None:
        """A flow must begin in a slice, so the wake-up gets a slice of no length."""
        track = record.host, record.cpu, ""
        running = self._running.get((record.host, record.cpu, _RUNNING), (0,))
        if (record.host, pid) not in self._woken and running[0] != pid:
            self._woken[record.host, pid] = track, self._now
            self._slice(track, "sched", f"wake {self._title(record.host, pid)}", self._now)

    def _close(self, track: _Track, role: Role, category: str) -> None:
        """End the innermost slice of a role, and forget any within it that lost their ends."""
        begun = self._open[track]
        places = (n for n in reversed(range(len(begun))) if begun[n][0] == role)
        if (place := next(places, None)) is not None:
            self._slice(track, category, *begun[place][1:])
            del begun[place:]

    def _follow(self, record: Record, doing: Activity) -> None:
        role, cpu = doing.role, (record.host, record.cpu, "")
        if role == Role.MARKER and record.task and doing.label:
            self._open[record.host, record.task, _MARKERS].append((role, doing.label, self._now))
        elif role == Role.MARKER and record.task:
            self._close((record.host, record.task, _MARKERS), role, "marker")
        elif record.cpu == NO_CPU:
            return
        elif role in (Role.HARD_IN, Role.SOFT_IN):
            self._open[cpu].append((role, doing.label, self._now))
        elif role in (Role.HARD_OUT, Role.SOFT_OUT):
            self._close(cpu, Role.HARD_IN if role == Role.HARD_OUT else Role.SOFT_IN, "irq")
        elif role in SWITCHES and doing.pid is not None:
            self._switch(record, doing.pid)
        elif role == Role.WAKE and doing.pid:
            self._wake(record, doing.pid)

    def _pass_gaps(self) -> None:
        """Nothing that began before a gap is paired with an end that comes in or after it."""
        while self._gaps and self._gaps[-1].ticks < self._now:
            gap = self._gaps.pop()
            self._open.clear()
            self._woken.clear()
            cpus = self._running.keys() if gap.cpu is None else [
                track for track in self._running if track[1] == gap.cpu]
            self._running.update(dict.fromkeys(cpus, (0, self._now)))

    def take(self, record: Record) -> None:
        self._now, host = record.time, record.host
        self._pass_gaps()
        for pid, comm in task_names(record):
            self._names[host, pid] = comm
        if record.task and (comm := name_in_column(record)):
            self._names.setdefault((host, record.task.pid), comm)
        if call := record.call:
            self._slice((host, call.task, ""), "call", call.name, call.start, cpu=record.cpu,
                        message=record.message)
        elif (doing := activity(record)).role:
            self._follow(record, doing)
        # Ticks are a string, because JSON's numbers are doubles to most readers.
        args: Item = {"ticks": str(record.time)}
        if record.cpu != NO_CPU:
            args["cpu"] = record.cpu
        self._add((host, record.cpu, ""), "i", record.message, record.time, s="t", cat="event",
                  args=args)

    def finish(self) -> None:
        """Tracks are named last, when the tasks' names are known."""
        for track, (pid, _) in list(self._running.items()):
            self._end_turn(track, pid)
        for (host, owner, suffix), ids in self._tracks.items():
            if isinstance(owner, Task):
                order = owner.pid
                name = self._title(host, owner.pid) if owner.pid else f"idle on CPU {owner.cpu}"
            else:
                order, name = owner, "no CPU" if owner == NO_CPU else f"CPU {owner}"
            self._describe("thread_name", ids, name=name + suffix)
            self._describe("thread_sort_index", ids, sort_index=2 * order + (not suffix))


def items(timeline: Timeline, batches: Iterator[Batch]) -> Iterator[list[Item]]:
    converter = _Converter(timeline)
    for batch in batches:
        for event in batch:
            converter.take(Record(event, timeline.hz))
        yield converter.items
        converter.items = []
    converter.finish()
    yield converter.items
