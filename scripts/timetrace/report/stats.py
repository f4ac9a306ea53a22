# SPDX-License-Identifier: GPL-2.0
"""Percentiles, histograms, and the confidence interval of a ratio of medians."""
from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Union

import numpy as np
from numpy.typing import NDArray

from ..arrays import SLICE, counted, look_up, slices

Values = Union[Sequence[float], NDArray[np.float64]]

SPREAD = ["min", "median", "p90", "p99", "max", "mean"]
# With fewer, even the smallest and the largest value hold the median less than 95% of the time.
_MIN_SAMPLES = 6
_RESAMPLES = 20000
_BINS = 40 << 6         # 64 for each power of two, from 1 ns up


def median(values: Values) -> float:
    return float(np.median(values))


def percentile(values: Values, percent: float) -> float:
    """By nearest rank, so that it is a value that really occurred."""
    return float(np.percentile(values, percent, method="inverted_cdf"))


def _ranked(values: NDArray[np.float64], ranks: list[int]) -> list[float]:
    """As sorted(values)[ranks].  Counting by their leading bits rules most of many values out."""
    if len(values) > SLICE:
        bins = np.empty(len(values), np.int16)
        for part in slices(len(values)):
            bins[part] = np.clip((values[part].view(np.int64) >> 46) - (1023 << 6), 0, _BINS - 1)
        counts, needed = counted(bins, _BINS + 1)[1:], np.zeros(_BINS, bool)
        own = np.searchsorted(np.cumsum(counts), ranks, "right")
        needed[own] = True
        values = values[look_up(needed, bins)]
        ranks = (np.array(ranks) - np.cumsum(counts * ~needed)[own]).tolist()
    return list(np.partition(values, ranks)[ranks].tolist())


def spread(values: Values) -> list[float]:
    """The figures that SPREAD names."""
    last = len(values) - 1
    ranks = [last // 2, (last + 1) // 2, *(last - len(values) * above // 100 for above in (10, 1))]
    below, above, *tail = _ranked(np.asarray(values, np.float64), ranks)
    return [float(np.min(values)), (below + above) / 2, *tail, float(np.max(values)),
            float(np.mean(values))]


def total(values: Values) -> float:
    return float(np.sum(values))


def spread_for_json(values: Values) -> dict[str, float]:
    figures = zip(SPREAD, spread(values) if len(values) else ())
    return {"count": len(values), **{f"{name}_ns": round(ns, 3) for name, ns in figures}}


def histogram(series: list[Values], bins: int) -> tuple[list[float], list[list[int]]]:
    """Edges, and each series' counts.  Bins grow in proportion if there is a long tail."""
    values = np.concatenate(series) if series[1:] else np.asarray(series[0])
    low, high = np.floor(values.min()), np.floor(values.max()) + 1
    least = max(values.min(where=values > 0, initial=high), 1)
    edges = (np.geomspace(least, high, bins + 1) if high > 10 * least
             else np.linspace(low, high, bins + 1))
    edges[0] = low
    # Edges are printed in whole ns, so no bin is narrower than that.
    edges = np.unique(edges.round())
    return edges.tolist(), [np.histogram(one, edges)[0].tolist() for one in series]


def _resampled_medians(values: Values, random: np.random.Generator) -> NDArray[np.float64]:
    """The medians of bootstrap resamples, without making the resamples.

    A resample picks n uniform positions in the sorted values, and the kth smallest of n uniform
    numbers has a beta distribution.  So the cost does not depend on n.
    """
    ordered, n = np.sort(np.asarray(values, dtype=np.float64)), len(values)
    k = (n + 1) // 2
    lower = random.beta(k, n + 1 - k, _RESAMPLES)
    upper = lower if n % 2 else lower + (1 - lower) * random.beta(1, n - k, _RESAMPLES)
    middle = ordered[np.minimum((np.stack([lower, upper]) * n).astype(int), n - 1)]
    return np.asarray(middle.mean(axis=0))


class Ratio(NamedTuple):
    value: float
    interval: tuple[float, float] | None = None     # with 95% confidence
    doubt: str = ""                                 # why there is no interval


def ratio(a: Values, b: Values, baselines: tuple[Values, Values] | None = None,
          steps: tuple[float, float] = (0, 0), tail: float = 2.5) -> Ratio | None:
    """The median of a over that of b, for independent samples.  None if that has no meaning.

    If the medians of `baselines` were subtracted from the samples, their scatter counts too.
    `steps` is the most by which each side's counter can have rounded a sample.  The interval
    leaves out `tail` percent of the resamples at each end.
    """
    if median(a) < 0 or median(b) <= 0:
        return None
    random = np.random.default_rng(0)       # the same input gives the same report
    top, bottom = _resampled_medians(a, random), _resampled_medians(b, random)
    for side, baseline in zip((top, bottom), baselines or ()):
        side -= _resampled_medians(baseline, random) - median(baseline)

    def end(sign: int, percent: float) -> float:
        divisor = bottom - sign * steps[1]
        ratios = np.divide(top + sign * steps[0], divisor, out=np.full(_RESAMPLES, np.inf),
                           where=divisor > 0)
        return float(np.percentile(ratios, percent, method="nearest"))

    value, low, high = median(a) / median(b), max(end(-1, tail), 0), end(1, 100 - tail)
    if min(map(len, (a, b, *(baselines or ())))) < _MIN_SAMPLES or high == np.inf:
        return Ratio(value, doubt=f"under {_MIN_SAMPLES} samples, or too near zero")
    return Ratio(value, (low, high))
