# SPDX-License-Identifier: GPL-2.0
"""The numbers in a block of event lines, found and converted by numpy all at once."""
from __future__ import annotations

import numpy as np

from ..arrays import Array
from ..texts import DECIMAL

_PADDING = b" " * 24
_CHARACTERS = list(map(chr, range(256)))
_IS_HEX = bytes(c in "0123456789abcdef" for c in _CHARACTERS)
_MAY_PRECEDE = bytes(c in " =:(" for c in _CHARACTERS)
_MAY_FOLLOW = bytes(c.isascii() and not c.isalnum() and c != "_" for c in _CHARACTERS)
# By a count of digits, the bytes of a little-endian word that hold them if they end with the word.
_LAST_BYTES = np.array([2**64 - 2**(64 - 8 * n) for n in range(9)], np.uint64)


def _test(table: bytes, characters: Array) -> Array:
    return np.frombuffer(characters.tobytes().translate(table), bool)


def _eight_digits(words: Array, base: int) -> Array:
    """Convert the bytes of each word together: join pairs of digits, then pairs of those."""
    if base == 16:
        words += (words >> 6 & 0x0101010101010101) * 9     # a letter has bit 6, and 1 to 6 below
    for bits, mask in (8, 0x0f0f0f0f0f0f0f0f), (16, 0x00ff00ff00ff00ff), (32, 0x0000ffff0000ffff):
        words &= mask
        words *= 1 + (base ** (bits // 8) << bits)
        words >>= bits
    return words


class Numbers:
    """`lines` are "TIME [CCPU] MESSAGE\\n".  So the time and the CPU are each line's first two."""

    def __init__(self, lines: bytes) -> None:
        self._text = text = np.frombuffer(_PADDING + b"\n" + lines + _PADDING, np.uint8)
        is_digit = text - np.uint8(ord("0")) < 10
        edges = np.flatnonzero(is_digit[1:] != is_digit[:-1]) + 1
        starts, ends = edges[::2].copy(), edges[1::2].copy()
        before, after, lengths = text.take(starts - 1), text.take(ends), ends - starts
        apart = _test(_MAY_PRECEDE, before)
        good = apart & _test(_MAY_FOLLOW, after) & (lengths < 19)
        times = np.flatnonzero(before == ord("\n"))
        good[times] = good[times + 1] = True

        hexes = np.flatnonzero(apart & (after == ord("x")))
        hexes = hexes[(lengths[hexes] == 1) & (text[starts[hexes]] == ord("0"))]
        digits = _test(_IS_HEX, self._at_each_byte("V17")[starts[hexes] + 2])
        digits = digits.reshape(-1, 17).argmin(axis=1)
        ends[hexes] += 1 + digits
        good[hexes] = (digits > 0) & _test(_MAY_FOLLOW, text[ends[hexes]])
        self._is_hex = np.zeros(len(starts), bool)
        self._is_hex[hexes] = True

        chosen = np.flatnonzero(good)
        self._starts, self._ends, self._is_hex = starts[chosen], ends[chosen], self._is_hex[chosen]

    def _at_each_byte(self, dtype: str) -> Array:
        """Overlapping items, of which the nth begins at the nth byte."""
        size = len(self._text) + 1 - np.dtype(dtype).itemsize
        return np.ndarray((size,), dtype, self._text.data, strides=(1,))

    def shapes(self) -> list[bytes]:
        """The lines, with one byte in place of each number."""
        edges = np.zeros(len(self._text), bool)
        edges[0] = edges[self._starts] = edges[self._ends] = True
        kept = self._text * np.logical_xor.accumulate(edges)
        kept[self._starts] = ord(DECIMAL) + self._is_hex
        return bytes(kept.data).translate(None, b"\0").split(b"\n")[1:-1]

    def values(self, which: Array) -> Array:
        """Those that need all 64 bits wrap round."""
        values, is_hex = np.empty(len(which), np.int64), self._is_hex[which]
        for base, prefix, places in (10, 0, ~is_hex), (16, 2, is_hex):
            if len(these := which[places]):
                ends, total = self._ends[these], np.zeros(len(these), np.uint64)
                lengths = ends - self._starts[these] - prefix
                for done in range(0, lengths.max(), 8):
                    words = self._at_each_byte("<u8")[ends - (done + 8)]
                    words &= _LAST_BYTES.take(lengths - done, mode="clip")
                    total += _eight_digits(words, base) * np.uint64(base**done % 2**64)
                values[places] = total
        return values
