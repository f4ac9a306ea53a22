# SPDX-License-Identifier: GPL-2.0
"""What the readers of perf's and ftrace's text have in common."""
from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from ..console import note
from ..model import NO_CPU, Event, Trace


@dataclass
class Sample:
    """An event that is still collecting the lines of its call chain."""

    stamp: str
    cpu: int
    text: str
    frames: list[str] = field(default_factory=list)

    def event(self) -> Event:
        whole, point, fraction = self.stamp.partition(".")
        time = int(whole + fraction.ljust(9, "0")) if point else int(whole)
        stack = " stack=" + " <- ".join(self.frames) if self.frames else ""
        return time, self.cpu, self.text + stack


def message(comm: str | None, pid: str | None, text: str) -> str:
    """The task goes first, as pid=N, which is how a probe hit gives it too."""
    return " ".join(filter(None, (comm, pid and f"pid={pid}", text.strip())))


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

    def report(self, name: str) -> None:
        parts = [(f"{count or 'some'}{' or more' if count and cpu in self._uncounted else ''}"
                  + ("" if cpu == NO_CPU else f" on CPU {cpu}"))
                 for cpu, count in sorted(self._lost.items())]
        if parts:
            note(f"{name}: events were lost: {', '.join(parts)}")
