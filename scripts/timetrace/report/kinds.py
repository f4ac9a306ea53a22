# SPDX-License-Identifier: GPL-2.0
"""Kinds of message, and the durations that each kind yields."""
from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from ..fields import STRING, Record
from ..model import NS
from .experiment import Experiment

# A string, or a number that is not part of a name.  A unit may follow a decimal one.
_VALUE = re.compile(rf"(?<!\\){STRING}|\(fault\)|"
                    r"(?<![\w.])-?(?:0x[0-9a-fA-F]+\b|[0-9a-f]{8,}\b|"
                    r"(?=[a-f]*\d)[0-9a-f]+\b(?:\.\d+)*|\d+(?:\.\d+)*(?=[a-zA-Z]{1,3}\b))")
_DIFF = re.compile(r"(.*\bDiff) = (0x[0-9a-fA-F]{1,16}|\d{1,20})\s*$")

Series = dict[str, list[float]]


def _series() -> Series:
    return defaultdict(list)


def kind_of(record: Record) -> str:
    """A message without the parts that vary: roughly, its format."""
    return record.label + (record.tool and record.name or _VALUE.sub("#", record.body))


@dataclass
class Measures:
    """Durations in ns, and counts, by kind, in order of first appearance."""

    experiment: Experiment
    counts: dict[str, int] = field(default_factory=lambda: defaultdict(int))
    gaps: Series = field(default_factory=_series)
    # What events say that they timed: "Time Diff = TICKS", and a return probe's dur=.
    timed: Series = field(default_factory=_series)
    timed_kinds: set[str] = field(default_factory=set)


def measure(records: Iterable[Record], hz: int, per_cpu: bool) -> Measures:
    found = Measures(Experiment(NS / hz))
    previous: dict[object, int] = {}
    for record in records:
        kind = kind_of(record)
        found.counts[kind] += 1
        lane = (record.host, record.cpu) if per_cpu else None
        if lane in previous:
            found.gaps[kind].append((record.time - previous[lane]) * NS / hz)
        previous[lane] = record.time
        if record.call:
            found.timed[f"{record.label}{record.call.name}()"].append(record.call.ns)
            found.timed_kinds.add(kind)
        elif " = " in record.message and (diff := _DIFF.match(record.message)):
            ticks = int(diff[2], 16 if "x" in diff[2] else 10)
            found.timed[diff[1]].append(ticks * NS / hz)
            found.timed_kinds.add(kind)
            found.experiment.add_pass(diff[1], record.time, ticks)
        elif record.message.startswith("timediff: ") and "mechanism" in record.arguments:
            found.experiment.name_mechanism(str(record.arguments["mechanism"]))
    return found
