# SPDX-License-Identifier: GPL-2.0
"""Two traces side by side: medians, their ratio, and how far the ratio can be trusted."""
from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

from ..console import duration, plural
from ..events import Events
from ..model import TraceError
from .document import Block, Heading, Histogram, Numbers, Table, us
from .experiment import BASELINE, PROBED, Rounds
from .measures import Measures, measure
from .stats import Ratio, Values, median, percentile, ratio, total

_HISTOGRAMS = 3
_MIN_ROUNDS = 7
# So few samples as there are rounds make the bootstrap too sure, so less of it is left out.
_ROUNDS_TAIL = 0.5
_NET = f"{PROBED}, net of no probe"
_NOISY = Ratio(0, doubt="noise between the rounds, or the counter's step, is too large")

Side = Mapping[str, Values]


@dataclass
class _Comparison:
    """One quantity on both sides.  Times are in ns."""

    name: str
    samples: tuple[Values, Values]
    medians: tuple[float, float]
    ratio: Ratio | None

    def _verdict(self, labels: list[str]) -> str:
        if not self.ratio:
            return "no ratio: a median is not above zero"
        if not self.ratio.interval:
            return f"inconclusive: {self.ratio.doubt}"
        low, high = self.ratio.interval
        return "inconclusive" if low <= 1 <= high else f"{labels[high < 1]} is slower"

    def _interval(self) -> str:
        return "%.2f to %.2f" % self.ratio.interval if self.ratio and self.ratio.interval else "-"

    def row(self, labels: list[str]) -> list[str]:
        cells = [cell for values, middle in zip(self.samples, self.medians)
                 for cell in (str(len(values)), us(middle), us(percentile(values, 99)))]
        return [*cells, f"{self.ratio.value:.2f}" if self.ratio else "-", self._interval(),
                f"{self.name}: {self._verdict(labels)}"]

    def numbers(self, labels: list[str]) -> dict[str, object]:
        sides = {side: {"count": len(values), "median_ns": middle, "p99_ns": percentile(values, 99)}
                 for side, values, middle in zip("ab", self.samples, self.medians)}
        return {**sides, "ratio": self.ratio and self.ratio.value,
                "interval": self.ratio and self.ratio.interval, "verdict": self._verdict(labels)}

    def headline(self, labels: list[str]) -> str:
        text = (f"{self.name}: median {duration(self.medians[0])} for {labels[0]} and "
                f"{duration(self.medians[1])} for {labels[1]}")
        if not self.ratio:
            return f"{text}."
        trust = (f"95% confidence interval {self._interval()}" if self.ratio.interval
                 else self._verdict(labels))
        return f"{text}, a ratio of {self.ratio.value:.2f} ({trust})."

    def plot(self, labels: list[str]) -> list[Block]:
        return [Heading(self.name), Histogram({f"A: {labels[0]}": self.samples[0],
                                               f"B: {labels[1]}": self.samples[1]})]


def _table(what: str, comparisons: list[_Comparison], labels: list[str]) -> Table:
    return Table([*(f"{figure} {side}" for side in "AB" for figure in ("n", "median", "p99")),
                  "A/B", "95% interval", what], [each.row(labels) for each in comparisons])


def _numbers(key: str, comparisons: list[_Comparison], labels: list[str]) -> Numbers:
    return Numbers({"labels": labels,
                    key: {each.name: each.numbers(labels) for each in comparisons}})


def _of_samples(a: Side, b: Side, steps: tuple[float, float]) -> list[_Comparison]:
    """For each name that both sides have, those with the most time first."""
    names = sorted((name for name in a if len(a[name]) and len(b.get(name, ()))),
                   key=lambda name: -total(a[name]) - total(b[name]))
    return [_Comparison(name, (a[name], b[name]), (median(a[name]), median(b[name])),
                        ratio(a[name], b[name], steps=steps)) for name in names]


def _of_rounds(a: Rounds, b: Rounds, suffix: str = "") -> list[_Comparison]:
    """The passes with the probe; and, if there are passes without it, the net cost and those.

    The passes of one round share whatever disturbed that round, so they are not independent.
    Where there are several rounds, each round is therefore one sample.
    """
    def compare(name: str, sides: list[list[list[float]]],
                baselines: tuple[Values, Values] | None = None) -> _Comparison:
        """`sides` has the passes of each round of each side."""
        passes = [[ns for one_round in side for ns in one_round] for side in sides]
        rounds = [[median(one_round) for one_round in side] for side in sides]
        steps = a.step, b.step
        if len(rounds[0] + rounds[1]) == 2:
            result = ratio(passes[0], passes[1], baselines, steps)
        elif result := ratio(rounds[0], rounds[1], None, steps, _ROUNDS_TAIL):
            if min(map(len, rounds)) < _MIN_ROUNDS:
                result = Ratio(result.value, doubt=f"under {_MIN_ROUNDS} rounds")
            elif name == _NET and a.concluded:
                result = a.concluded._replace(value=result.value)
        return _Comparison(name + suffix, (passes[0], passes[1]),
                           (median(rounds[0]), median(rounds[1])), result)

    found = [compare(PROBED, [[each.probed for each in side.rounds] for side in (a, b)])]
    whole = [[each for each in side.rounds if each.baseline] for side in (a, b)]
    if all(whole):
        found += [compare(_NET, [[each.net_passes() for each in side] for side in whole],
                          (whole[0][0].baseline, whole[1][0].baseline)),
                  compare(BASELINE, [[each.baseline for each in side] for side in whole])]
    return found


def _durations(experiments: dict[str, tuple[Rounds, Rounds]], others: list[_Comparison],
               labels: list[str]) -> list[Block]:
    """`experiments` has the rounds of both sides, by a suffix for the names of their rows."""
    rows: list[_Comparison] = []
    leading: list[_Comparison] = []
    method: list[Block] = []
    for suffix, (a, b) in experiments.items():
        found = _of_rounds(a, b, suffix)
        rows += found
        # The other two rows include the cost of measuring, so the net one leads if it is there.
        leading.append(found[len(found) > 1])
        if len(a.rounds + b.rounds) > 2:
            method = [f"Each round is one sample: A has {plural(len(a.rounds), 'round')}, and B "
                      f"has {len(b.rounds)}.  A median is that of the rounds' medians."]
    if not rows + others:
        return []
    return [*(each.headline(labels) for each in leading or others[:1]), *method,
            Heading("Durations, in us"), _table("what", rows + others, labels),
            *(block for each in (leading + others)[:_HISTOGRAMS] for block in each.plot(labels)),
            _numbers("durations", rows + others, labels)]


def _like_with_like(a: Measures, b: Measures) -> dict[str, tuple[Rounds, Rounds]]:
    """Pair two traces' rounds.  Mechanisms in one heap would have a median that is neither's."""
    ours, theirs = a.experiment.by_mechanism(), b.experiment.by_mechanism()
    if len(ours) == len(theirs) == 1:
        return {"": (ours.popitem()[1], theirs.popitem()[1])}
    return {f", {name}": (ours[name], theirs[name]) for name in ours if name in theirs}


def _sides(labels: list[str]) -> str:
    return f"A is {labels[0]}, and B is {labels[1]}."


def report(a: Measures, b: Measures, labels: list[str]) -> list[Block]:
    ticks = a.experiment.tick_ns, b.experiment.tick_ns
    experiments = _like_with_like(a, b)
    timed = {name: values for name, values in a.timed.items()
             if name != PROBED and (name != BASELINE or not experiments)}
    blocks = _durations(experiments, _of_samples(timed, b.timed, ticks), labels)
    untimed = {kind: gaps for kind, gaps in a.gaps.items() if kind not in a.timed_kinds}
    if gaps := _of_samples(untimed, b.gaps, ticks):
        blocks += [Heading("Time since the event before, in us"), _table("message", gaps, labels),
                   *([] if blocks else gaps[0].plot(labels)), _numbers("gaps", gaps, labels)]
    if not blocks:
        raise TraceError(f"nothing to compare: {labels[0]} and {labels[1]} have no kind of "
                         "message in common, other than as a first event")
    if lone := [[str(a.counts.get(kind, 0)), str(b.counts.get(kind, 0)), kind]
                for kind in {**a.counts, **b.counts} if (kind in a.counts) != (kind in b.counts)]:
        blocks += [Heading("In one trace only"), Table(["n A", "n B", "message"], lone)]
    return [_sides(labels), *blocks]


def report_latencies(a: Values, b: Values, ticks: tuple[float, float],
                     labels: list[str]) -> list[Block]:
    """`ticks` is the length of each side's tick."""
    return [_sides(labels),
            *_durations({}, _of_samples({"Latency": a}, {"Latency": b}, ticks), labels)]


def report_mechanisms(events: Events, labels: list[str] | None) -> list[Block]:
    """Trap against branch, where one trace holds rounds of both."""
    ran = measure(events, False).experiment.by_mechanism()
    pair = ["trap", "branch"] if {"trap", "branch"} <= set(ran) else list(ran)
    if len(pair) != 2:
        raise TraceError("a trace is compared with itself by its timediff runs, which must be of "
                         f"two mechanisms; it has {', '.join(ran) or 'none'}; give a second trace")
    said = events.timeline.sources[0].trace.overhead
    if said.get("events") == str(events.size):      # tt overhead's conclusion is about all of them
        ends = re.fullmatch(r"(\d+\.\d+),(\d+\.\d+)", said.get("speedup_interval", ""))
        ran[pair[0]].concluded = Ratio(0, (float(ends[1]), float(ends[2]))) if ends else _NOISY
    labels = labels or pair
    return [_sides(labels), *_durations({"": (ran[pair[0]], ran[pair[1]])}, [], labels)]
