# SPDX-License-Identifier: GPL-2.0
"""The text of perf script."""
from __future__ import annotations

import re
import shutil
from collections.abc import Iterator
from itertools import islice

from ..model import NO_CPU, NS, Event, Gap, Trace, TraceError, batched
from ..textfile import TextFile
from .foreign import Losses, Sample, message, parse_time, resembles_event, use_clock

MAGIC = (b"PERFILE2", b"2ELIFREP")

OPENING = re.compile(r"# (?:captured on *|perf version ):")


def _sample_pattern(before_ids: str) -> re.Pattern[str]:
    """The columns of perf script -F, in its order.  Only the time is needed."""
    return re.compile(r"""
        (?!\#\s) \s* (?!\[\s*\d+\.\d+\])                    # not a comment, nor a kernel log's line
        (?:(?P<comm>\S.{0,63}?)(?<=\S)\s+(?!\s))??
        (?: %s (?P<pid>-?\d{1,10}/)? (?P<tid>-?\d{1,10})
            (?:(?(pid)\ *|(?<=[ \d]{5}))\ (?P<bare_cpu>[ \d]{2}\d))? \s+ )?      # the CPU under -L
        (?:\[(?P<cpu>(?(tid)-?\d{1,9}|(?:-\d\d|\d{3,9})))\]\s+)?
        (?:(?(tid)|(?(cpu)|(?=[KUHGgMESp ]{6}))) [KUHGgMESp]{1,6}\s+)?          # misc
        (?:\d{4}-\d\d-\d\d\ \d\d:\d\d:\d\d\.\d+\s+)?                            # tod
        (?P<stamp>\d{1,11}\.(?(tid)\d{1,9}|(?(cpu)\d{1,9}|\d{6,9}))):
        (?:\s(?P<text>.*))?$""" % before_ids, re.X)


_SAMPLE = _sample_pattern("")
# A line that begins with ftrace's COMM-PID [CPU] could be perf's too, but is no evidence for perf.
SIGNATURE = re.compile(rf"(?!.{{0,40}}?[^\s/]-\d+\s+[\[(]){_SAMPLE.pattern}", re.X)
# In a file without an id column, the 2 of "Web Content 2" belongs to the name.  There, a number
# counts as an id only if it follows a name and is padded as perf pads ids.
_SAMPLE_WITHOUT_IDS = _sample_pattern(r"(?(comm)(?:(?<=\s\s)|(?=[-\d/]{5}))|(?!))")
_LINES_THAT_TELL = 1000
_COMM_WIDTH = 16
_CPU_IN_NAME = re.compile(r"\s\[\d{3,}\]\s")
_FRAME = re.compile(r"(?:\t|\s{4})\s*[0-9a-f]{1,16}(?:\s|$)|\s*[0-9a-f]{1,16}\s.*\)\s*$")
_LOST = re.compile(r"\s*PERF_RECORD_LOST\w*:?(?:.*?\blost\D{0,20}(\d{1,20}))?")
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


def _choose_pattern(file: TextFile) -> re.Pattern[str]:
    for _, line in islice(file.again().lines(), _LINES_THAT_TELL):
        if match := _SAMPLE.match(line):
            ends_name = line[0] == " " and match.end("tid") == _COMM_WIDTH
            if not match["tid"] or (ends_name and match.start("tid") - match.end("comm") == 1):
                return _SAMPLE_WITHOUT_IDS
    return _SAMPLE


def _match_sample(pattern: re.Pattern[str], line: str) -> re.Match[str] | None:
    """None also if the line matches only because the name has swallowed an unknown column."""
    match = pattern.match(line)
    if match and (comm := match["comm"]):
        if len(comm) >= _COMM_WIDTH and ("  " in comm or resembles_event(comm)):
            return None
        if not match["tid"] and _CPU_IN_NAME.search(comm):
            return None
    return match


def _continue(sample: Sample, line: str) -> bool:
    """Add a line to the sample above it.  False if the line is no part of that sample."""
    if resembles_event(line):
        return False
    if _FRAME.match(line):
        sample.frames.append(line.strip())
    elif not line[0].isspace():
        return False
    elif sample.frames:
        sample.frames[-1] += " " + line.strip()     # the frame's source line, from -F +srcline
    else:
        sample.lines.append(line.rstrip())
    return True


def _parse(file: TextFile, trace: Trace, losses: Losses) -> Iterator[Event]:
    sample, in_command, pattern = None, False, _choose_pattern(file)
    latest: dict[int, int] = {}     # by CPU
    for number, line in file.lines():
        # A tab and an address begin a frame, whatever its symbol looks like.
        if sample and line[0] == "\t" and _FRAME.match(line):
            sample.frames.append(line.strip())
            continue
        match = _match_sample(pattern, line)
        if not match:
            if line.startswith("#"):
                # The header quotes the recorded command, newlines and all.
                in_command = line.startswith("# cmdline :")
                _parse_header(trace, line)
                continue
            if lost := _LOST.match(line):
                losses.add(NO_CPU, lost[1])
            if lost or in_command or (sample and _continue(sample, line)):
                continue
            file.skip(number, line)
        if sample:
            yield sample.event()
        sample, in_command = None, False
        if match:
            cpu = max(int(match["cpu"] or match["bare_cpu"] or NO_CPU), NO_CPU)
            text, time = match["text"] or "", parse_time(match["stamp"])
            if lost := _LOST.match(text):
                losses.add(cpu, lost[1])
                # A sum of the lost samples comes at the end, without a time of its own.
                if time > latest.get(cpu, 0):
                    trace.gaps.append(Gap(latest.get(cpu, 0), time, cpu, int(lost[1] or 0)))
            else:
                latest[cpu] = time
                sample = Sample(time, cpu, [message(match["comm"], match["tid"], text)])
    if sample:
        yield sample.event()


def read(file: TextFile, whole_header: bool = False) -> list[Trace]:
    """With `whole_header`, a header that names no clock proves that it was the default."""
    trace = Trace(file.name, "perf", clock="local_clock", clock_assumed=not whole_header)
    losses = Losses()
    trace.survey(_parse(file, trace, losses))
    losses.report([trace], file.name)
    trace.read = lambda: batched(_parse(file.again(), Trace(""), Losses()))
    if not trace.ordered and not whole_header and next(trace.read())[0][0] == 0:
        raise TraceError(f"{file.name}: its times start at 0 and go up and down, so they are "
                         "differences; run perf script without --deltatime")
    return [trace]
