# SPDX-License-Identifier: GPL-2.0
"""Trace format version 1, and Homa's /proc/timetrace, which is the same without "#" lines."""
from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache, partial

from .. import costs, losses
from ..clocks import same_boot
from ..console import note, plural
from ..model import (NO_CPU, Batch, Event, Gap, Recording, Trace, TraceError, between,
                     labels_of)
from ..textfile import TextFile, numbered

# A trace of "tt record --stream", which "tt print" turns into this format.
BINARY_MAGIC = b"\x89ttrace\n"
GETTING_TT = 'build it with "make -C tools" in timetrace\'s source and put it on the PATH'

OPENING = re.compile(r"\s*(?:cpu_khz:\s*\d+\s*$|# timetrace: version=)")
SIGNATURE = re.compile(r"\s*-?\d+\s+\[C\d+\]")

# A chunk of nothing but well-formed events is parsed in one call; any other, line by line.
_TIMES = re.compile(r"\n(-?[0-9]{1,20}) \[C[0-9]{1,9}\] ")
_PREFIXES = re.compile(r"\n(-?[0-9]{1,20}) \[C([0-9]{1,9})\] ")
_cpu_number: Callable[[str], int] = lru_cache(maxsize=None)(int)
_EVENT = re.compile(r"\s*(-?\d{1,20})\s+\[C(\d{1,9})\](?:\s(.*))?$")
RATE = re.compile(r"\W*cpu_khz:\s*(\d{1,12})\s*(?:$|, start:)")
_HEADER = re.compile(r"\s*#\s*(timetrace|clock|events|incomplete|lost|gap|recording|thinned|nocpu|"
                     r"cost|task|overhead):(.*)")
_SOME_CPUS = re.compile(r"\s*only some CPUs were recorded: ")
_CPU_RANGE = re.compile(r"(\d{1,5})(?:-(\d{1,5}))?")
_INTEGER = re.compile(r"-?\d{1,20}")
_CLOCKS = ("ticks", "mono_raw", "mono", "real", "sched_clock", "local_clock")
_NUMBERS = (*_CLOCKS, "shown", *losses.LOSSES, losses.OUTSIDE, "hz", "until", "began", "since")


def parse_event(line: str) -> Event | None:
    match = _EVENT.match(line)
    return (int(match[1]), int(match[2]), match[3] or "") if match else None


def _limit_cpus(trace: Trace, cpus: set[int] | None) -> None:
    if cpus is not None:
        trace.cpus = cpus if trace.cpus is None else trace.cpus & cpus


def parse_header(trace: Trace, line: str, events_before: int = 0) -> bool:
    """Take in a line that is no event.  False if it is no header line either, or a damaged one."""
    if rate := RATE.match(line):
        trace.hz = trace.hz or int(rate[1]) * 1000
        return True
    if line.strip() == "# every CPU is complete from here" and events_before:
        trace.incomplete.append("every CPU is complete only after the first "
                                + plural(events_before, "event"))
    header = _HEADER.match(line)
    if not header:
        return line.lstrip().startswith("#")
    if header[1] == "incomplete":
        trace.incomplete.append(header[2].strip())
        if _SOME_CPUS.match(header[2]):
            _limit_cpus(trace, {cpu for first, last in _CPU_RANGE.findall(header[2])
                                for cpu in range(int(first), int(last or first) + 1)})
        return True
    if header[1] == "task":
        trace.tasks.append(header[2].strip())
        return True
    fields = dict(word.split("=", 1) for word in header[2].split() if "=" in word)
    if header[1] == "overhead":
        trace.overhead = fields
        return True
    if header[1] == "cost":
        if cost := costs.parse(fields):
            trace.costs.append(cost)
        return bool(cost)
    numbers = {key: int(value) for key, value in fields.items() if _INTEGER.fullmatch(value)}
    if any(key in fields and key not in numbers for key in _NUMBERS):
        return False
    if header[1] == "timetrace":
        if fields.get("version", "1") != "1":
            raise TraceError(f"{trace.path}: trace format version {fields['version']} is not "
                             "known to this program, which reads version 1")
        trace.info.update(fields)
        trace.hz = max(numbers.get("hz", 0), 0) or trace.hz
    elif header[1] == "events":
        trace.counts.update({key: trace.counts.get(key, 0) + numbers[key] for key in numbers})
    elif header[1] == "nocpu" and "label" in fields:
        trace.without_cpu.add(fields["label"])
    elif header[1] == "thinned":
        trace.thinned = True
    elif header[1] == "lost" and numbers.keys() >= {"cpu", "events"}:
        trace.gaps.append(Gap(numbers.get("ticks", trace.last), numbers.get("until"),
                              numbers["cpu"], numbers["events"]))
    elif header[1] == "gap" and numbers.keys() >= {"ticks", "until"}:
        trace.gaps.append(Gap(numbers["ticks"], numbers["until"]))
    elif header[1] == "recording" and "began" in numbers:
        trace.recordings.append(Recording(numbers["began"], numbers.get("since"),
                                          fields.get("label")))
    elif header[1] == "recording" and "name" in fields:
        pass
    elif header[1] == "clock" and "ticks" in numbers:
        # Without the module, tt cannot read these two, and writes 0.
        if numbers.get("sched_clock") == numbers.get("local_clock") == 0:
            del numbers["sched_clock"], numbers["local_clock"]
        trace.readings.append(numbers)
    else:
        return False
    return True


def restore_no_cpu(trace: Trace) -> None:
    """Text has [C00] for an event without a CPU, and a "# nocpu:" line that says so."""
    if trace.without_cpu:
        read, trace.read_lines = trace.read, None
        trace.read = lambda: ([
            (time, NO_CPU if not cpu and labels_of(text) in trace.without_cpu else cpu, text)
            for time, cpu, text in batch] for batch in read())


def _lines(file: TextFile, regular: set[int], start: int, end: int) -> Iterator[str]:
    """The events from line `start` up to line `end`.  The `regular` chunks need no second look."""
    for numbers, chunk in file.again().chunks():
        if numbers.start >= end:
            return
        if numbers.stop <= start:
            continue
        if numbers.start in regular and start <= numbers.start and numbers.stop <= end:
            yield chunk
        elif events := [event for n, line in numbered(numbers, chunk)
                        if start <= n < end and (event := parse_event(line))]:
            yield "".join(["%d [C%d] %s\n" % event for event in events])


def _events(lines: Callable[[], Iterator[str]]) -> Iterator[Batch]:
    for chunk in lines():
        fields = _PREFIXES.split("\n" + chunk[:-1])[1:]
        yield list(zip(map(int, fields[::3]), map(_cpu_number, fields[1::3]), fields[2::3]))


def _sections(file: TextFile, regular: set[int]) -> Iterator[tuple[Trace, int]]:
    """Each of the traces that were appended to a file, with the line before which it ends.

    `regular` gets the first line number of each chunk that has nothing but well-formed events.
    """
    trace, end = Trace(file.name), 1
    for numbers, chunk in file.chunks():
        times, end = _TIMES.findall("\n" + chunk), numbers.stop
        if len(times) == len(numbers):
            regular.add(numbers.start)
            trace.measure(list(map(int, times)))
            trace.marks |= losses.marks_in_lines(chunk)
            continue
        for n, line in numbered(numbers, chunk):
            if RATE.match(line) and trace.hz and (trace.size or trace.counts):
                yield trace, n
                trace = Trace(file.name)
            if event := parse_event(line):
                trace.measure([event[0]])
                trace.marks |= losses.marks_in_lines(line)
            elif not parse_header(trace, line, trace.size):
                file.skip(n, line)
    yield trace, end


def _append(trace: Trace, more: Trace) -> None:
    if trace.overlaps(more):
        note("the traces in it overlap: an event in two of them will appear twice; --dump N "
             "reads one of them", about=trace.path)
    # What a trace says of its own start must not reach back into those before it.
    trace.gaps += [gap._replace(ticks=gap.ticks or more.first - 1) for gap in more.gaps]
    trace.recordings += [each._replace(since=more.first) if each.since is None else each
                         for each in more.recordings]
    size = trace.size + more.size
    if more.size:
        trace.measure([more.first, more.last])
    trace.size, trace.ordered = size, trace.ordered and more.ordered
    trace.hz = trace.hz or more.hz
    trace.info = more.info | trace.info
    for name in "readings", "incomplete", "flaws", "costs", "tasks":
        getattr(trace, name).extend(getattr(more, name))
    trace.marks |= more.marks
    trace.without_cpu |= more.without_cpu
    trace.thinned |= more.thinned
    _limit_cpus(trace, more.cpus)
    counts = Counter(trace.counts)
    counts.update(more.counts)
    trace.counts = dict(counts)


def pick(file: TextFile, only: int, count: int, noun: str) -> int:
    if not 0 < abs(only) <= count:
        raise TraceError(f"{file.name}: --dump {only}: it has {plural(count, noun)}")
    return (only - (only > 0)) % count


def read(file: TextFile, only: int | None = None) -> list[Trace]:
    """`only` picks one of the traces in the file, counting from 1, or back from -1."""
    traces: list[Trace] = []
    spans: list[list[tuple[int, int]]] = []
    start = previous_end = 1
    regular: set[int] = set()
    sections = list(_sections(file, regular))
    if only is not None:
        index = pick(file, only, len(sections), "trace")
        previous_end = sections[index - 1][1] if index else 1
        sections = [sections[index]]
    for section, end in sections:
        losses.check_size(section)
        losses.classify_drops(section)
        span = [(section.first, section.last)] * bool(section.size)
        if traces and same_boot(traces[-1], section):
            _append(traces[-1], section)
            spans[-1] += span
        else:
            traces.append(section)
            spans.append(span)
            start = previous_end
        lines = partial(_lines, file, regular, start, end)
        traces[-1].read, traces[-1].read_lines = partial(_events, lines), lines
        previous_end = end
    for trace, saves in zip(traces, spans):
        trace.gaps += between(saves)
        restore_no_cpu(trace)
        losses.report(trace, file.name)
    return traces
