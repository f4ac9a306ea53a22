# SPDX-License-Identifier: GPL-2.0
"""Text inputs, read in pieces of bounded size."""
from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from .console import Progress, note, plural
from .model import TraceError

_CHUNK = 1 << 16
MAX_LINE = 1 << 22

_ORDINARY = bytes([9, *range(32, 127), *range(128, 256)])
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")
_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


def _printable(chunk: str) -> str:
    """Drop a terminal's colours, and write other control characters as the module does."""
    return _CONTROL.sub(lambda c: f"\\x{ord(c[0]):02x}", _TERMINAL_CODE.sub("", chunk))


@dataclass
class TextFile:
    name: str       # what the user calls it
    path: str       # a regular file with the text: the same, or a temporary one
    shows_progress: bool = True
    _skipped: int = 0
    _examples: list[str] = field(default_factory=list)

    def again(self) -> TextFile:
        """The file for a later pass, which has nothing new to tell the user."""
        return TextFile(self.name, self.path, shows_progress=False)

    def chunks(self) -> Iterator[tuple[range, str]]:
        """Runs of whole lines, each with their numbers."""
        number = 1
        with open(self.path, encoding="utf-8-sig", errors="backslashreplace") as file, \
                Progress(f"reading {self.name}", os.path.getsize(self.path)) as progress:
            while chunk := file.read(_CHUNK):
                rest = file.readline(MAX_LINE)
                if len(rest) == MAX_LINE:
                    raise TraceError(f"{self.name}: not a trace: it has a line of more than "
                                     f"{MAX_LINE >> 20} MiB")
                chunk += rest
                if not chunk.endswith("\n"):
                    chunk += "\n"
                # One quick scan both counts the lines and finds out if any needs cleaning.
                special = chunk.encode().translate(None, _ORDINARY)
                numbers = range(number, number + special.count(b"\n"))
                yield numbers, chunk if len(special) == len(numbers) else _printable(chunk)
                number = numbers.stop
                if self.shows_progress:
                    progress.show(file.buffer.tell())

    def lines(self) -> Iterator[tuple[int, str]]:
        for numbers, chunk in self.chunks():
            yield from numbered(numbers, chunk)

    def skip(self, number: int, line: str) -> None:
        """Remember a line that a reader could not use."""
        self._skipped += 1
        if len(self._examples) < 3:
            self._examples.append(f"\n  line {number}: {line.strip()[:100]}")

    def report_skipped(self) -> None:
        if self._skipped:
            note(f"{self.name}: skipped {plural(self._skipped, 'line')} that could not be read:"
                 + "".join(self._examples) + "\n  ..." * (self._skipped > len(self._examples)))


def numbered(numbers: range, chunk: str) -> Iterator[tuple[int, str]]:
    """The lines of a chunk that are not blank."""
    return ((n, line) for n, line in zip(numbers, chunk.split("\n")) if line.strip())
