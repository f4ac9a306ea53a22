# SPDX-License-Identifier: GPL-2.0
"""Text inputs, read in pieces of bounded size."""
from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from .console import Progress, plural, printable
from .model import TraceError

_CHUNK = 1 << 16
MAX_LINE = 1 << 22

# The bytes of UTF-8 that begin no character which printable() would change.
_ORDINARY = bytes({9, *range(32, 127), *range(128, 256)} - {0xc2, 0xd8, 0xe2})
_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_EXAMPLES = 3


@dataclass
class TextFile:
    name: str       # what the user calls it
    path: str       # a regular file with the text: the same, or a temporary one
    doing: str = "reading"          # the word in the progress line, or "" for none
    skipped: int = 0                # lines that the reader could not use
    examples: list[tuple[int, str]] = field(default_factory=list)       # the first of those
    unfinished: tuple[int, str] | None = None   # a last line without its newline, and its number

    def again(self) -> TextFile:
        """The file for a later pass, which has nothing new to tell the user."""
        return TextFile(self.name, self.path, doing="")

    def chunks(self, with_unfinished: bool = False) -> Iterator[tuple[range, str]]:
        """Runs of whole lines, each with their numbers.

        A last line without a newline may have been cut anywhere, even inside a number, so it is
        put aside in `unfinished` unless the caller asks for it.
        """
        number = 1
        with open(self.path, encoding="utf-8-sig", errors="backslashreplace") as file, \
                Progress(f"{self.doing} {self.name}", os.path.getsize(self.path)) as progress:
            while chunk := file.read(_CHUNK):
                rest = file.readline(MAX_LINE)
                if len(rest) == MAX_LINE:
                    raise TraceError(f"{self.name}: not a trace: it has a line of more than "
                                     f"{MAX_LINE >> 20} MiB")
                chunk += rest
                # One quick scan both counts the lines and finds out if any needs cleaning.
                special = chunk.encode().translate(None, _ORDINARY)
                numbers = range(number, number + special.count(b"\n"))
                if len(special) != len(numbers):
                    chunk = printable(_TERMINAL_CODE.sub("", chunk))
                last = chunk[chunk.rfind("\n") + 1:]
                if numbers:
                    yield numbers, chunk.removesuffix(last)
                number = numbers.stop
                if last and with_unfinished:
                    yield range(number, number + 1), last + "\n"
                elif last.strip():
                    self.unfinished = number, last
                if self.doing:
                    progress.show(file.buffer.tell())

    def whole(self) -> str:
        return "".join(chunk for _, chunk in self.chunks(with_unfinished=True))

    def lines(self) -> Iterator[tuple[int, str]]:
        for numbers, chunk in self.chunks():
            yield from numbered(numbers, chunk)

    def skip(self, number: int, line: str) -> None:
        """Remember a line that a reader could not use."""
        self.skipped += 1
        if len(self.examples) < _EXAMPLES:
            self.examples.append((number, line))

    def unread(self) -> Iterator[str]:
        """What the reader has left out, in words."""
        if self.skipped:
            yield (f"skipped {plural(self.skipped, 'line')} that could not be read:"
                   + "".join(f"\n  line {n}: {line.strip()[:100]}" for n, line in self.examples)
                   + "\n  ..." * (self.skipped > len(self.examples)))
        if self.unfinished:
            number, line = self.unfinished
            yield (f"line {number} has no newline, so it may be cut off, and is left out; if it is "
                   f"whole, add the newline:\n  {line.strip()[:100]}")


def numbered(numbers: range, chunk: str) -> Iterator[tuple[int, str]]:
    """The lines of a chunk that are not blank."""
    return ((n, line) for n, line in zip(numbers, chunk.split("\n")) if line.strip())
