# SPDX-License-Identifier: GPL-2.0
"""The Time Diff experiment, as the timediff command and tt overhead -o write it.

A pass is one timing of a site.  A round is some passes without a probe ("No probe Diff"), an event
that names the probe's mechanism, and some passes with the probe ("Time Diff").
"""
from __future__ import annotations

import math
from dataclasses import dataclass, field

from .stats import Ratio, median
from .step import counter_step

PROBED, BASELINE = "Time Diff", "No probe Diff"


@dataclass
class Round:
    """Times are in ns."""

    baseline: list[float] = field(default_factory=list)
    probed: list[float] = field(default_factory=list)

    def net_passes(self) -> list[float]:
        """The passes with the probe, each less the median pass without it."""
        less = median(self.baseline)
        return [ns - less for ns in self.probed]


@dataclass
class Rounds:
    """The rounds of one mechanism."""

    rounds: list[Round] = field(default_factory=list)
    step: float = 0         # in ns: the most by which the counter can have rounded a pass
    concluded: Ratio | None = None      # by tt overhead, of the net cost over that of the branch

    @property
    def probed(self) -> list[float]:
        return [ns for each in self.rounds for ns in each.probed]


class Experiment:
    """Sorts a trace's passes into rounds."""

    def __init__(self, tick_ns: float) -> None:
        self.tick_ns = tick_ns
        self._rounds: list[tuple[str, Round]] = [("", Round())]
        self._timings: set[int] = set()
        self._previous_start = self._start_divisor = 0

    def add_pass(self, what: str, start: int, ticks: int) -> None:
        if what not in (PROBED, BASELINE):
            return
        if what == BASELINE and self._rounds[-1][0]:
            self._rounds.append(("", Round()))
        latest = self._rounds[-1][1]
        series = latest.probed if what == PROBED else latest.baseline
        if series:
            self._start_divisor = math.gcd(self._start_divisor, start - self._previous_start)
        self._previous_start = start
        series.append(ticks * self.tick_ns)
        self._timings.add(ticks)

    def name_mechanism(self, mechanism: str) -> None:
        if self._rounds[-1][0] or self._rounds[-1][1].probed:
            self._rounds.append(("", Round()))
        self._rounds[-1] = mechanism, self._rounds[-1][1]

    def by_mechanism(self) -> dict[str, Rounds]:
        """If no event names a mechanism, all the passes are one round, under the name ""."""
        found: dict[str, Rounds] = {}
        step = counter_step(self._timings, self._start_divisor) * self.tick_ns
        named = [(name, each) for name, each in self._rounds if name]
        for name, each in named or self._rounds:
            if each.probed:
                found.setdefault(name, Rounds(step=step)).rounds.append(each)
        return found
