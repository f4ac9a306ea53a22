# SPDX-License-Identifier: GPL-2.0
"""Times in microseconds, as ttmerge and Homa's ttprint.py write them."""
from __future__ import annotations

import re
from collections.abc import Iterator
from fractions import Fraction

from ..model import NS, Event, Trace, TraceError, batched, divide
from ..textfile import Skipped, TextFile

_TIME = r"(-?\d{1,20}\.\d{3})\s+us"
SIGNATURE = re.compile(rf"\s*{_TIME}\s+\(\+?\s*{_TIME}\)\s+\[C(\d{{1,9}})\](?:\s(.*))?$")
_ORIGIN = re.compile(r"First event has timestamp (-?\d{1,20}) \(cpu_ghz (\d{1,3}\.\d{1,30})\)\s*$")


def _parse(file: TextFile, trace: Trace, skipped: Skipped, quiet: bool) -> Iterator[Event]:
    # Without the first line, as after grep, the counter is unknown and a tick is a nanosecond.
    hz, origin_ticks, origin_ns, started = NS, 0, 0, False
    for number, line in file.lines(quiet):
        match = SIGNATURE.match(line)
        if not match:
            skipped.add(number, line)
            continue
        ns, text = int(match[1].replace(".", "")), match[4] or ""
        if origin := _ORIGIN.match(text):
            rate = round(Fraction(origin[2]) * NS)
            if not rate or (started and rate != hz):
                raise TraceError(f"{file.name}: line {number}: cpu_ghz {origin[2]} is zero, or not "
                                 "that of the lines above; give each trace as a file of its own")
            trace.hz = hz = rate
            origin_ticks, origin_ns = int(origin[1]), ns
        else:
            yield origin_ticks + divide((ns - origin_ns) * hz, NS), int(match[3]), text
        started = True


def read(file: TextFile) -> list[Trace]:
    trace = Trace(file.name, hz=NS)
    with Skipped(file) as skipped:
        for batch in batched(_parse(file, trace, skipped, quiet=False)):
            trace.measure([event[0] for event in batch])
    trace.read = lambda: batched(_parse(file, trace, Skipped(file), quiet=True))
    return [trace]
