# SPDX-License-Identifier: GPL-2.0
"""The text of tracefs's trace and trace_pipe, and of trace-cmd report."""
from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, cached_property, lru_cache, partial
from itertools import groupby, islice
from operator import itemgetter

from ..fields import Context
from ..model import BATCH, NO_CPU, Batch, Gap, Trace, TraceError, batched
from ..textfile import TextFile
from .foreign import (CONTEXT_LETTERS, Losses, Sample, message, parse_time, resembles_event,
                      use_clock)

MAGIC = (b"\x17\x08Dtracing",)
# The first version that has the options in report_command() and dump_command().
NEEDED = "trace-cmd 3.0 or later"
OPENING = re.compile(r"\s*(?:# tracer: |cpus=\d+\s*$)")

SIGNATURE = _EVENT = re.compile(r"""
    (?!\#\s) (?:(?P<instance>[^\s:]+):\s)?
    \s* (?P<comm>\S.{0,63}?)?? -(?P<pid>\d{1,10}) \s+
    (?:\(\s*[-\d]+\)\s+)?                                   # record-tgid
    (?: \[(?P<cpu>\d{1,9})\] \s* (?:(?P<info>[A-Za-z.][\w.]{3,9})\s+)?   # irq-info's flags
      | (?P<bare_cpu>\d{1,9}) (?P<flags>[A-Za-z.][\w.]{2,9}?)    # latency-format, or report -l,
        (?:\s+|(?P<joined>)(?=\d{12})) )                    # which leaves no space before 12 digits
    (?: (?P<us>\d{1,17})us\s?[-+!\#*@$]? | (?P<stamp>\d{1,20}(?:\.\d{1,9})?) ) :
    \s* (?:\(\+-?\d+\)\s+)?                                 # report --ts-diff
    (?P<name>\S+:(?=\s))? \s* (?P<text>.*)""", re.X)
_FRAME = re.compile(r"\s*=> (.*)")
_LOST = re.compile(r"(?:\S+:\s)?\s*CPU:(\d{1,9}) \[(?:LOST )?(?:(\d{1,20}) )?EVENTS(?: DROPPED)?\]")
_ENTRIES = re.compile(r"# (?:entries-in-buffer/entries-written: |latency: \d+ us, #)"
                      r"(\d{1,20})/(\d{1,20})")
_PREAMBLE = re.compile(r"\s*(?:#(?:$|[\s#])|cpus=\d+\s*$|version = \d+\s*$|CPU \d+ is empty)")
# The events whose message is whatever a program wrote, so its next line can look like anything.
_FREE_TEXT = {"print:", "bprint:", "bputs:", "tracing_mark_write:"}
# trace-cmd can print the first frame of these on the event's own line.
_STACKS = {"kernel_stack:", "user_stack:"}
# Since Linux 5.15.
_USUAL_FLAGS = 5
# The column of these letters differs between kernels, but no other column has them.
_CONTEXTS = {"s": Context.SOFTIRQ, "h": Context.IRQ, "H": Context.IRQ, "z": Context.NMI,
             "Z": Context.NMI}

# In the output of trace-cmd dump.  The kernel's list has the main buffer's clock in brackets.
_BUFFER_CLOCK = re.compile(r'\[buffer "(.*)", "(.*)" clock')
_MAIN_CLOCK = re.compile(r"^[\w \t-]*\[([a-z][\w-]*)\][\w -]*$", re.M)
_UNAME = re.compile(r"^\s*Linux (\S+) (\S+) (\S+)$", re.M)
_CLOCK_KEYS = {"local": "sched_clock", "global": "local_clock", "perf": "local_clock",
               "x86-tsc": "ticks", "ppc-tb": "ticks"}

# What sets one clock's events apart from the others in a file; each clock makes a Trace.
#  - The instance, where clocks are named.  Instances can have different clocks, and trace-cmd 3.1
#    may then store the wrong name for one, so each is checked by itself.
#  - Whether the times are in ns, and not plain counts.
#  - Whether they count from the start of the trace.
_Clock = tuple[str, bool, bool]


def report_command(path: str) -> list[str]:
    return ["trace-cmd", "report", "-t", "--raw-ts", "-i", path]


def flags_command(path: str) -> list[str]:
    """The same lines with flags, which trace-cmd 3.1 prints only beside names that it has cut."""
    return [*report_command(path), "-l"]


def dump_command(path: str) -> list[str]:
    return ["trace-cmd", "dump", "--summary", "--options", "--clock", "-i", path]


@lru_cache(maxsize=1024)
def _context(flags: str | None) -> Context:
    return (next((_CONTEXTS[flag] for flag in flags if flag in _CONTEXTS), Context.TASK) if flags
            else Context.UNKNOWN)


class _Parser:
    """One pass over a file."""

    def __init__(self, file: TextFile, by_instance: bool,
                 twin: Callable[[], TextFile] | None = None) -> None:
        """`twin` gives the output of flags_command(), and is called only if flags are missing."""
        self._file, self._by_instance, self._twin = file, by_instance, twin
        self._from_tracefs = False
        self.losses = Losses()
        self.gaps: dict[_Clock, list[Gap]] = defaultdict(list)
        self._lost: dict[int, int] = {}     # by CPU, until its next event shows the clock
        self._latest: dict[tuple[_Clock, int], int] = {}

    @cached_property
    def _flag_count(self) -> int:
        """How many flags each line has.  A line whose last flag is no digit shows the number."""
        matches = [match for _, line in self._file.again().lines()
                   if (match := _EVENT.match(line)) and match["flags"]
                   and (match["joined"] is None or len(match["flags"]) >= _USUAL_FLAGS)]
        if not matches:
            raise TraceError(f"{self._file.name}: the flags run into the time stamps, and cannot "
                             "be told from them; run trace-cmd report without -l")
        return max(len(match["flags"]) for match in matches)

    @cached_property
    def _twins_lines(self) -> Iterator[tuple[int, str]]:
        return self._twin().again().lines() if self._twin else iter(())

    def _twins_flags(self, number: int, pid: str) -> str | None:
        for n, line in self._twins_lines:
            if n >= number:
                match = _EVENT.match(line)
                return match["flags"] if match and match["pid"] == pid else None
        return None

    def _begin(self, number: int, match: re.Match[str]) -> tuple[_Clock, Sample]:
        (instance, comm, pid, cpu, info, bare_cpu, flags, joined, us, stamp, name,
         text) = match.groups()
        if joined is not None and stamp:
            stamp = stamp[self._flag_count - len(flags):]
        frames = []
        if name in _STACKS and (frame := _FRAME.match(text)):
            frames, text = [frame[1].strip()], ""
        text = message(comm, pid, f"{name} {text}" if name else text)
        clock = (instance if instance and self._by_instance else "", not stamp or "." in stamp,
                 not stamp or (self._from_tracefs and not cpu))
        return clock, Sample(parse_time(stamp) if stamp else int(us) * 1000, int(cpu or bare_cpu),
                             [f"{instance}: {text}" if instance else text], frames,
                             _context(info or flags or self._twins_flags(number, pid)))

    def _take_notice(self, line: str) -> bool:
        """Take in a line of the header, or a notice of lost events.  False if it is neither."""
        if lost := _LOST.match(line):
            self.losses.add(int(lost[1]), lost[2])
            self._lost[int(lost[1])] = int(lost[2] or 0)
        elif entries := _ENTRIES.match(line):
            if (overwritten := int(entries[2]) - int(entries[1])) > 0:
                self.losses.add(NO_CPU, str(overwritten))
        elif line.startswith("# tracer: function_graph"):
            raise TraceError(f"{self._file.name}: tracefs's function_graph layout cannot be read; "
                             "save the buffer with trace-cmd extract instead")
        elif OPENING.match(line):
            self._from_tracefs = "tracer" in line
        return bool(lost or _PREAMBLE.match(line))

    def events(self) -> Iterator[tuple[_Clock, Sample]]:
        sample, clock, free_text = None, ("", False, False), False
        for number, line in self._file.lines():
            match = _EVENT.match(line)
            if not match:
                if sample and (frame := _FRAME.match(line)):
                    sample.frames.append(frame[1].strip())
                    continue
                if self._take_notice(line):
                    continue
                if (sample and not sample.frames and (free_text or line[0].isspace())
                        and not resembles_event(line)):
                    sample.lines.append(line.rstrip())
                    continue
                self._file.skip(number, line)
            if sample:
                yield clock, sample
            sample = None
            if match:
                clock, sample = self._begin(number, match)
                free_text, lane = match["name"] in _FREE_TEXT, (clock, sample.cpu)
                if sample.cpu in self._lost:
                    self.gaps[clock].append(Gap(self._latest.get(lane, 0), sample.time, sample.cpu,
                                                self._lost.pop(sample.cpu)))
                self._latest[lane] = sample.time
        if sample:
            yield clock, sample


def _events(file: TextFile, by_instance: bool, wanted: _Clock) -> Iterator[Batch]:
    parsed = _Parser(file.again(), by_instance).events()
    return batched(sample.event() for clock, sample in parsed if clock == wanted)


def _lines(file: TextFile, by_instance: bool, wanted: _Clock,
           twin: Callable[[], TextFile] | None) -> Iterator[str]:
    """For the reports.  The context is no part of a message, so it stands before it."""
    parsed = _Parser(file.again(), by_instance, twin).events()
    lines = (f"{sample.time} [C{sample.cpu}]{CONTEXT_LETTERS[sample.context]} {sample.event()[2]}\n"
             for clock, sample in parsed if clock == wanted)
    while chunk := "".join(islice(lines, BATCH)):
        yield chunk


def read(file: TextFile, dump: str = "", twin: Callable[[], TextFile] | None = None) -> list[Trace]:
    """For a trace.dat, `dump` is the output of dump_command(), and `twin` runs flags_command()."""
    twin = twin and cache(twin)
    # "tsc2nsec" is a conversion of trace-cmd's own, which --raw-ts leaves out.
    names = {instance: name for instance, name in _BUFFER_CLOCK.findall(dump)
             if name != "tsc2nsec"}
    if main := _MAIN_CLOCK.search(dump):
        names.setdefault("", main[1])
    traces: dict[_Clock, Trace] = {}
    parser = _Parser(file, bool(names))
    for clock, run in groupby(parser.events(), itemgetter(0)):
        if clock not in traces:
            traces[clock] = Trace(file.name, "ftrace", partial(_events, file, bool(names), clock),
                                  partial(_lines, file, bool(names), clock, twin))
        traces[clock].survey(sample.event() for _, sample in run)
    parser.losses.report(list(traces.values()), file.name)
    for (instance, in_ns, relative), trace in traces.items():
        if name := names.get(instance, names.get("")):
            use_clock(trace, _CLOCK_KEYS.get(name, name))
        else:
            # With --raw-ts, trace-cmd prints whole numbers on any clock.
            trace.clock = "sched_clock" if in_ns or dump else "ticks"
            trace.clock_assumed = True
        trace.relative, trace.gaps = relative, parser.gaps[instance, in_ns, relative]
        if uname := _UNAME.search(dump):
            trace.info = {"host": uname[1], "arch": uname[3], "kernel": uname[2]}
    return list(traces.values())
