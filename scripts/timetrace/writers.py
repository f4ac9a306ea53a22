# SPDX-License-Identifier: GPL-2.0
"""The output formats.  Each turns a timeline into pieces of text, one for a batch of events."""
from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator

from . import perfetto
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
    return [*dict.fromkeys(f"# task: {line}" for line in timeline.task_lines()),
            *(_line("lost", lost._asdict()) for lost in timeline.lost()),
            *(cost.line() for cost in timeline.costs().values()),
            *dict.fromkeys(f"# incomplete: {reason}" for source in timeline.sources
                           for reason in source.trace.incomplete)]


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


def write_json(timeline: Timeline, batches: Iterator[Batch]) -> Iterator[str]:
    yield '{"displayTimeUnit": "ns", "otherData": %s, "traceEvents": [' % json.dumps(
        {"timetrace_header": _header(timeline) + _trailer(timeline)})
    separator = "\n"
    for items in filter(None, perfetto.items(timeline, batches)):
        yield separator + ",\n".join(map(json.dumps, items))
        separator = ",\n"
    yield "\n]}\n"


WRITERS: dict[str, Callable[[Timeline, Iterator[Batch]], Iterator[str]]] = {
    "text": write_text, "raw": write_raw, "json": write_json, "csv": write_csv}
