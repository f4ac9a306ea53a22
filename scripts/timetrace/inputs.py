# SPDX-License-Identifier: GPL-2.0
"""From the names on the command line to Traces: recognise each input by its content."""
from __future__ import annotations

import os
import re
import shutil
import stat
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from typing import IO

from . import losses
from .console import Progress, note, one_line
from .live import LiveTrace
from .model import Trace, TraceError
from .readers import cooked, exported, ftrace, log, native, perf
from .textfile import TextFile

PROC = "/proc/timetrace"
STDIN = "-"

_POLL_SECONDS = 0.05
_CHECKOUTS_TT = os.path.normpath(os.path.join(os.path.realpath(__file__), "../../../tools/tt"))
# The version of the blocks that readers/binary.py reads.
_COLUMNS = ["--columns", "2"]

# This much of a line shows its format.
_TELLING = 300
_NOT_TEXT = {
    (b"\xff\xfe", b"\xfe\xff"): "it is UTF-16; save it as UTF-8",
    (b"\x1f\x8b", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"BZh", b"PK\x03\x04"):
        "it is compressed; unpack it, or pipe it in and name the input -",
}

_STAMP = re.compile(r"\d\.\d{3}|\d{9}|\d(?:us.?)?:\s|\d\s+\[C")
_NEEDS_TIMES = ("perf script needs its time field, and tracefs needs context-info on and raw, hex, "
                "bin and verbose off")

Reader = Callable[[TextFile], list[Trace]]


def title(name: str) -> str:
    """What messages and options call an input."""
    return "stdin" if name == STDIN else one_line(name)


def _is_live(status: os.stat_result) -> bool:
    return os.path.exists(PROC) and os.path.samestat(status, os.stat(PROC))


def _pieces(descriptor: int) -> Iterator[bytes]:
    return iter(partial(os.read, descriptor, 1 << 20), b"")


def default_input() -> str:
    piped = sys.stdin is not None and not stat.S_ISCHR(os.fstat(0).st_mode)
    if os.path.exists(PROC):
        if piped:
            note(f"reading {PROC}; to read standard input, name it as -")
        return PROC
    if piped:
        note(f"{PROC} does not exist; reading standard input")
        return STDIN
    raise TraceError(f"{PROC} does not exist: load the timetrace module, or name a file")


def _refuse_unless_idle(file: TextFile, traces: list[Trace]) -> None:
    """Of the inputs without events, accept only a timetrace that really recorded none.

    Such a trace is a result, and its clock lines can still place the events of other tools.
    """
    ours = [trace for trace in traces if trace.hz]
    if any(trace.counts.get("shown") for trace in traces):
        why = "the events that its header promises are missing"
    elif ours and all("shown" in trace.counts for trace in ours):
        return
    elif file.skipped:
        why = ("its lines are in an unknown layout" if any(
            _STAMP.search(line) for _, line in file.examples) else "its lines have no time stamps")
        why += "" if ours else f"; {_NEEDS_TIMES}"
    elif file.unfinished:
        why = "it is cut off"
    elif ours:
        return
    else:
        why = "the tool that wrote it recorded no event"
    raise TraceError(f"{file.name}: nothing to read: {why}")


class Inputs(ExitStack):
    """Opens inputs, and owns the temporary files that let each be read more than once."""

    def __init__(self, dump: int | None = None, saving: bool = False,
                 columns: bool = True) -> None:
        """`saving`: all that the input has is to be written to a file, and then saved() called.

        `columns`: the events will go into columns, which needs numpy, and not straight to text.
        """
        super().__init__()
        self._dump, self._saving, self._columns = dump, saving, columns
        self._live: list[LiveTrace] = []
        self._has_filler = False

    def saved(self) -> None:
        for live in self._live if self._saving else ():
            live.empty()

    def _create(self) -> IO[bytes]:
        file = tempfile.NamedTemporaryFile(prefix="timetrace-", delete=False)
        self.callback(os.unlink, file.name)
        return file

    def _copy(self, pieces: Iterable[bytes], what: str) -> str:
        with self._create() as copy, Progress(what) as progress:
            for piece in pieces:
                copy.write(piece)
                progress.show(copy.tell())
        return copy.name

    def _copy_live(self) -> str:
        self._live.append(live := LiveTrace(PROC))
        self.callback(live.finish)
        copy = self._copy(live.pieces(), f"reading {PROC}")
        if not self._saving:
            live.close()        # recording goes on, however long a pager keeps us waiting
        return copy

    def _rereadable(self, name: str) -> str:
        if name == STDIN and sys.stdin is None:
            raise TraceError("standard input is closed")
        status = os.stat(0 if name == STDIN else name)
        if _is_live(status):
            return self._copy_live()
        if name == STDIN:
            return self._copy(_pieces(0), "reading stdin")
        if stat.S_ISCHR(status.st_mode) and name != os.devnull:
            raise TraceError(f"{title(name)}: not a trace: it is a device; save its output to a "
                             "file")
        # Files in /proc and tracefs claim to be empty, and change as they are read.
        if stat.S_ISREG(status.st_mode) and status.st_size and status.st_nlink:
            return os.path.realpath(name)
        with open(name, "rb") as source:
            return self._copy(_pieces(source.fileno()), f"reading {name}")

    def _run(self, name: str, command: list[str], source: str = os.devnull) -> TextFile:
        """Run tt, perf or trace-cmd to decode its file.  Its warnings become a note."""
        tool = f"{os.path.basename(command[0])} {command[1]}".removesuffix(" --columns")
        if not shutil.which(command[0]):
            advice = native.GETTING_TT if command[0] == "tt" else "install it"
            raise TraceError(f"{name}: reading it takes {command[0]}, which is not installed; "
                             f"{advice}, or give the output of {tool}")
        with self._create() as errors, self._create() as out, open(source, "rb") as stdin, \
                Progress(f"reading {name}", os.path.getsize(source)) as progress, \
                subprocess.Popen(command, stdin=stdin, stdout=out, stderr=errors) as child:
            try:
                while child.returncode is None:
                    # The tool moves the positions of the files that it shares with us.
                    progress.show((out if source == os.devnull else stdin).tell())
                    with suppress(subprocess.TimeoutExpired):
                        child.wait(_POLL_SECONDS if sys.stderr.isatty() else None)
            finally:
                child.kill()
        said = "".join(f"\n  {line}" for line in TextFile(tool, errors.name).whole().split("\n")
                       if line.strip())
        if child.returncode and command[0] == "trace-cmd" and "unrecognized option" in said:
            raise TraceError(f"{name}: reading it takes {ftrace.NEEDED}, and this one is older; "
                             "install a newer one, or give the output of trace-cmd report -t")
        if child.returncode and _COLUMNS[0] in said:
            raise TraceError(f"{name}: reading it takes the tt of this release, and {command[0]} "
                             f"is of another; {native.GETTING_TT}")
        if child.returncode:
            raise TraceError(f"{name}: {tool} failed with status {child.returncode}{said}")
        if said:
            note(f"{tool} says:{said}", about=name)
        return TextFile(name, out.name)

    def _recognise(self, file: TextFile) -> Reader | None:
        """Go by a header that comes before every event, or else by the most events' lines.

        Only the first chunk that has any such line is looked at.
        """
        read_log = partial(log.read, only=self._dump)
        read_native = partial(native.read, only=self._dump)
        openings: dict[re.Pattern[str], Reader] = {
            exported.CSV_OPENING: exported.read_csv, exported.JSON_OPENING: exported.read_json,
            native.OPENING: read_native, ftrace.OPENING: ftrace.read, perf.OPENING: perf.read,
            log.OPENING: read_log}
        # A message can quote another format's line, so on a tie the stricter format wins.
        signatures: dict[re.Pattern[str], Reader] = {
            native.SIGNATURE: read_native, cooked.SIGNATURE: cooked.read,
            ftrace.SIGNATURE: ftrace.read, perf.SIGNATURE: perf.read, log.SIGNATURE: read_log}
        for _, chunk in file.chunks(with_unfinished=True):
            votes = dict.fromkeys(signatures.values(), 0)
            for line in (line[:_TELLING] for line in chunk.split("\n")):
                readers = [read for signature, read in signatures.items() if signature.match(line)]
                if not any(votes.values()) and readers in ([], [read_log]):
                    for opening, read in openings.items():
                        if opening.match(line):
                            return read
                for read in readers:
                    votes[read] += 1
            if any(votes.values()):
                return max(votes, key=votes.__getitem__)
        return None

    def _open_binary(self, name: str, path: str) -> tuple[TextFile, Reader]:
        tt = shutil.which("tt") or shutil.which(_CHECKOUTS_TT) or "tt"
        if not self._columns:
            return self._run(name, [tt, "print", path]), native.read
        from . import texts
        from .readers import binary
        columns = self._run(name, [tt, *_COLUMNS, name], path)
        if not self._has_filler:
            self.enter_context(texts.filled_by([tt, *_COLUMNS]))
            self._has_filler = True
        return columns, lambda file: binary.read(name, file.path)

    def _open(self, name: str) -> tuple[TextFile, Reader]:
        read_perf = partial(perf.read, whole_header=True)
        if os.path.isfile(os.path.join(name, "data")):      # from perf record --threads
            return self._run(title(name), perf.script_command(os.path.realpath(name))), read_perf
        path, name = self._rereadable(name), title(name)
        with open(path, "rb") as binary:
            start = binary.read(16)
        if start.startswith(native.BINARY_MAGIC):
            return self._open_binary(name, path)
        if start.startswith(perf.MAGIC):
            return self._run(name, perf.script_command(path)), read_perf
        if start.startswith(ftrace.MAGIC):
            dump = self._run(name, ftrace.dump_command(path)).whole()
            return self._run(name, ftrace.report_command(path)), partial(
                ftrace.read, dump=dump, twin=partial(self._run, name, ftrace.flags_command(path)))
        for magic, cause in _NOT_TEXT.items():
            if start.startswith(magic):
                raise TraceError(f"{name}: not a trace: {cause}")
        file = TextFile(name, path)
        if reader := self._recognise(file):
            return file, reader
        raise TraceError(f"{name}: not a trace: " + (
            "it has no time stamps as timetrace, a log dump, ftrace or perf script write them; "
            + _NEEDS_TIMES if start else "it is empty"))

    def read(self, name: str) -> list[Trace]:
        file, reader = self._open(name)
        traces = reader(file)
        for text in file.unread():
            losses.flaw(traces[:1], text, file.name)
        self._saving &= not any(trace.flaws for trace in traces)
        if not any(trace.size for trace in traces):
            _refuse_unless_idle(file, traces)
            note("the trace has no events", about=file.name)
        return traces
