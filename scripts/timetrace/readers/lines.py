# SPDX-License-Identifier: GPL-2.0
"""The events of any text format as blocks of columns."""
from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import count, islice
from typing import IO

import numpy as np

from ..arrays import Array
from ..blocks import Block, Shape, shape_of
from ..fields import Record
from ..model import NO_CPU, PROGRAM_CPU, Trace
from ..texts import Texts
from .foreign import CONTEXT_LETTERS
from .message import parse, parse_program
from .numbers import Numbers

_PIECES = 8         # in a block, whose text then still fits in a CPU's cache
_BEFORE_MESSAGE = re.compile(r"\n[0-9]+ \[C[0-9]+\]([A-Z]?) ")
_LEADING = 2        # numbers in a line: the time and the CPU


def _parse_in(context: int, message: str) -> Record:
    record = parse(message)
    record.context = context
    return record


_PARSERS = {letter: partial(_parse_in, context) if letter else parse
            for context, letter in enumerate(CONTEXT_LETTERS)}
_PARSERS["P"] = parse_program


def _mark_programs(lines: bytes, cpu: int) -> bytes:
    """Give the context P to the events of that CPU."""
    if b"C%d] " % cpu not in lines:
        return lines
    return re.sub(rb"(?m)^([0-9]+ \[C%d\]) " % cpu, rb"\1P ", lines)


class _Lines(Block):
    """Lines "TIME [CCPU]CONTEXT MESSAGE", from whose time and CPU `less` is to be taken.

    Showing a message needs no parse of the others, so the columns are made at their first use.
    """

    def __init__(self, spool: IO[bytes], size: int, offset: int, label: str,
                 less: tuple[int, int]) -> None:
        self._data, self._label, self._less = os.pread(spool.fileno(), size, offset), label, less

    def __getattr__(self, name: str) -> object:
        if name not in ("time", "cpu", "shapes", "shape", "first", "_numbers"):
            raise AttributeError(name)
        self._numbers = Numbers(self._data)
        lines = self._numbers.shapes()
        ids = dict(zip(dict.fromkeys(lines), count()))
        self.shapes = [self._shape(*line.decode(errors="surrogatepass").split("]", 1)[1]
                                   .split(" ", 1)) for line in ids]
        self.shape = np.fromiter(map(ids.__getitem__, lines), np.intp, len(lines))
        counts = self.by_shape([shape.numbers for shape in self.shapes], np.int64, slice(None))
        self.first = np.cumsum(counts + _LEADING) - counts
        self.time = self.numbers_at(self.first - 2) - ((self._less[0] + 2**63) % 2**64 - 2**63)
        self.cpu = self.numbers_at(self.first - 1) - self._less[1]
        return getattr(self, name)

    def _shape(self, context: str, message: str) -> Shape:
        return shape_of(self._label + message, _PARSERS[context])

    @cached_property
    def _parts(self) -> list[str]:
        """Each event's context, and then its message."""
        return _BEFORE_MESSAGE.split("\n" + self._data.decode(errors="surrogatepass")[:-1])[1:]

    def numbers_at(self, places: Array) -> Array:
        return self._numbers.values(places)

    def messages(self, which: Array) -> Texts:
        found = map(self._parts.__getitem__, (2 * which + 1).tolist())
        return Texts.of(list(map(self._label.__add__, found) if self._label else found))

    def exact_shape(self, event: int) -> Shape:
        return self._shape(*self._parts[2 * event:2 * event + 2])


def blocks(trace: Trace, label: str, spool: IO[bytes]) -> Iterator[Callable[[], Block]]:
    """A way to load each block, as often as need be.  The text waits in `spool`."""
    first = trace.first
    if trace.read_lines and first >= 0:
        pieces, less = trace.read_lines(), (first, 0)
    else:
        pieces = ("".join([f"{time - first} [C{cpu - NO_CPU}] {text}\n"
                           for time, cpu, text in batch]) for batch in trace.read())
        less = 0, -NO_CPU
    while data := "".join(islice(pieces, _PIECES)).encode(errors="surrogatepass"):
        data, offset = _mark_programs(data, PROGRAM_CPU + less[1]), spool.tell()
        spool.write(data)
        spool.flush()
        yield partial(_Lines, spool, len(data), offset, label, less)
