# SPDX-License-Identifier: GPL-2.0
"""Stretches of time, and how they meet the periods between a sorted row of bounds."""
from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .arrays import Array, slices

EVER = 2**62


class Windows(NamedTuple):
    """In ticks."""

    starts: Array
    ends: Array

    @classmethod
    def one(cls, start: int, end: int) -> Windows:
        return cls(np.array([start]), np.array([end]))

    def lengths(self) -> Array:
        return np.asarray(self.ends - self.starts)

    def only(self, which: Array) -> Windows:
        return Windows(self.starts[which], self.ends[which])

    def cut(self, bounds: Array) -> tuple[Array, Windows]:
        """Cut them at the bounds.  Returns for each piece the bound before it, and the pieces."""
        first = np.searchsorted(bounds, self.starts, "right") - 1
        counts = np.maximum(np.searchsorted(bounds, self.ends, "left") - first, 0)
        places = np.repeat(first - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
        return places, Windows(np.maximum(bounds[places], np.repeat(self.starts, counts)),
                               np.minimum(bounds[places + 1], np.repeat(self.ends, counts)))

    def between(self, bounds: Array) -> Array:
        """How much of them lies between each bound and the next.  They may overlap."""
        bounds = bounds.clip(self.starts.min(), self.ends.max())
        before = np.zeros(len(bounds), np.int64)
        for sign, edges in (1, np.sort(self.starts)), (-1, np.sort(self.ends)):
            sums = np.append(0, np.cumsum(edges))
            for part in slices(len(bounds)):
                passed = np.searchsorted(edges, bounds[part])
                before[part] += sign * (passed * bounds[part] - sums[passed])
        return np.diff(before)
