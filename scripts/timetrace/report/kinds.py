# SPDX-License-Identifier: GPL-2.0
"""Kinds of message, and the durations that each kind yields."""
from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from ..hits import parse_return
from ..model import NS, Event, split_label

# A string, or a number that is not part of a name.  A unit may follow a decimal one.
_VALUE = re.compile(r'(?<!\\)"[^"\\]*(?:\\.[^"\\]*)*"|\(fault\)|'
                    r"(?<![\w.])-?(?:0x[0-9a-fA-F]+\b|[0-9a-f]{8,}\b|"
                    r"(?=[a-f]*\d)[0-9a-f]+\b(?:\.\d+)*|\d+(?:\.\d+)*(?=[a-zA-Z]{1,3}\b))")
_TOOL_EVENT = re.compile(r"pid=-?\d+ +(?:\d+ +)?(\S+)")
_DIFF = re.compile(r"(.*\bDiff) = (0x[0-9a-fA-F]{1,16}|\d{1,20})\s*$")
_MECHANISM = re.compile(r"timediff: mechanism=(\w+)")
HOLE = "timetrace resumed"
PROBED, BASELINE = "Time Diff", "No probe Diff"

Series = dict[str, list[float]]


def _series() -> Series:
    return defaultdict(list)


def kind_of(message: str) -> str:
    """A message without the parts that vary: roughly, its format."""
    tool, _, text = split_label(message)
    label = message[:len(message) - len(text)]
    if tool and (event := _TOOL_EVENT.search(text)):
        return label + event[1].rstrip(":")
    return label + _VALUE.sub("#", text.partition(" stack=")[0])


@dataclass
class Measures:
    """Durations in ns, and counts, by kind, in order of first appearance."""

    counts: dict[str, int] = field(default_factory=lambda: defaultdict(int))
    gaps: Series = field(default_factory=_series)
    # What events say that they timed: "Time Diff = TICKS", and a return probe's dur=.
    timed: Series = field(default_factory=_series)
    timed_kinds: set[str] = field(default_factory=set)
    # The Time Diff experiment's share of `timed`, by the mechanism that ran.
    runs: dict[str, Series] = field(default_factory=lambda: defaultdict(_series))


def measure(events: Iterable[Event], hz: int, per_cpu: bool) -> Measures:
    found = Measures()
    previous: dict[object, int] = {}
    # A run is its baseline, then the event that names its mechanism, then its probed passes.
    baseline: list[float] = []
    mechanism = ""
    for event in events:
        time, cpu, message = event
        kind = kind_of(message)
        found.counts[kind] += 1
        lane = (split_label(message)[1], cpu) if per_cpu else None
        if lane in previous:
            found.gaps[kind].append((time - previous[lane]) * NS / hz)
        previous[lane] = time
        if call := parse_return(event, hz):
            found.timed[message.partition(" pid=")[0] + "()"].append(call.ns)
            found.timed_kinds.add(kind)
        elif " = " in message and (diff := _DIFF.match(message)):
            ns = int(diff[2], 16 if "x" in diff[2] else 10) * NS / hz
            found.timed[diff[1]].append(ns)
            found.timed_kinds.add(kind)
            if diff[1] == BASELINE:
                baseline.append(ns)
                mechanism = ""
            elif diff[1] == PROBED and mechanism:
                found.runs[mechanism][PROBED].append(ns)
        elif named := _MECHANISM.match(message):
            mechanism = named[1]
            found.runs[mechanism][BASELINE] += baseline
            baseline = []
    return found
