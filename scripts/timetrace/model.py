# SPDX-License-Identifier: GPL-2.0
"""Events, and the traces that hold them."""
from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from .costs import Cost

NS = 10**9
NO_CPU = -1
BATCH = 1024

# Time, CPU, message.  Times are integers from the reader to the writer, because a float cannot
# tell neighbouring ticks apart at 2^56.  Plain tuples, handled a batch at a time, keep the
# interpreter's work for each event small.
Event = tuple[int, int, str]
Batch = list[Event]

# One "# clock:" line: the counter ("ticks") and the kernel's clocks (in ns) at one moment.
Reading = dict[str, int]

# An event's source stands in its message, as [perf], [perf:FILE], [@HOST] or [perf@HOST], so that
# it survives every output format and can be read back.
_LABEL = re.compile(r"\[(?=[^]])((?:perf|ftrace)(?::[^]@ ]+)?)?(?:@([^] ]+))?\] ")


class TraceError(Exception):
    """Something that the user can put right.  The text names the cause."""


class Lost(NamedTuple):
    """Events that a stream lacks, between a time and that CPU's next event."""

    cpu: int
    events: int
    ticks: int


@dataclass(eq=False)
class Trace:
    """The events of one input that share a clock, and what a first pass over them has found."""

    path: str
    tool: str = ""                  # "perf", "ftrace", or "" for timetrace itself
    read: Callable[[], Iterator[Batch]] = lambda: iter(())      # may be called many times
    # The same events as chunks of "TICKS [CNN] MESSAGE" lines, if the input has them in that form.
    read_lines: Callable[[], Iterator[str]] | None = None
    clock: str = "ticks"            # the key of a Reading that the times are in
    clock_assumed: bool = False
    relative: bool = False          # the times count from the trace's start, not the clock's zero
    hz: int = 0                     # of the counter; 0 if the input does not say
    info: dict[str, str] = field(default_factory=dict)          # the "# timetrace:" line
    counts: dict[str, int] = field(default_factory=dict)        # the "# events:" line
    marks: set[str] = field(default_factory=set)                # see losses.py
    incomplete: list[str] = field(default_factory=list)         # the "# incomplete:" lines
    lost: list[Lost] = field(default_factory=list)              # the "# lost:" lines
    costs: list[Cost] = field(default_factory=list)             # the "# cost:" lines
    tasks: list[str] = field(default_factory=list)              # the fields of each "# task:" line
    readings: list[Reading] = field(default_factory=list)
    boot: int = 0                   # in a log, how many boots came before
    size: int = 0
    first: int = 0
    last: int = 0
    ordered: bool = True

    @property
    def host(self) -> str:
        return self.info.get("host", "")

    def measure(self, times: list[int]) -> None:
        """Update size, first, last and ordered with the times of the next events."""
        if not times:
            return
        in_order = sorted(times)
        if not self.size:
            self.first = self.last = in_order[0]
        self.ordered = self.ordered and times[0] >= self.last and times == in_order
        self.first, self.last = min(self.first, in_order[0]), max(self.last, in_order[-1])
        self.size += len(times)

    def overlaps(self, other: Trace) -> bool:
        return max(self.first, other.first) < min(self.last, other.last)

    def survey(self, events: Iterable[Event]) -> None:
        """Measure events without keeping them."""
        for batch in batched(events):
            self.measure([event[0] for event in batch])

    def hold(self, events: Batch) -> None:
        """Make this a trace of events that are already in memory."""
        self.survey(events)
        self.read = lambda: batched(events)


def batched(events: Iterable[Event]) -> Iterator[Batch]:
    remaining = iter(events)
    while batch := list(islice(remaining, BATCH)):
        yield batch


def divide(numerator: int, denominator: int) -> int:
    """The nearest integer to a quotient."""
    return (2 * numerator + denominator) // (2 * denominator)


def split_label(message: str) -> tuple[str, str, str]:
    """A message's tool and host, each "" if it has none, and the rest."""
    label = _LABEL.match(message)
    if not label:
        return "", "", message
    return label[1] or "", label[2] or "", message[label.end():]
