# SPDX-License-Identifier: GPL-2.0
"""How many ticks a counter moves at a time, judged from the timings that it gave.

Some counters move two ticks at a time, and some are brought up to date every 10 ns, by 35 or 36
ticks.  A timing can then be wrong by a whole step, however many others agree with it.
"""
from __future__ import annotations

from itertools import islice
from math import gcd

# So many different timings hardly have a common divisor by chance.
_ENOUGH_TIMINGS = 12
# For a smaller step, it means little that a timing is within a tick of a multiple.
_MIN_UNEVEN_STEP = 5
# An uneven step is believed if the timings would fit it by chance less often than this.
_MAX_CHANCE = 1e-4
# Bounds the search where timings are huge.  A pass of this many steps hardly feels one of them.
_MAX_MULTIPLE = 100_000


def _fit(timings: list[int], low: float, high: float) -> float:
    """A step from low to high that has a multiple within a tick of each timing; or 0."""
    chance = 1.0
    for previous, ticks in zip(timings, islice(timings, 1, None)):
        most = int((ticks + 1) / low)
        if (ticks - 1) / most > high:
            return 0
        if (most - 1) * high >= ticks - 1:
            break       # from here on, more than one multiple could fit
        if ticks - previous > 2:
            chance *= (most * (high - low) + 2) / low
        low, high = max(low, (ticks - 1) / most), min(high, (ticks + 1) / most)
    return (low + high) / 2 if chance < _MAX_CHANCE else 0


def _uneven_step(timings: list[int]) -> float:
    """The shortest timing is one step, or two, and so on.  0 if no such step fits the others."""
    for multiple in range(1, min(timings[0] // _MIN_UNEVEN_STEP, _MAX_MULTIPLE) + 1):
        if step := _fit(timings, (timings[0] - 1) / multiple, (timings[0] + 1) / multiple):
            return step
    return 0


def counter_step(timings: set[int], start_divisor: int) -> float:
    """`start_divisor` divides the distances between the moments at which the timings began.

    It is used only if there are few different timings, since two starts may be from two CPUs.
    """
    even = gcd(*timings, start_divisor if len(timings) < _ENOUGH_TIMINGS else 0) or 1
    # A pass may have seen no step at all.
    longer = sorted(ticks for ticks in timings if ticks > 1)
    uneven = _uneven_step(longer) if longer else 0
    return uneven if uneven > even + 1 else even
