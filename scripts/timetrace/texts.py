# SPDX-License-Identifier: GPL-2.0
"""Many texts as a few templates and their numbers.  This is how typed columns become text."""
from __future__ import annotations

import mmap
import socket
import struct
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

import numpy as np

from .arrays import Array
from .model import TraceError
from .output import Bytes

# What stands for a number in a template.  No message has control characters of its own.
DECIMAL, HEX, THREE_DIGITS = "\1", "\2", "\3"

_FORMATS = {DECIMAL: "%d", HEX: "%#x", THREE_DIGITS: "%03d"}
_LENGTH = struct.Struct("N")
_fillers: list[tuple[socket.socket, int]] = []      # for the requests, and for the texts


@contextmanager
def filled_by(command: list[str]) -> Iterator[None]:
    """Meanwhile, let tools/columns/fill.c do what the % operator does otherwise."""
    ours, its = socket.socketpair()
    # It is out of the way of Ctrl-C, and ends when the socket is closed.
    with tempfile.TemporaryFile(prefix="timetrace-") as file, subprocess.Popen(
            command, stdin=its.fileno(), stdout=file, start_new_session=True), ours:
        its.close()
        _fillers.append((ours, file.fileno()))
        try:
            yield
        finally:
            _fillers.pop()


def as_format(template: str) -> str:
    template = template.replace("%", "%%")
    for mark, form in _FORMATS.items():
        template = template.replace(mark, form)
    return template


class Texts(NamedTuple):
    """Text n is templates[template[n]], with the numbers from numbers[first[n]] on."""

    templates: list[str]
    template: Array
    first: Array
    numbers: Array      # of 64 bits, and printed without a sign

    @classmethod
    def of(cls, templates: list[str], template: Array | None = None, *numbers: Array) -> Texts:
        """Each of `numbers` has one for each text.  Without `template`, each is used once."""
        template = np.arange(len(templates)) if template is None else template
        return cls(templates, template, np.arange(len(template)) * len(numbers),
                   np.stack(numbers, 1).ravel() if numbers else np.empty(0, np.int64))

    @classmethod
    def mixed(cls, size: int, parts: Sequence[tuple[Array | slice, Texts]]) -> Texts:
        """Each part's texts go to the places that it names."""
        templates, count = list[str](), 0
        template, first = np.empty((2, size), np.uint32)
        for places, part in parts:
            template[places], first[places] = part.template + len(templates), part.first + count
            templates += part.templates
            count += len(part.numbers)
        return cls(templates, template, first, np.concatenate([part.numbers for _, part in parts]))

    def only(self, which: Array) -> Texts:
        return self._replace(template=self.template[which], first=self.first[which])

    def filled(self) -> Bytes:
        """All the texts in a row.  The result lasts until the next call."""
        if _fillers:
            return self._filled_by(*_fillers[-1])
        counts = np.array([sum(map(each.count, _FORMATS)) for each in self.templates],
                          np.int64)[self.template]
        places = np.repeat(self.first - np.cumsum(counts) + counts, counts)
        numbers = self.numbers[places + np.arange(len(places))].view(np.uint64)
        text = as_format("".join(map(self.templates.__getitem__, self.template.tolist())))
        return (text % tuple(numbers.tolist())).encode(errors="surrogatepass")

    def _filled_by(self, filler: socket.socket, file: int) -> Bytes:
        templates = "\0".join([*self.templates, ""]).encode(errors="surrogatepass")
        rows = np.stack([self.template, self.first], 1).astype(np.uint32, copy=False)
        with suppress(ConnectionError, struct.error):
            filler.sendall(struct.pack("3N", len(self.numbers), len(rows), len(templates)))
            for data in self.numbers.data, rows.ravel().data, memoryview(templates):
                filler.sendall(data)
            [size] = _LENGTH.unpack(filler.recv(_LENGTH.size, socket.MSG_WAITALL))
            return mmap.mmap(file, size, access=mmap.ACCESS_READ) if size else b""
        raise TraceError("tt has stopped before its work was done")

    def strings(self) -> list[str]:
        if not len(self.numbers) or not len(self.template):
            return list(map(self.templates.__getitem__, self.template.tolist()))
        lines = self._replace(templates=[each + "\n" for each in self.templates])
        return str(lines.filled(), "utf-8", "surrogatepass").split("\n")[:-1]


def rows(*columns: Texts) -> Texts:
    """The first text of each column, then the second of each, and so on."""
    return Texts.mixed(len(columns[0].template) * len(columns), [
        (slice(n, None, len(columns)), column) for n, column in enumerate(columns)])
