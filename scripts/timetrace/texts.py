# SPDX-License-Identifier: GPL-2.0
"""Many texts as a few templates and their numbers.  This is how typed columns become text."""
from __future__ import annotations

import struct
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

import numpy as np

from .arrays import Array
from .model import TraceError

# What stands for a number in a template.  No message has control characters of its own.
DECIMAL, HEX, THREE_DIGITS = "\1", "\2", "\3"

_FORMATS = {DECIMAL: "%d", HEX: "%#x", THREE_DIGITS: "%03d"}
_LENGTH = struct.Struct("N")
_fillers: list[subprocess.Popen[bytes]] = []


@contextmanager
def filled_by(command: list[str]) -> Iterator[None]:
    """Meanwhile, let tools/columns/fill.c do what the % operator does otherwise."""
    # It is out of the way of Ctrl-C, and ends when its pipes are closed.
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          start_new_session=True) as filler:
        _fillers.append(filler)
        try:
            yield
        finally:
            _fillers.pop()
            with suppress(BrokenPipeError):     # or it would pass for that of our own output
                assert filler.stdin
                filler.stdin.close()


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

    def filled(self) -> Iterator[bytes]:
        """All the texts in a row, in pieces."""
        if _fillers:
            yield from self._filled_by(_fillers[-1])
            return
        counts = np.array([sum(map(each.count, _FORMATS)) for each in self.templates],
                          np.int64)[self.template]
        places = np.repeat(self.first - np.cumsum(counts) + counts, counts)
        numbers = self.numbers[places + np.arange(len(places))].view(np.uint64)
        text = as_format("".join(map(self.templates.__getitem__, self.template.tolist())))
        yield (text % tuple(numbers.tolist())).encode(errors="surrogatepass")

    def _filled_by(self, filler: subprocess.Popen[bytes]) -> Iterator[bytes]:
        assert filler.stdin and filler.stdout
        templates = "\0".join([*self.templates, ""]).encode(errors="surrogatepass")
        rows = np.stack([self.template, self.first], 1).astype(np.uint32, copy=False)
        with suppress(BrokenPipeError, struct.error):
            filler.stdin.writelines([
                struct.pack("3N", len(self.numbers), len(rows), len(templates)),
                self.numbers.data, rows.ravel().data, templates])
            filler.stdin.flush()
            while size := _LENGTH.unpack(filler.stdout.read(_LENGTH.size))[0]:
                yield filler.stdout.read(size)
            return
        raise TraceError("tt has stopped before its work was done")

    def strings(self) -> list[str]:
        if not len(self.numbers) or not len(self.template):
            return list(map(self.templates.__getitem__, self.template.tolist()))
        lines = self._replace(templates=[each + "\n" for each in self.templates])
        return b"".join(lines.filled()).decode(errors="surrogatepass").split("\n")[:-1]


def rows(*columns: Texts) -> Iterator[bytes]:
    """The first text of each column, then the second of each, and so on."""
    return Texts.mixed(len(columns[0].template) * len(columns), [
        (slice(n, None, len(columns)), column) for n, column in enumerate(columns)]).filled()
