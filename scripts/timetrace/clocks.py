# SPDX-License-Identifier: GPL-2.0
"""Conversion between clocks, in integers, from the "# clock:" lines."""
from __future__ import annotations

from bisect import bisect_right
from dataclasses import dataclass
from fractions import Fraction

from .console import duration, note
from .model import NS, Batch, Reading, Trace, divide

# Twice the most by which NTP may steer a clock.  More than this is a step, not drift.
MAX_DRIFT = Fraction(1, 1000)
# How far apart the values on one line can have been read, on an emulated or preempted CPU.
_JITTER_NS = 20_000_000
# Readings closer together than this say less about the rate than the nominal rate does.
_MIN_BASELINE_NS = 100_000_000


@dataclass
class Conversion:
    """An increasing function: straight from each point to the next, and at `slope` beyond."""

    xs: list[int]
    ys: list[int]
    slope: Fraction = Fraction(1)

    def piece(self, index: int) -> tuple[int, int, int, int]:
        """A point, rise and run for the piece that ends at xs[index]."""
        xs, ys, start = self.xs, self.ys, max(index - 1, 0)
        if 0 < index < len(xs):
            return xs[start], ys[start], ys[index] - ys[start], xs[index] - xs[start]
        return xs[start], ys[start], self.slope.numerator, self.slope.denominator

    def __call__(self, time: int) -> int:
        x, y, rise, run = self.piece(bisect_right(self.xs, time))
        return y + divide((time - x) * rise, run)

    def apply(self, batch: Batch) -> Batch:
        """Convert a sorted batch.  Nearly every one lies on a single piece."""
        index = bisect_right(self.xs, batch[0][0])
        if index != bisect_right(self.xs, batch[-1][0]):
            return [(self(time), cpu, text) for time, cpu, text in batch]
        x, y, rise, run = self.piece(index)
        base = (y * run - x * rise) + run // 2
        return [((time * rise + base) // run, cpu, text) for time, cpu, text in batch]

    def inverse(self) -> Conversion:
        return Conversion(self.ys, self.xs, 1 / self.slope)


def _without_steps(readings: list[Reading], name: str) -> list[Reading]:
    """Restate older real times as if the clock had always had its last setting.

    Interpolating across a step would stretch every duration in the trace.
    """
    known = [r for r in readings if "real" in r and "mono" in r]
    if not known:
        return readings
    old, new = known[0], known[-1]
    setting = new["real"] - new["mono"]
    step = setting - (old["real"] - old["mono"])
    if abs(step) <= _JITTER_NS + MAX_DRIFT * abs(new["mono"] - old["mono"]):
        return readings
    note(f"the real-time clock was set by {duration(step)} during the trace; "
         "using its last setting", about=name)
    return [{**r, "real": r["mono"] + setting} for r in known]


def to_ticks(readings: list[Reading], clock: str, hz: int, name: str) -> Conversion | None:
    """From a clock's ns to the counter, or None if no reading ties them."""
    readings = sorted(readings, key=lambda reading: reading["ticks"])
    if clock == "real":
        readings = _without_steps(readings, name)
    xs: list[int] = []
    ys: list[int] = []
    for reading in readings:
        if clock in reading:
            # A clock that stood still or went back: only the newer reading can hold.
            while xs and (xs[-1] >= reading[clock] or ys[-1] >= reading["ticks"]):
                del xs[-1], ys[-1]
            xs.append(reading[clock])
            ys.append(reading["ticks"])
    if not xs:
        return None
    slope, baseline = Fraction(hz, NS), xs[-1] - xs[0]
    if baseline >= _MIN_BASELINE_NS:
        measured = Fraction(ys[-1] - ys[0], baseline)
        if abs(measured / slope - 1) <= MAX_DRIFT:
            slope = measured
        else:
            note(f"the counter ran {float(measured / slope - 1):+.2%} against {clock}, "
                 "which is more than drift; was the machine suspended or migrated?", about=name)
    return Conversion(xs, ys, slope)


def _disagreements(a: Trace, b: Trace) -> tuple[int, dict[str, int]]:
    """The ns from a's clock lines to b's by the counter, and each clock's error; 0 for drift."""
    mine, theirs = min(((r, s) for r in (a.readings[0], a.readings[-1]) for s in b.readings),
                       key=lambda pair: abs(pair[0]["ticks"] - pair[1]["ticks"]))
    elapsed = divide((theirs["ticks"] - mine["ticks"]) * NS, a.hz)
    errors = {key: theirs[key] - mine[key] - elapsed
              for key in ("mono_raw", "real") if key in mine and key in theirs}
    return elapsed, {key: error * (abs(error) > _JITTER_NS + MAX_DRIFT * abs(elapsed))
                     for key, error in errors.items()}


def same_boot(a: Trace, b: Trace) -> bool:
    """Whether nothing speaks against two timetraces having been stamped by one counter."""
    has_clocks = a.readings and b.readings and a.hz
    elapsed, errors = _disagreements(a, b) if has_clocks else (0, {})
    if "boot" in a.info and "boot" in b.info:
        # Where a suspend has restarted the counter, it runs against the monotonic clock.
        return (a.info["boot"] == b.info["boot"]
                and elapsed * (elapsed + errors.get("mono_raw", 0)) >= 0)
    if (a.host and b.host and a.host != b.host) or (a.path == b.path and a.boot != b.boot):
        return False
    if not has_clocks:
        return not a.hz or not b.hz or abs(a.hz - b.hz) < 1000
    if abs(a.hz - b.hz) > MAX_DRIFT * a.hz or errors.get("mono_raw"):
        return False
    if step := errors.get("real"):
        same_kernel = a.info.get("kernel") == b.info.get("kernel")
        if "mono_raw" not in errors or a.overlaps(b) or not same_kernel:
            return False
        note(f"taken to be from the same boot as {a.path}, with the real-time clock set by "
             f"{duration(step)} in between (for another boot or host, use --offset or --sync)",
             about=b.path)
    return True
