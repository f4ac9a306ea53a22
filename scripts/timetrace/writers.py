# SPDX-License-Identifier: GPL-2.0
"""The output formats.  Each turns a timeline into pieces of text, one for a batch of events."""
from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from itertools import chain

from .fields import Record, Task
from .losses import merged_counts
from .model import NO_CPU, Batch, divide, split_label
from .timeline import Selection, Timeline


def _line(kind: str, fields: dict[str, int] | dict[str, str]) -> str:
    return f"# {kind}: " + " ".join(f"{key}={value}" for key, value in fields.items())


def _header(timeline: Timeline) -> list[str]:
    """The header of format version 1, describing the host whose counter is the axis."""
    axis = timeline.hosts[0]
    readings = {reading["ticks"]: reading for reading in axis.readings}
    counts = merged_counts([source.trace for source in timeline.sources],
                           selected=timeline.selection != Selection())
    return [f"cpu_khz: {divide(timeline.hz, 1000)}",
            _line("timetrace", {"version": "1", **axis.leader.info, "hz": str(timeline.hz)}),
            *(_line("clock", readings[ticks]) for ticks in sorted(readings)),
            *([_line("events", counts)] if counts else [])]


def _trailer(timeline: Timeline) -> list[str]:
    return list(dict.fromkeys(f"# incomplete: {reason}" for source in timeline.sources
                              for reason in source.trace.incomplete))


def write_raw(timeline: Timeline, batches: Iterator[Batch]) -> Iterator[str]:
    yield "".join(line + "\n" for line in _header(timeline))
    for batch in batches:
        yield "".join(["%d [C%02d] %s\n" % (time, cpu if cpu > 0 else 0, text)
                       for time, cpu, text in batch])
    yield "".join(line + "\n" for line in _trailer(timeline))


def _with_previous(batches: Iterator[Batch]) -> Iterator[tuple[int, Batch, list[int]]]:
    """The first time of all, each batch, and the time before each of its events."""
    first = previous = None
    for batch in batches:
        if first is None or previous is None:
            first = previous = batch[0][0]
        before = [previous, *[event[0] for event in batch]]
        previous = before.pop()
        yield first, batch, before


def write_text(timeline: Timeline, batches: Iterator[Batch]) -> Iterator[str]:
    form, per_us = "%9.3f us (+%8.3f us) [C%02d] %s\n", timeline.hz / 1e6
    ghz = "%d.%09d000000" % divmod(timeline.hz, 10**9)
    for index, (first, batch, before) in enumerate(_with_previous(batches)):
        if not index:
            yield form % (0, 0, 0, f"First event has timestamp {first} (cpu_ghz {ghz})")
        yield "".join([form % ((time - first) / per_us, (time - previous) / per_us,
                               cpu if cpu > 0 else 0, text)
                       for (time, cpu, text), previous in zip(batch, before)])


# An apostrophe keeps a spreadsheet from running a cell.  One is put before an apostrophe too, so
# that a reader can always take the first one off.
_FORMULA = re.compile(r"\s*[-+=@]|['\t]")


def _cell(text: str) -> str:
    return '"%s%s"' % ("'" if _FORMULA.match(text) else "", text.replace('"', '""'))


def write_csv(timeline: Timeline, batches: Iterator[Batch]) -> Iterator[str]:
    def source(text: str) -> str:
        tool, host, _ = split_label(text)
        return (tool or "timetrace") + (host and "@" + host)

    hz, per_us = timeline.hz, timeline.hz / 1e6
    yield "time_us,delta_us,ticks,hz,cpu,source,message\n"
    for first, batch, before in _with_previous(batches):
        yield "".join(["%.3f,%.3f,%d,%d,%s,%s,%s\n" % (
            (time - first) / per_us, (time - previous) / per_us, time, hz,
            "" if cpu == NO_CPU else cpu, _cell(source(text)), _cell(text))
            for (time, cpu, text), previous in zip(batch, before)])


class _Tracks:
    """Perfetto draws a track for each thread of a process, so tracks are given those numbers."""

    def __init__(self, items: list[object]) -> None:
        self._items = items
        self._groups: dict[str, int] = {}
        self._known: dict[tuple[str, int | Task], dict[str, int]] = {}

    def _describe(self, what: str, ids: dict[str, int], **args: object) -> None:
        self._items.append(dict(ids, ph="M", name=what, args=args))

    def of(self, host: str, owner: int | Task) -> dict[str, int]:
        """The track of a CPU or a task."""
        if (host, owner) not in self._known:
            if isinstance(owner, Task):
                group, order = "Calls", owner.pid
                name = f"pid {owner.pid}" if owner.pid else f"idle on CPU {owner.cpu}"
            else:
                group, order, name = "CPUs", owner, "no CPU" if owner == NO_CPU else f"CPU {owner}"
            group += host and f" of {host}"
            if group not in self._groups:
                # Above every tid, or the thread with that number would be taken for the process.
                self._groups[group] = 10**9 + len(self._groups)
                self._describe("process_name", {"pid": self._groups[group]}, name=group)
            ids = {"pid": self._groups[group], "tid": len(self._known) + 1}
            self._known[host, owner] = ids
            self._describe("thread_name", ids, name=name)
            self._describe("thread_sort_index", ids, sort_index=order)
        return self._known[host, owner]


def write_json(timeline: Timeline, batches: Iterator[Batch]) -> Iterator[str]:
    """Every event is an instant on its CPU, and every call is also a slice on its task.

    Slices on one track must nest.  A task's do; a CPU's do not, since calls sleep and migrate.
    """
    hz = timeline.hz
    # Perfetto drops negative times, and a call can begin before the first event.
    origin = min((call.start if (call := Record(event, hz).call) else event[0]
                  for event in chain.from_iterable(timeline.batches())), default=0)

    def us(ticks: int) -> float:
        return round((ticks - origin) * 10**6 / hz, 3)

    items: list[object] = []
    tracks, separator = _Tracks(items), "\n"
    yield '{"displayTimeUnit": "ns", "otherData": %s, "traceEvents": [' % json.dumps(
        {"timetrace_header": _header(timeline) + _trailer(timeline)})
    for batch in batches:
        for event in batch:
            time, cpu, text = event
            record = Record(event, hz)
            host = record.host
            if call := record.call:
                items.append(dict(tracks.of(host, call.task), ph="X", name=call.name,
                                  ts=us(call.start), dur=round(us(time) - us(call.start), 3),
                                  args={"cpu": cpu, "message": text}))
            # Ticks are a string, because JSON's numbers are doubles to most readers.
            args: dict[str, object] = {"ticks": str(time)}
            if cpu != NO_CPU:
                args["cpu"] = cpu
            items.append(dict(tracks.of(host, cpu), ph="i", s="t", name=text, ts=us(time),
                              args=args))
        yield separator + ",\n".join(map(json.dumps, items))
        items.clear()
        separator = ",\n"
    yield "\n]}\n"


WRITERS: dict[str, Callable[[Timeline, Iterator[Batch]], Iterator[str]]] = {
    "text": write_text, "raw": write_raw, "json": write_json, "csv": write_csv}
