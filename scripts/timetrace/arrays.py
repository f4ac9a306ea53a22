# SPDX-License-Identifier: GPL-2.0
"""Columns of numbers.  A trace is held in these, since an object for each event would not fit."""
from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
NONE = -1       # in a column, for an event that has no such thing

SLICE = 1 << 16
_PLACES = np.arange(SLICE)
_NARROW = 2**15 - 2
_MOST_ROOM = 1 << 25

# Once glibc has seen so large a block freed, it keeps the memory of each slice's temporary arrays
# for the next, rather than have the kernel clear new pages every time.
np.empty(31 << 20, np.uint8)


class Column:
    """An array that grows in place, and so never needs twice its size.

    Room that is never used takes no memory.
    """

    def __init__(self, dtype: DTypeLike, room: int = 0) -> None:
        self._array, self._size = np.empty(min(room, _MOST_ROOM), dtype), 0

    def extend(self, values: Array) -> None:
        """A column of 16 bits gets wider when it must."""
        start, self._size = self._size, self._size + len(values)
        if self._array.itemsize == 2 and values.max(initial=0) >= _NARROW:
            narrow, self._array = self._array[:start], np.empty(len(self._array), np.int32)
            self._array[:start] = narrow
        if self._size > len(self._array):
            self._array.resize(self._size + self._size // 8, refcheck=False)
        self._array[start:self._size] = values

    def finish(self) -> Array:
        array, self._array = self._array[:self._size], np.empty(0)
        return array


def narrowed(values: Array) -> Array:
    """In 16 bits, if they are small enough.  Numpy also sorts those faster, by radix."""
    return values.astype(np.int16, copy=False) if values.max(initial=0) < _NARROW else values


def order_of(keys: Array) -> Array:
    """Sort stably.  One pass of a radix sort is enough for 8 bits, and a slice has few keys."""
    small = keys - keys.min()
    return np.argsort(small.astype(np.uint8) if small.max() < 256 else narrowed(small),
                      kind="stable")


def slices(size: int, start: int = 0) -> Iterator[slice]:
    """Pieces of a range, so that a computation's temporary arrays stay small."""
    return (slice(n, min(n + SLICE, size)) for n in range(start, size, SLICE))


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


def distinct(keys: Array) -> tuple[Array, Array]:
    """A place of each distinct key, and for each place which of those has its key."""
    keys = keys - keys.min(initial=0)
    if keys.max(initial=0) > len(keys):
        return np.unique(keys, True, True)[1:]
    places = np.full(len(keys) + 1, NONE)
    places[keys] = np.arange(len(keys))
    return places[places != NONE], (np.cumsum(places != NONE) - 1).take(keys)


class Groups:
    """The places in an array of keys, sorted by key.  Keys are small, and at least -1.

    With `values`, which gives them for each slice in turn, those are sorted instead of the places.
    """

    def __init__(self, keys: Array, values: Callable[[slice], Array] | None = None,
                 dtype: DTypeLike = np.int32) -> None:
        self._bounds = np.append(0, np.cumsum(counted(keys, int(keys.max(initial=0)) + 2)))
        self.order = np.empty(len(keys), dtype)
        self.in_order_seen: list[int] = []      # the keys
        free = self._bounds[:-1].copy()
        for part in slices(len(keys)):
            order = order_of(keys[part])
            own = keys[part].take(order, mode="wrap")
            found = values(part).take(order, mode="wrap") if values else order + part.start
            starts = np.flatnonzero(np.append(True, own[1:] != own[:-1]))
            present, sizes = own[starts] + 1, np.diff(starts, append=len(own))
            self.order[np.repeat(free[present] - starts, sizes) + _PLACES[:len(own)]] = found
            new = order[starts[free[present] == self._bounds[present]]]
            self.in_order_seen += keys[part][np.sort(new)].tolist()
            free[present] += sizes

    def span(self, key: int) -> slice:
        """Where a key's places are in `order`."""
        last = len(self._bounds) - 1
        return slice(int(self._bounds[min(key + 1, last)]), int(self._bounds[min(key + 2, last)]))

    def stops(self, part: slice) -> Array:
        """The ends of the spans whose last place is in this part of `order`."""
        return self._bounds[slice(*np.searchsorted(self._bounds, [part.start, part.stop], "right"))]

    def __getitem__(self, key: int) -> Array:
        return self.order[self.span(key)]

    def keys(self) -> list[int]:
        return list((np.flatnonzero(np.diff(self._bounds)) - 1).tolist())


def grouped(keys: Array) -> Iterator[tuple[int, Array]]:
    """Each distinct key, which may be of any size, with its places."""
    examples, places = distinct(keys)
    groups = Groups(places)
    return ((key, groups[n]) for n, key in enumerate(keys[examples].tolist()))
