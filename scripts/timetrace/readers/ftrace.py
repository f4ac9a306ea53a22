# SPDX-License-Identifier: GPL-2.0
"""The text of tracefs's trace and trace_pipe, and of trace-cmd report."""
from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from ..model import NO_CPU, Batch, Event, Trace, TraceError, batched
from ..textfile import TextFile
from .foreign import Losses, Sample, message, use_clock

MAGIC = (b"\x17\x08Dtracing",)

_FLAGS = r"[A-Za-z.][\w.]{3,5}"
_EVENT = re.compile(
    r"(?:(?P<instance>[^\s:]+):\s)?\s*(?P<comm>\S.{0,63}?)-(?P<pid>\d+)\s+(?:\(\s*[-\d]+\)\s+)?"
    # trace-cmd leaves no space before a long time stamp.  The latency format has no brackets.
    rf"(?:\[(?P<cpu>\d{{1,9}})\]\s*(?:{_FLAGS}\s+)?|(?P<bare_cpu>\d{{1,9}}){_FLAGS}\s*)"
    r"(?P<stamp>\d{1,20}(?:\.\d{1,9})?):\s*(?P<name>\S+:(?=\s))?\s*(?P<text>.*)")
SIGNATURE = re.compile(rf"# tracer: |cpus=\d+\s*$|{_EVENT.pattern}")
_FRAME = re.compile(r"\s*=> (.*)")
_LOST = re.compile(r"(?:\S+:\s)?\s*CPU:(\d{1,9}) \[(?:LOST )?(?:(\d{1,20}) )?EVENTS(?: DROPPED)?\]")
_ENTRIES = re.compile(r"# entries-in-buffer/entries-written: (\d{1,20})/(\d{1,20})")
_PREAMBLE = re.compile(r"\s*(?:#|cpus=\d+\s*$|version = \d+\s*$|CPU \d+ is empty)")

# In the output of trace-cmd dump.  The kernel's list has the main buffer's clock in brackets.
_BUFFER_CLOCK = re.compile(r'\[buffer "(.*)", "(.*)" clock')
_MAIN_CLOCK = re.compile(r"^[\w -]*\[([a-z][\w-]*)\][\w -]*$", re.M)
_UNAME = re.compile(r"^Linux (\S+) (\S+) (\S+)$", re.M)
_CLOCK_KEYS = {"local": "sched_clock", "global": "local_clock", "perf": "local_clock",
               "x86-tsc": "ticks", "ppc-tb": "ticks"}

# Instances can have different clocks, and trace-cmd 3.1 may then store the wrong name for one.  So
# each that has a name is a trace of its own, and is checked by itself.  Without names, all that
# tells clocks apart is whether the stamps are in seconds.
_Clock = tuple[str, bool]


def report_command(path: str) -> list[str]:
    return ["trace-cmd", "report", "-t", "--raw-ts", "-i", path]


def dump_command(path: str) -> list[str]:
    return ["trace-cmd", "dump", "--summary", "--options", "--clock", "-i", path]


def _parse(file: TextFile, named: bool, losses: Losses) -> Iterator[tuple[_Clock, Event]]:
    sample, clock = None, ("", False)
    for number, line in file.lines():
        if match := _EVENT.match(line):
            if sample:
                yield clock, sample.event()
            instance, name, text = match["instance"] or "", match["name"], match["text"]
            text = message(match["comm"], match["pid"], f"{name} {text}" if name else text)
            sample = Sample(match["stamp"], int(match["cpu"] or match["bare_cpu"]),
                            f"{instance}: {text}" if instance else text)
            clock = instance if named else "", "." in sample.stamp
        elif sample and (frame := _FRAME.match(line)):
            sample.frames.append(frame[1].strip())
        elif lost := _LOST.match(line):
            losses.add(int(lost[1]), lost[2])
        elif entries := _ENTRIES.match(line):
            if (overwritten := int(entries[2]) - int(entries[1])) > 0:
                losses.add(NO_CPU, str(overwritten))
        elif line.startswith("# tracer: function_graph"):
            raise TraceError(f"{file.name}: tracefs's function_graph layout cannot be read; "
                             "save the buffer with trace-cmd extract instead")
        elif not _PREAMBLE.match(line):
            file.skip(number, line)
    if sample:
        yield clock, sample.event()


def _events(file: TextFile, named: bool, wanted: _Clock) -> Iterator[Batch]:
    parsed = _parse(file.again(), named, Losses())
    return batched(event for clock, event in parsed if clock == wanted)


def read(file: TextFile, dump: str = "") -> list[Trace]:
    """`dump` is the output of dump_command(), where the text was made from a trace.dat."""
    # "tsc2nsec" is a conversion of trace-cmd's own, which --raw-ts leaves out.
    clocks = {instance: name for instance, name in _BUFFER_CLOCK.findall(dump)
              if name != "tsc2nsec"}
    if main := _MAIN_CLOCK.search(dump):
        clocks.setdefault("", main[1])
    traces: dict[_Clock, Trace] = {}
    losses, named = Losses(), bool(clocks)
    for clock, event in _parse(file, named, losses):
        if clock not in traces:
            traces[clock] = Trace(file.name, "ftrace", partial(_events, file, named, clock))
        traces[clock].measure([event[0]])
    losses.report(file.name)
    for (instance, in_seconds), trace in traces.items():
        if name := clocks.get(instance, clocks.get("")):
            use_clock(trace, _CLOCK_KEYS.get(name, name))
        else:
            trace.clock, trace.clock_assumed = "sched_clock" if in_seconds else "ticks", True
        if uname := _UNAME.search(dump):
            trace.info = {"host": uname[1], "arch": uname[3], "kernel": uname[2]}
    return list(traces.values())
