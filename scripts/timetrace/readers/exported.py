# SPDX-License-Identifier: GPL-2.0
"""ttmerge's own CSV and JSON.  Both carry the ticks, so reading them back loses nothing."""
from __future__ import annotations

import csv
import json
import re
from collections.abc import Iterator

from .. import losses
from ..console import printable
from ..model import NO_CPU, Event, Gap, Trace, TraceError, batched
from ..textfile import MAX_LINE, TextFile
from .native import parse_header

# People reorder columns, and programs reorder keys.
CSV_OPENING = re.compile(r'(?=.*\bticks\b)(?=.*\bhz\b)[\s"]*\w+[ "]*([,;\t])[\w\s",;]*$', re.I)
JSON_OPENING = re.compile(r'\s*(?:\{.*?)?"(?:traceEvents|timetrace_header)"\s*:')
_NEEDED = {"ticks", "hz", "cpu", "message"}


def _integer(value: object) -> int:
    """Beyond 15 digits, a number that has been through a float has lost some, and is refused."""
    match = re.fullmatch(r"\s*(?:(-?\d{1,20})|(-?\d{1,15})\.0+)\s*", str(value))
    if not match:
        raise ValueError(f"{str(value)[:40]!r} is not a whole number of up to 20 digits")
    return int(match[1] or match[2])


def _line(text: str) -> str:
    return printable(text, keep="\t")


def _take_comments(trace: Trace, lines: list[str]) -> None:
    for line in lines:
        if not parse_header(trace, _line(line)):
            raise ValueError(f"the line {line[:100]!r} is damaged")


def read_json(file: TextFile) -> list[Trace]:
    trace = Trace(file.name)
    try:
        document = json.loads(file.whole())
        _take_comments(trace, document["otherData"]["timetrace_header"])
        events = [(_integer(item["args"]["ticks"]), _integer(item["args"].get("cpu", NO_CPU)),
                   _line(item["name"]))
                  for item in document["traceEvents"] if item["ph"] == "i"]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise TraceError(f"{file.name}: JSON that is cut off, or not as ttmerge wrote it: "
                         f"{error}") from error
    trace.hold(events)
    return losses.settle(trace)


def _rows(file: TextFile, trace: Trace) -> Iterator[Event]:
    columns: list[str] = []
    delimiter, latest, appended = ",", None, False
    for number, line in file.lines():
        if header := CSV_OPENING.match(line):
            delimiter = header[1]
        # An event is one line, so a stray quote must not swallow the lines after it.
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        row = dict(zip(columns, cells))
        if not header and (comments := row.get("trace_comments", "").strip()):
            try:
                _take_comments(trace, json.loads(comments))
            except (ValueError, TypeError, RecursionError) as error:
                raise TraceError(f"{file.name}: line {number}: trace_comments is not as "
                                 f"ttmerge wrote it: {error}") from error
        if header:
            appended = True
            columns = [cell.strip().lower() for cell in cells]
            if missing := _NEEDED.difference(columns):
                raise TraceError(f"{file.name}: line {number}: the CSV has no column "
                                 + " or ".join(sorted(missing)))
        elif row.keys() >= _NEEDED and row["ticks"]:
            try:
                trace.hz = abs(_integer(row["hz"]))
                time, cpu = _integer(row["ticks"]), _integer(row["cpu"] or NO_CPU)
            except ValueError as error:
                raise TraceError(f"{file.name}: line {number}: ticks, hz and cpu must be whole "
                                 f"numbers; did a spreadsheet reformat them? ({error})") from error
            if appended and latest is not None and latest < time:
                trace.gaps.append(Gap(latest, time))
            latest, appended = time, False
            yield time, cpu, row["message"].removeprefix("'")
        elif any(cells):
            file.skip(number, line)


def read_csv(file: TextFile) -> list[Trace]:
    csv.field_size_limit(2 * MAX_LINE)
    trace = Trace(file.name)
    trace.survey(_rows(file, trace))
    trace.read = lambda: batched(_rows(file.again(), Trace(file.name)))
    return losses.settle(trace)
