# SPDX-License-Identifier: GPL-2.0
"""Events, and the traces that hold them."""
from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from .costs import Cost

if TYPE_CHECKING:
    from .blocks import Block

NS = 10**9
NO_CPU = -1
PROGRAM_CPU = 9999      # of a program's own events, as in common/binary.h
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
_LABELS = re.compile(f"(?:{_LABEL.pattern})*")
_MARKS = "timetrace frozen", "timetrace resumed"


class TraceError(Exception):
    """Something that the user can put right.  The text names the cause."""


class Gap(NamedTuple):
    """A time that lacks events: those that one CPU has lost, or else all."""

    ticks: int                  # 0 for the start of the trace
    until: int | None           # None for the CPU's next event
    cpu: int | None = None
    events: int = 0             # how many the CPU has lost, if that is known

    @property
    def end(self) -> int:
        """Of a timeline's gap, which is never open."""
        assert self.until is not None
        return self.until

    def line(self) -> str:
        what = "gap:" if self.cpu is None else f"lost: cpu={self.cpu} events={self.events}"
        return f"# {what} ticks={self.ticks} until={self.end}"


class Recording(NamedTuple):
    """When a recording began.  The events before it are an earlier run's.

    In a merge, that holds only for those that came with it: since a time, and under a label.
    """

    began: int
    since: int | None = None
    label: str | None = None

    def line(self) -> str:
        return "# recording: " + " ".join(f"{key}={value}" for key, value in self._asdict().items()
                                          if value is not None)


@dataclass(eq=False)
class Trace:
    """The events of one input that share a clock, and what a first pass over them has found."""

    path: str
    tool: str = ""                  # "perf", "ftrace", or "" for timetrace itself
    read: Callable[[], Iterator[Batch]] = lambda: iter(())      # may be called many times
    # The same events as chunks of "TICKS [CNN] MESSAGE" lines, if the input has them in that form.
    read_lines: Callable[[], Iterator[str]] | None = None
    # A binary trace has these: the same events with wrong numbers in their messages, which is
    # quicker; and a way to load each block of its columns, given a label for the messages.
    skim: Callable[[], Iterator[Batch]] | None = None
    blocks: list[Callable[[str], Block]] | None = None
    clock: str = "ticks"            # the key of a Reading that the times are in
    clock_assumed: bool = False
    relative: bool = False          # the times count from the trace's start, not the clock's zero
    hz: int = 0                     # of the counter; 0 if the input does not say
    info: dict[str, str] = field(default_factory=dict)          # the "# timetrace:" line
    overhead: dict[str, str] = field(default_factory=dict)      # the "# overhead:" line
    counts: dict[str, int] = field(default_factory=dict)        # the "# events:" line
    marks: set[str] = field(default_factory=set)                # see losses.py
    incomplete: list[str] = field(default_factory=list)         # the "# incomplete:" lines
    flaws: list[str] = field(default_factory=list)              # see losses.flaw()
    gaps: list[Gap] = field(default_factory=list)               # "# lost:" and "# gap:"
    recordings: list[Recording] = field(default_factory=list)   # the "# recording:" lines
    without_cpu: set[str] = field(default_factory=set)          # the labels of events that lack one
    thinned: bool = False           # "# thinned:": events were selected by message or by CPU
    cpus: set[int] | None = None    # those that were recorded, if not all were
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
            self.without_cpu.update([labels_of(text) for _, cpu, text in batch if cpu == NO_CPU])
            self.marks.update(filter(None, [mark_of(event[2]) for event in batch]))

    def hold(self, events: Batch) -> None:
        """Make this a trace of events that are already in memory."""
        self.survey(events)
        self.read = lambda: batched(events)


def batched(events: Iterable[Event]) -> Iterator[Batch]:
    remaining = iter(events)
    while batch := list(islice(remaining, BATCH)):
        yield batch


def between(spans: Iterable[tuple[int, int]]) -> Iterator[Gap]:
    """The times that lie between spans, and in none of them."""
    covered: int | None = None
    for first, last in sorted(spans):
        if covered is not None and covered < first:
            yield Gap(covered, first)
        covered = last if covered is None else max(covered, last)


def mark_of(message: str) -> str:
    """For the module's own two events, "frozen" or "resumed"."""
    if message.endswith(_MARKS) and message.rpartition("] ")[2] in _MARKS:
        return message.rpartition(" ")[2]
    return ""


def labels_of(message: str) -> str:
    """All of a message's labels, as one word.  It has several if a merge was merged again."""
    labels = _LABELS.match(message)
    return labels[0].replace(" ", "") if labels else ""


def divide(numerator: int, denominator: int) -> int:
    """The nearest integer to a quotient."""
    return (2 * numerator + denominator) // (2 * denominator)


def split_label(message: str) -> tuple[str, str, str]:
    """A message's tool and host, each "" if it has none, and the rest."""
    label = _LABEL.match(message)
    if not label:
        return "", "", message
    return label[1] or "", label[2] or "", message[label.end():]
