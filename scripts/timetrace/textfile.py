# SPDX-License-Identifier: GPL-2.0
"""Text inputs, read in pieces of bounded size."""
from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

from .console import Progress, note, plural
from .model import TraceError

_CHUNK = 1 << 16
MAX_LINE = 1 << 22

_CONTROL_BYTES = bytes([*range(9), *range(11, 32), 127])
_CONTROL = re.compile(b"[%s]" % re.escape(_CONTROL_BYTES))
_TERMINAL_CODE = re.compile(rb"\x1b\[[0-9;?]*[A-Za-z]")


def _printable(chunk: str) -> str:
    """Drop a terminal's colours, and write other control characters as the module does."""
    data = chunk.encode()
    if len(data.translate(None, _CONTROL_BYTES)) == len(data):
        return chunk
    return _CONTROL.sub(lambda c: b"\\x%02x" % ord(c[0]), _TERMINAL_CODE.sub(b"", data)).decode()


@dataclass
class TextFile:
    name: str       # what the user calls it
    path: str       # a regular file with the text: the same, or a temporary one

    def chunks(self, quiet: bool = False) -> Iterator[tuple[int, str]]:
        """Runs of whole lines, each with the number of its first."""
        number = 1
        with open(self.path, encoding="utf-8-sig", errors="backslashreplace") as file, \
                Progress(f"reading {self.name}", os.path.getsize(self.path)) as progress:
            while chunk := file.read(_CHUNK):
                rest = file.readline(MAX_LINE)
                if len(rest) == MAX_LINE:
                    raise TraceError(f"{self.name}: not a trace: it has a line of more than "
                                     f"{MAX_LINE >> 20} MiB")
                chunk += rest
                yield number, _printable(chunk if chunk.endswith("\n") else chunk + "\n")
                number += chunk.count("\n")
                if not quiet:
                    progress.show(file.buffer.tell())

    def lines(self, quiet: bool = False) -> Iterator[tuple[int, str]]:
        for number, chunk in self.chunks(quiet):
            yield from numbered(number, chunk)


def numbered(number: int, chunk: str) -> Iterator[tuple[int, str]]:
    """The lines of a chunk that are not blank."""
    return ((n, line) for n, line in enumerate(chunk.split("\n"), number) if line.strip())


class Skipped:
    """Lines that a reader could not use.  They are reported once, when it has finished."""

    def __init__(self, file: TextFile) -> None:
        self._name = file.name
        self._count = 0
        self._examples: list[str] = []

    def add(self, number: int, line: str) -> None:
        self._count += 1
        if len(self._examples) < 3:
            self._examples.append(f"\n  line {number}: {line.strip()[:100]}")

    def __enter__(self) -> Skipped:
        return self

    def __exit__(self, *_: object) -> None:
        if self._count:
            note(f"{self._name}: skipped {plural(self._count, 'line')} that could not be read:"
                 + "".join(self._examples) + ("\n  ..." if self._count > 3 else ""))
