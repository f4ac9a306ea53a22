# SPDX-License-Identifier: GPL-2.0
"""Percentiles, histograms, and the confidence interval of a ratio of medians."""
from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Values = Sequence[float]

SPREAD = ["min", "median", "p90", "p99", "max", "mean"]
# With fewer, even the smallest and the largest value hold the median less than 95% of the time.
MIN_SAMPLES = 6
_RESAMPLES = 20000


def median(values: Values) -> float:
    return float(np.median(values))


def percentile(values: Values, percent: float) -> float:
    """By nearest rank, so that it is a value that really occurred."""
    return float(np.percentile(values, percent, method="inverted_cdf"))


def spread(values: Values) -> list[float]:
    """The figures that SPREAD names."""
    return [min(values), median(values), percentile(values, 90), percentile(values, 99),
            max(values), sum(values) / len(values)]


def histogram(series: list[Values], bins: int) -> tuple[list[float], list[list[int]]]:
    """Edges, and each series' counts.  Bins grow in proportion if there is a long tail."""
    values = np.concatenate(series)
    low, high = np.floor(values.min()), np.floor(values.max()) + 1
    least = max(values[values > 0].min(initial=high), 1)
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
    interval: tuple[float, float] | None    # 95%; None if the samples cannot give one


def ratio(a: Values, b: Values, baselines: tuple[Values, Values] | None = None) -> Ratio | None:
    """The median of a over that of b, each less its baseline's.  None if that has no meaning."""
    random = np.random.default_rng(0)       # the same input gives the same report
    middle = [median(a), median(b)]
    resampled = [_resampled_medians(a, random), _resampled_medians(b, random)]
    for side, baseline in enumerate(baselines or ()):
        middle[side] -= median(baseline)
        resampled[side] -= _resampled_medians(baseline, random)
    if middle[0] < 0 or middle[1] <= 0:
        return None
    ratios = np.divide(resampled[0], resampled[1], out=np.full(_RESAMPLES, np.inf),
                       where=resampled[1] > 0)
    low, high = np.percentile(ratios, [2.5, 97.5], method="nearest").tolist()
    enough = min(map(len, (a, b, *(baselines or ())))) >= MIN_SAMPLES and high != np.inf
    return Ratio(middle[0] / middle[1], (low, high) if enough else None)
