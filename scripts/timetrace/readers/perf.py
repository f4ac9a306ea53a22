# SPDX-License-Identifier: GPL-2.0
"""The text of perf script."""
from __future__ import annotations

import re
import shutil
from collections.abc import Iterator

from ..model import NO_CPU, NS, Event, Trace, batched
from ..textfile import TextFile
from .foreign import Losses, Sample, message, use_clock

MAGIC = (b"PERFILE2", b"2ELIFREP")

_SAMPLE = re.compile(r"\s*(?!\[\s*\d+\.\d+\])(?:(?P<comm>\S.{0,31}?)\s+)??"
                     r"(?:(?:-?\d+/)?(?P<tid>-?\d+)\s+)?(?:\[(?P<cpu>-?\d{1,9})\]\s+)?"
                     r"(?P<stamp>\d{1,11}\.\d{6,9}):(?:\s(?P<text>.*))?$")
SIGNATURE = re.compile(rf"# perf version :|{_SAMPLE.pattern}")
_FRAME = re.compile(r"\s+[0-9a-f]{1,16}(?:\s|$)|[0-9a-f]{1,16} .*\)\s*$")
_LOST = re.compile(r"\s*PERF_RECORD_LOST\w*:?(?:.*?\blost\D*(\d{1,20}))?")
_FACT = re.compile(r"# (hostname|os release|arch|nrcpus avail) : (\S+)")
_FACT_KEYS = {"hostname": "host", "os release": "kernel", "arch": "arch", "nrcpus avail": "cpus"}
_CLOCK_ID = re.compile(r"# clockid: .*\((\d+)\)|# event : .*use_clockid = 1(?:.*clockid = (\d+))?")
_CLOCK_NAMES = {"0": "real", "1": "mono", "4": "mono_raw", "7": "boot", "11": "tai"}
_REFERENCE = re.compile(r"# reference time: .* = (\d{1,11})\.(\d{6}) \(TOD\) = "
                        r"(\d{1,11})\.(\d{9}) ")


def script_command(path: str) -> list[str]:
    inline = [] if shutil.which("addr2line") else ["--no-inline"]
    return ["perf", "script", "--header", "--ns", "--show-lost-events", *inline, "-i", path]


def _parse_header(trace: Trace, line: str) -> None:
    if fact := _FACT.match(line):
        trace.info[_FACT_KEYS[fact[1]]] = fact[2]
    elif clock := _CLOCK_ID.match(line):
        # perf leaves out an attribute that is zero, as CLOCK_REALTIME is.
        number = clock[1] or clock[2] or "0"
        use_clock(trace, _CLOCK_NAMES.get(number, f"clockid {number}"))
    elif reference := _REFERENCE.match(line):
        time = int(reference[3]) * NS + int(reference[4])
        real = int(reference[1]) * NS + int(reference[2]) * 1000
        trace.readings = [{"ticks": time, "real": real}]


def _parse(file: TextFile, trace: Trace, losses: Losses) -> Iterator[Event]:
    sample, in_command = None, False
    for number, line in file.lines():
        # The header quotes the recorded command, newlines and all.
        if line.startswith("#"):
            in_command = line.startswith("# cmdline :")
        elif in_command and not _SAMPLE.match(line):
            continue
        # A tab and an address begin a frame, whatever its symbol looks like.
        frame = sample and _FRAME.match(line)
        match = None if frame and line[0] == "\t" else _SAMPLE.match(line)
        if match:
            if sample:
                yield sample.event()
            cpu, text = max(int(match["cpu"] or NO_CPU), NO_CPU), match["text"] or ""
            if lost := _LOST.match(text):
                losses.add(cpu, lost[1])
                sample = None
            else:
                sample = Sample(match["stamp"], cpu, message(match["comm"], match["tid"], text))
        elif sample and frame:
            sample.frames.append(line.strip())
        elif sample and sample.frames and line[0].isspace():
            sample.frames[-1] += " " + line.strip()     # its source line, from -F +srcline
        elif line.startswith("#"):
            _parse_header(trace, line)
        elif lost := _LOST.match(line):
            losses.add(NO_CPU, lost[1])
        else:
            file.skip(number, line)
    if sample:
        yield sample.event()


def read(file: TextFile, whole_header: bool = False) -> list[Trace]:
    """With `whole_header`, a header that names no clock proves that it was the default."""
    trace = Trace(file.name, "perf", clock="local_clock", clock_assumed=not whole_header)
    losses = Losses()
    trace.survey(_parse(file, trace, losses))
    losses.report(file.name)
    trace.read = lambda: batched(_parse(file.again(), Trace(""), Losses()))
    return [trace]
