# SPDX-License-Identifier: GPL-2.0
"""Columns of numbers.  A trace is held in these, since an object for each event would not fit."""
from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array = NDArray[Any]
NONE = -1       # in a column, for an event that has no such thing

_SLICE = 1 << 16
_PLACES = np.arange(_SLICE)
_NARROW = 2**15 - 2


class Column:
    """An array that grows in place, and so never needs twice its size."""

    def __init__(self, dtype: DTypeLike) -> None:
        self._dtype, self._bytes = dtype, bytearray()

    def extend(self, values: ArrayLike) -> None:
        """A column of 16 bits gets wider when it must."""
        if self._dtype is np.int16 and np.max(values, initial=0) >= _NARROW:
            self._bytes, self._dtype = bytearray(self.finish().astype(np.int32).data), np.int32
        self._bytes += np.ascontiguousarray(values, self._dtype).data

    def finish(self) -> Array:
        data, self._bytes = self._bytes, bytearray()
        return np.frombuffer(data, self._dtype)


def narrowed(values: Array) -> Array:
    """In 16 bits, if they are small enough.  Numpy also sorts those faster, by radix."""
    return values.astype(np.int16, copy=False) if values.max(initial=0) < _NARROW else values


def slices(size: int, start: int = 0) -> Iterator[slice]:
    """Pieces of a range, so that a computation's temporary arrays stay small."""
    return (slice(n, min(n + _SLICE, size)) for n in range(start, size, _SLICE))


def indices(mask: Array) -> Array:
    """As np.flatnonzero(), in half the room."""
    found = Column(np.int32)
    for part in slices(len(mask)):
        found.extend(np.flatnonzero(mask[part]) + part.start)
    return found.finish()


def latest(mask: Array) -> Array:
    """For each place, the last one up to it where `mask` is true; or -1."""
    places = np.arange(len(mask), dtype=np.int32)
    places[~mask] = -1
    return np.asarray(np.maximum.accumulate(places, out=places))


def largest(values: Array, count: int) -> list[int]:
    """The places of the largest values, in order.  Of equal ones, the first comes first."""
    best = np.empty(0, np.intp)
    for part in slices(len(values)):
        best = np.append(best, np.arange(part.start, part.stop))
        if 0 < count < len(best):
            best = best[values[best] >= np.partition(values[best], -count)[-count]]
        best = best[np.argsort(-values[best], kind="stable")[:count]]
    return list(best.tolist())


def counted(keys: Array, top: int) -> Array:
    """How often each key occurs, from -1 up to `top` - 2."""
    return sum((np.bincount(keys[part] + 1, minlength=top) for part in slices(len(keys))),
               np.zeros(top, np.int64))


def look_up(table: Array, keys: Array) -> Array:
    """As table[keys], but quicker for narrow keys."""
    found = np.empty(len(keys), table.dtype)
    for part in slices(len(keys)):
        table.take(keys[part], out=found[part], mode="wrap")
    return found


class Groups:
    """The places in an array of keys, sorted by key.  Keys are small, and at least -1.

    With `values`, which gives them for each slice in turn, those are sorted instead of the places.
    """

    def __init__(self, keys: Array, values: Callable[[slice], Array] | None = None,
                 dtype: DTypeLike = np.int32) -> None:
        top = int(keys.max(initial=0)) + 2
        counts = counted(keys, top)
        self._bounds = np.append(0, np.cumsum(counts))
        self.order = np.empty(len(keys), dtype)
        free = self._bounds[:-1].copy()
        for part in slices(len(keys)):
            own = keys[part]
            found = values(part) if values else np.arange(part.start, part.stop, dtype=np.int32)
            order = np.argsort(own.astype(np.int8) if top < 128 else narrowed(own), kind="stable")
            ends = np.searchsorted(own.take(order), np.arange(top, dtype=own.dtype))
            here = np.diff(ends, prepend=0)
            self.order[np.repeat(free - ends + here, here) + _PLACES[:len(own)]] = found.take(order)
            free += here

    def span(self, key: int) -> slice:
        """Where a key's places are in `order`."""
        last = len(self._bounds) - 1
        return slice(int(self._bounds[min(key + 1, last)]), int(self._bounds[min(key + 2, last)]))

    def __getitem__(self, key: int) -> Array:
        return self.order[self.span(key)]

    def keys(self) -> list[int]:
        return list((np.flatnonzero(np.diff(self._bounds)) - 1).tolist())
