# SPDX-License-Identifier: GPL-2.0
"""Times in microseconds, as ttmerge and Homa's ttprint.py write them."""
from __future__ import annotations

import re
from collections.abc import Iterator
from fractions import Fraction

from .. import losses
from ..model import NS, Batch, Event, Gap, Trace, TraceError, batched, divide
from ..textfile import TextFile
from .native import parse_header, restore_no_cpu

_TIME = r"(-?\d{1,20}\.\d{3})\s+us"
SIGNATURE = re.compile(rf"\s*{_TIME}\s+\(\+?\s*{_TIME}\)\s+\[C(\d{{1,9}})\](?:\s(.*))?$")
_ORIGIN = re.compile(r"First event has timestamp (-?\d{1,20}) \(cpu_ghz (\d{1,3}\.\d{1,30})\)\s*$")
_MAX_PENDING = 4096


class _Recovery:
    """Turns rounded times back into ticks, counted from the first event.

    Above 1 GHz, several counts of ticks print as the same time.  Each line also gives the time
    since the line before, which rules some of those counts out.  Choosing among the rest makes
    ttmerge print the same text again.  The ticks that a comment names are preferred, so that no
    event strays into a gap or out of its recording.
    """

    def __init__(self, hz: int, first_ticks: int = 0, first_ns: int = 0) -> None:
        self.hz, self._first_ticks, self._first_ns = hz, first_ticks, first_ns
        self.exact: set[int] = set()
        self._previous = 0, 0
        # For each event still in doubt: the least and most of its ticks, and of its difference.
        self._pending: list[tuple[int, int, int, int, int, str]] = []

    def _printing_as(self, ns: int) -> tuple[int, int]:
        nearest = divide(ns * self.hz, NS)
        low = min(-((1 - 2 * ns) * self.hz // (2 * NS)), nearest)
        return max(low, 0) if ns >= 0 else low, max((2 * ns + 1) * self.hz // (2 * NS), nearest)

    def add(self, ns: int, delta_ns: int, cpu: int, text: str) -> Batch:
        """Take a line, and return the events that are settled by it."""
        low, high = self._printing_as(ns - self._first_ns)
        least, most = self._printing_as(delta_ns)
        narrowed = max(low, self._previous[0] + least), min(high, self._previous[1] + most)
        if ns == self._first_ns and self._previous == (0, 0) and not delta_ns:
            low = high = 0
        elif narrowed[0] <= narrowed[1]:        # not so where lines have been taken out
            low, high = narrowed
        if self.exact and (known := self.exact.intersection(
                range(self._first_ticks + low, self._first_ticks + high + 1))):
            low = high = max(known) - self._first_ticks
        self._previous = low, high
        self._pending.append((low, high, least, most, cpu, text))
        return self.settle() if low == high or len(self._pending) == _MAX_PENDING else []

    def settle(self) -> Batch:
        events, wanted = [], sum(self._previous) // 2
        self._previous = wanted, wanted
        while self._pending:
            low, high, least, most, cpu, text = self._pending.pop()
            ticks = min(max(wanted, low), high)
            events.append((self._first_ticks + ticks, cpu, text))
            wanted = ticks - (least + most) // 2
        return events[::-1]

    @property
    def latest(self) -> int:
        return self._first_ticks + self._previous[1]


def _parse(file: TextFile, trace: Trace) -> Iterator[Event]:
    # Without the first line, as after grep, the counter is unknown and a tick is a nanosecond.
    recovery, started, has_origin = _Recovery(NS), False, False
    for number, line in file.lines():
        match = SIGNATURE.match(line)
        if not match:
            if not parse_header(trace, line):
                file.skip(number, line)
            recovery.exact.update(time for each in (*trace.gaps[-1:], *trace.recordings[-1:])
                                  for time in each[:2] if isinstance(time, int))
            continue
        ns, text = int(match[1].replace(".", "")), match[4] or ""
        if origin := _ORIGIN.match(text):
            trace.hz, first = round(Fraction(origin[2]) * NS), int(origin[1])
            if not trace.hz or (started and trace.hz != recovery.hz):
                raise TraceError(f"{file.name}: line {number}: cpu_ghz {origin[2]} is zero, or not "
                                 "that of the lines above; give each trace as a file of its own")
            yield from recovery.settle()
            if has_origin and recovery.latest < first:
                trace.gaps.append(Gap(recovery.latest, first))
            recovery, has_origin = _Recovery(trace.hz, first, ns), True
        else:
            yield from recovery.add(ns, int(match[2].replace(".", "")), int(match[3]), text)
        started = True
    yield from recovery.settle()
    if not has_origin and (trace.gaps or trace.recordings):
        raise TraceError(f'{file.name}: the line "First event has timestamp" is missing, so the '
                         "trace's gaps cannot be placed; select events with ttmerge --grep")


def read(file: TextFile) -> list[Trace]:
    trace = Trace(file.name, hz=NS)
    trace.survey(_parse(file, trace))
    trace.read = lambda: batched(_parse(file.again(), Trace(file.name)))
    restore_no_cpu(trace)
    return losses.settle(trace) if trace.size else []
