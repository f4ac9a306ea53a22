# SPDX-License-Identifier: GPL-2.0
"""Two traces side by side: medians, their ratio, and how far it can be trusted."""
from __future__ import annotations

from collections.abc import Mapping

from ..console import duration
from ..model import TraceError
from .document import Block, Heading, Histogram, Table, us
from .kinds import BASELINE, PROBED, Measures
from .stats import MIN_SAMPLES, Ratio, Values, median, percentile, ratio

_HISTOGRAMS = 3

Side = Mapping[str, Values]


def _verdict(result: Ratio | None, labels: list[str]) -> str:
    if not result:
        return "no ratio: a median is not above zero"
    if not result.interval:
        return f"inconclusive: under {MIN_SAMPLES} samples, or too near zero"
    low, high = result.interval
    return "inconclusive" if low <= 1 <= high else f"{labels[high < 1]} is slower"


def _interval(result: Ratio | None) -> str:
    return "%.2f to %.2f" % result.interval if result and result.interval else "-"


def _row(name: str, a: Values, b: Values, labels: list[str],
         baselines: tuple[Values, Values] | None = None) -> list[str]:
    result, cells = ratio(a, b, baselines), []
    for side, values in enumerate((a, b)):
        less = median(baselines[side]) if baselines else 0
        cells += [str(len(values)), us(median(values) - less), us(percentile(values, 99) - less)]
    return [*cells, f"{result.value:.2f}" if result else "-", _interval(result),
            f"{name}: {_verdict(result, labels)}"]


def _columns(what: str) -> list[str]:
    return [*(f"{figure} {side}" for side in "AB" for figure in ("n", "median", "p99")),
            "A/B", "95% interval", what]


def _common(a: Side, b: Side) -> list[str]:
    """The names that both have, the experiment's first and then those with the most time."""
    return sorted((name for name in a if a[name] and b.get(name)),
                  key=lambda name: (name != PROBED, -sum(a[name]) - sum(b[name])))


def _durations(a: Side, b: Side, labels: list[str]) -> list[Block]:
    names = _common(a, b)
    if not names:
        return []
    rows = [_row(name, a[name], b[name], labels) for name in names]
    if PROBED in names and BASELINE in names:
        rows.insert(1, _row(f"{PROBED}, net of no probe", a[PROBED], b[PROBED], labels,
                            (a[BASELINE], b[BASELINE])))
    first = names[0]
    result = ratio(a[first], b[first])
    blocks: list[Block] = [
        f"{first}: median {duration(median(a[first]))} for {labels[0]} and "
        f"{duration(median(b[first]))} for {labels[1]}"
        + (f", a ratio of {result.value:.2f}" if result else "")
        + (f" (95% confidence interval {_interval(result)})." if result and result.interval
           else "."),
        Heading("Durations, in us"), Table(_columns("what"), rows)]
    for name in [name for name in names if name != BASELINE][:_HISTOGRAMS]:
        blocks += [Heading(name), Histogram({f"A: {labels[0]}": a[name],
                                             f"B: {labels[1]}": b[name]})]
    return blocks


def report(a: Measures, b: Measures, labels: list[str]) -> list[Block]:
    blocks = _durations(a.timed, b.timed, labels)
    if kinds := [kind for kind in _common(a.gaps, b.gaps) if kind not in a.timed_kinds]:
        blocks += [Heading("Time since the event before, in us"),
                   Table(_columns("message"),
                         [_row(kind, a.gaps[kind], b.gaps[kind], labels) for kind in kinds])]
        if len(blocks) == 2:
            blocks += [Heading(kinds[0]), Histogram({f"A: {labels[0]}": a.gaps[kinds[0]],
                                                     f"B: {labels[1]}": b.gaps[kinds[0]]})]
    if not blocks:
        raise TraceError(f"nothing to compare: {labels[0]} and {labels[1]} have no kind of "
                         "message in common, other than as a first event")
    if lone := [[str(a.counts.get(kind, 0)), str(b.counts.get(kind, 0)), kind]
                for kind in {**a.counts, **b.counts} if (kind in a.counts) != (kind in b.counts)]:
        blocks += [Heading("In one trace only"), Table(["n A", "n B", "message"], lone)]
    return [f"A is {labels[0]}, and B is {labels[1]}.", *blocks]


def report_mechanisms(found: Measures, labels: list[str] | None) -> list[Block]:
    """Trap against branch, where one trace holds runs of both."""
    ran = [name for name in found.runs if found.runs[name][PROBED]]
    pair = ["trap", "branch"] if {"trap", "branch"} <= set(ran) else ran
    if len(pair) != 2:
        raise TraceError("a trace is compared with itself by its timediff runs, which must be of "
                         f"two mechanisms; it has {', '.join(ran) or 'none'}; give a second trace")
    a, b = (Measures(timed=found.runs[name]) for name in pair)
    return report(a, b, labels or pair)
