# SPDX-License-Identifier: GPL-2.0
"""What the readers of perf's and ftrace's text have in common."""
from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field

from ..fields import Context
from ..losses import flaw
from ..model import NO_CPU, Event, Trace

# A task, a CPU or a time stamp, as they stand in the first columns of an event's line.
_COLUMN = re.compile(r"\S-\d+\s+(?:[\[(]|\d+[A-Za-z.][\w.]{3})|\s\[\d{3,}\]|\s\d+\.\S{3,12}:(?!\S)")
_COLUMNS_WIDTH = 100
# By Context, what follows the CPU in the lines that a reader gives to lines.py.
CONTEXT_LETTERS = "T", "S", "H", "N", ""


@dataclass
class Sample:
    """An event that may go on in the next lines, with more of its message or with a call chain."""

    time: int
    cpu: int
    lines: list[str]
    frames: list[str] = field(default_factory=list)
    context: Context = Context.UNKNOWN

    def event(self) -> Event:
        stack = " stack=" + " <- ".join(self.frames) if self.frames else ""
        return self.time, self.cpu, "\\x0a".join(self.lines) + stack


def resembles_event(line: str) -> bool:
    """Whether a line that could not be parsed is a damaged event, and so continues no other."""
    return bool(_COLUMN.search(line, 0, _COLUMNS_WIDTH))


def parse_time(stamp: str) -> int:
    """Seconds become ns.  A whole number is already in its clock's unit."""
    whole, point, fraction = stamp.partition(".")
    return int(whole + fraction.ljust(9, "0")) if point else int(whole)


def message(comm: str | None, pid: str | None, text: str) -> str:
    """The task goes first, as pid=N, which is how a probe hit gives it too."""
    return " ".join(filter(None, (comm and comm.strip(), pid and f"pid={pid}", text.strip())))


def use_clock(trace: Trace, name: str) -> None:
    """Record the clock that a tool names."""
    # A "# clock:" line has no boot clock, but that equals mono until a machine is suspended.
    trace.clock_assumed = name == "boot"
    trace.clock = "mono" if trace.clock_assumed else name


class Losses:
    """A tool's notices of lost events."""

    def __init__(self) -> None:
        self._lost: Counter[int] = Counter()
        self._uncounted: set[int] = set()

    def add(self, cpu: int, count: str | None) -> None:
        self._lost[cpu] += int(count or 0)
        if not count:
            self._uncounted.add(cpu)

    def report(self, traces: list[Trace], name: str) -> None:
        parts = [(f"{count or 'some'}{' or more' if count and cpu in self._uncounted else ''}"
                  + ("" if cpu == NO_CPU else f" on CPU {cpu}"))
                 for cpu, count in sorted(self._lost.items())]
        if parts:
            flaw(traces[:1], f"events were lost: {', '.join(parts)}", name)
