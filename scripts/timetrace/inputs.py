# SPDX-License-Identifier: GPL-2.0
"""From the names on the command line to Traces: recognise each input by its content."""
from __future__ import annotations

import os
import shutil
import stat
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from typing import IO

from .console import note
from .model import Trace, TraceError
from .readers import cooked, exported, ftrace, log, native, perf
from .textfile import TextFile

PROC = "/proc/timetrace"
STDIN = "-"

_NOT_TEXT = {
    (b"\xff\xfe", b"\xfe\xff"): "it is UTF-16; save it as UTF-8",
    (b"\x1f\x8b", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"BZh", b"PK\x03\x04"):
        "it is compressed; unpack it, or pipe it in and name the input -",
}


def default_input() -> str:
    piped = not stat.S_ISCHR(os.fstat(0).st_mode)
    if os.path.exists(PROC):
        if piped:
            note(f"reading {PROC}; to read standard input, name it as -")
        return PROC
    if piped and sys.stdin.buffer.peek(1):    # type: ignore[attr-defined]
        return STDIN
    raise TraceError(f"{PROC} does not exist: load the timetrace module, or name a file")


class Inputs:
    """Opens inputs, and owns the temporary files that let each be read more than once."""

    def __init__(self, dump: int | None = None) -> None:
        self._dump = dump
        self._temporary: list[str] = []
        self._only_copy: str | None = None

    def __enter__(self) -> Inputs:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        # Reading the module's trace emptied it, so a failure must not take our copy too.
        if self._only_copy and kind and kind is not BrokenPipeError:
            self._temporary.remove(self._only_copy)
            note(f"the trace that was read from {PROC} is kept in {self._only_copy}")
        for path in self._temporary:
            os.unlink(path)

    def _create(self) -> IO[bytes]:
        file = tempfile.NamedTemporaryFile(prefix="timetrace-", delete=False)
        self._temporary.append(file.name)
        return file

    def _copy(self, source: IO[bytes]) -> str:
        with self._create() as copy:
            shutil.copyfileobj(source, copy)
        return copy.name

    def _rereadable(self, name: str) -> str:
        if name == STDIN:
            return self._copy(sys.stdin.buffer)
        status = os.stat(name)
        if stat.S_ISCHR(status.st_mode) and name != os.devnull:
            raise TraceError(f"{name}: not a trace: it is a device; save its output to a file")
        # Files in /proc and tracefs claim to be empty, and change as they are read.
        if stat.S_ISREG(status.st_mode) and status.st_size:
            return os.path.abspath(name)
        with open(name, "rb") as source:
            copy = self._copy(source)
        if os.path.realpath(name) == os.path.realpath(PROC):
            self._only_copy = copy
        return copy

    def _run(self, name: str, command: list[str]) -> TextFile:
        """The text that a tool makes of its own file.  What it warns of is passed on."""
        tool = " ".join(command[:2])
        if not shutil.which(command[0]):
            raise TraceError(f"{name}: reading it takes {command[0]}, which is not installed; "
                             f"install it, or give the output of {tool}")
        with self._create() as text:
            result = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=text,
                                    stderr=subprocess.PIPE, errors="backslashreplace")
        said = "".join(f"\n  {line}" for line in result.stderr.splitlines() if line.strip())
        if result.returncode:
            raise TraceError(f"{name}: {tool} failed with status {result.returncode}{said}")
        if said:
            note(f"{name}: {tool} says:{said}")
        return TextFile(name, text.name)

    def _reader(self, file: TextFile) -> Callable[[TextFile], list[Trace]] | None:
        """The reader that knows the most lines, in the first chunk where any knows one."""
        # A message can quote another format's line, so of equals the stricter comes first.
        readers: list[tuple[Callable[[str], object], Callable[[TextFile], list[Trace]]]] = [
            (native.SIGNATURE.match, native.read), (cooked.SIGNATURE.match, cooked.read),
            (ftrace.SIGNATURE.match, ftrace.read), (perf.SIGNATURE.match, perf.read),
            (log.SIGNATURE.match, partial(log.read, only=self._dump))]
        for _, chunk in file.chunks():
            lines = chunk.split("\n")
            votes = [sum(1 for line in lines if knows(line)) for knows, _ in readers]
            # Our CSV and JSON show what they are on one line only, ahead of every event.
            for line in lines:
                if any(knows(line) for knows, _ in readers):
                    break
                if exported.SIGNATURE.match(line):
                    return exported.read
            if any(votes):
                return readers[votes.index(max(votes))][1]
        return None

    def read(self, name: str) -> list[Trace]:
        if os.path.isfile(os.path.join(name, "data")):      # from perf record --threads
            return perf.read(self._run(name, perf.script_command(name)), whole_header=True)
        path = self._rereadable(name)
        with open(path, "rb") as binary:
            start = binary.read(16)
        if start.startswith(perf.MAGIC):
            return perf.read(self._run(name, perf.script_command(path)), whole_header=True)
        if start.startswith(ftrace.MAGIC):
            dump = "".join(text for _, text in self._run(name, ftrace.dump_command(path)).chunks())
            return ftrace.read(self._run(name, ftrace.report_command(path)), dump)
        file = TextFile(name, path)
        cause = next((cause for magic, cause in _NOT_TEXT.items() if start.startswith(magic)), "")
        if not cause and (reader := self._reader(file)):
            return reader(file)
        if not cause:
            cause = ("no line is from timetrace, a log dump, ftrace or perf script" if start
                     else "it is empty")
        raise TraceError(f"{name}: not a trace: {cause}")
