# SPDX-License-Identifier: GPL-2.0
"""The output formats.  Each turns a timeline into pieces of text, one for a batch of events.

If `quiet`, a writer shows no progress.
"""
from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain, repeat

from .losses import in_words, merged_counts
from .model import NO_CPU, Batch, divide, labels_of, split_label
from .output import Bytes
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


def _lacks(timeline: Timeline) -> list[str]:
    """What the events do not show about themselves."""
    traces = [source.trace for source in timeline.sources]
    gaps = timeline.unmarked_gaps if timeline.selection == Selection() else timeline.gaps
    return [*(each.line() for each in timeline.recordings()), *(gap.line() for gap in gaps),
            *sorted({f"# nocpu: label={labels_of(source.label)}{label}"
                     for source in timeline.sources for label in source.trace.without_cpu}),
            *["# thinned: by --grep, --exclude or --cpu"] * timeline.thinned,
            *dict.fromkeys(f"# incomplete: {reason}" for trace in traces
                           for reason in (*trace.incomplete, *trace.flaws))]


def _tasks_and_costs(timeline: Timeline) -> dict[str, str]:
    """Each line, with the word by which an event mentions its task or probe."""
    return {**{f"# task: {line}": match[0] if (match := re.search(r"pid=\d+", line)) else ""
               for line in timeline.task_lines()},
            **{cost.line(): cost.name for cost in timeline.costs().values()}}


def _trailer(timeline: Timeline) -> list[str]:
    return [*_tasks_and_costs(timeline), *_lacks(timeline)]


def write_raw(timeline: Timeline, quiet: bool) -> Iterator[str]:
    yield "".join(line + "\n" for line in _header(timeline))
    for batch in timeline.batches(quiet):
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


def _introduced(text: str, waiting: dict[str, list[str]]) -> str:
    """Put each waiting comment before the first line that has its word."""
    if not waiting or waiting.keys().isdisjoint(text.split()):
        return text
    return "".join("".join(comment + "\n" for word in line.split()
                           for comment in waiting.pop(word, ())) + line + "\n"
                   for line in text.split("\n")[:-1])


def write_text(timeline: Timeline, quiet: bool) -> Iterator[str]:
    """People read this through head and tail, so it has no long run of comments at either end."""
    form, per_us = "%9.3f us (+%8.3f us) [C%02d] %s\n", timeline.hz / 1e6
    ghz = "%d.%09d000000" % divmod(timeline.hz, 10**9)
    traces = [source.trace for source in timeline.sources]
    opening = _lacks(timeline)
    if any(in_words(trace) for trace in traces):
        opening.insert(0, _line("events", merged_counts(traces, selected=True)))
    waiting = defaultdict(list)
    for line, word in _tasks_and_costs(timeline).items():
        waiting[word].append(line)
    for index, (first, batch, before) in enumerate(_with_previous(timeline.batches(quiet))):
        if not index:
            yield form % (0, 0, 0, f"First event has timestamp {first} (cpu_ghz {ghz})")
            yield from (line + "\n" for line in opening)
        yield _introduced("".join([form % ((time - first) / per_us, (time - previous) / per_us,
                                           cpu if cpu > 0 else 0, text)
                                   for (time, cpu, text), previous in zip(batch, before)]), waiting)
    # A task without events matters to no report, but a probe's hits may all have been rejected.
    yield from (line + "\n" for lines in waiting.values() for line in lines
                if line.startswith("# cost:") and timeline.selected_any)


# An apostrophe keeps a spreadsheet from running a cell.  One is put before an apostrophe too, so
# that a reader can always take the first one off.
_FORMULA = re.compile(r"\s*[-+=@]|['\t]")


def _cell(text: str) -> str:
    return '"%s%s"' % ("'" if _FORMULA.match(text) else "", text.replace('"', '""'))


def write_csv(timeline: Timeline, quiet: bool) -> Iterator[str]:
    def source(text: str) -> str:
        tool, host, _ = split_label(text)
        return (tool or "timetrace") + (host and "@" + host)

    hz, per_us = timeline.hz, timeline.hz / 1e6
    yield "time_us,delta_us,ticks,hz,cpu,source,message,trace_comments\n"
    comments = _header(timeline) + _trailer(timeline)
    for first, batch, before in _with_previous(timeline.batches(quiet)):
        # Every row is an event, so the first rows share the comments, in a column of their own.
        share = max(-(-len(comments) // len(batch)), 1)
        cells = [_cell(json.dumps(comments[n:n + share])) for n in range(0, len(comments), share)]
        comments = []
        yield "".join(["%.3f,%.3f,%d,%d,%s,%s,%s,%s\n" % (
            (time - first) / per_us, (time - previous) / per_us, time, hz,
            "" if cpu == NO_CPU else cpu, _cell(source(text)), _cell(text), cell)
            for (time, cpu, text), previous, cell in zip(batch, before, chain(cells, repeat("")))])


def write_json(timeline: Timeline, quiet: bool) -> Iterator[str | Bytes]:
    """This alone works on columns, and so needs numpy."""
    from . import perfetto
    from .events import Events
    events = Events(timeline, for_export=True)
    yield '{"displayTimeUnit": "ns", "otherData": %s, "traceEvents": [' % json.dumps(
        {"timetrace_header": _header(timeline) + _trailer(timeline)})
    yield from perfetto.items(events, quiet) if events.size else ()
    yield "\n]}\n"


WRITERS: dict[str, Callable[[Timeline, bool], Iterator[str | Bytes]]] = {
    "text": write_text, "raw": write_raw, "json": write_json, "csv": write_csv}
# Text rounds the times, and lacks the clock lines.
LOSSLESS = "raw", "json", "csv"
