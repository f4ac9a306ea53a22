# SPDX-License-Identifier: GPL-2.0
"""Dumps from timetrace or Homa in a kernel log, after any prefix that a log puts on its lines.

A dump is small, may be newest first and may repeat another, so its events are kept in memory.
"""
from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from .. import losses
from ..clocks import same_boot
from ..console import note, plural
from ..model import Batch, Event, Trace, TraceError, between, mark_of
from ..textfile import TextFile
from .native import RATE, parse_event, parse_header, pick

_OURS = re.compile(r"timetrace: (dump (?:begins|ends):.*|cpu_khz:.*|#.*|\d+ \[C.*)")
_HOMAS = re.compile(r"(?:^|(?<=[]\s;>]))(Dumping timetrace on core.*|cpu_khz: \d+.*|"
                    r"Finished dumping \d+ timetrace events.*|\d+ \[C\d+\](?: .*)?$)")
# Without a prefix, as from dmesg -t, only its opening tells Homa's dump from a plain trace.
SIGNATURE = re.compile(rf"\s*\S.*?{_HOMAS.pattern}|.*?{_OURS.pattern}")
OPENING = re.compile(r"Dumping timetrace on core|cpu_khz: \d+, start:|.*timetrace: dump begins:")

_BEGIN = re.compile(r"dump begins:|Dumping timetrace")
_END = re.compile(r"(?:dump ends: events=|Finished dumping )(\d{1,20})")
_BOOT = re.compile(r"\bLinux version \d|^-- (?:Boot [0-9a-f]+|Reboot) --")


@dataclass
class _Dump:
    trace: Trace
    line: int
    ours: bool
    begun: bool
    events: Batch = field(default_factory=list)
    promised: int | None = None     # by its end line


def _lines(file: TextFile) -> Iterator[tuple[int, str]]:
    yield from file.lines()
    # A console's capture often ends in a prompt, and a cut end line shows by its wrong count.
    if last := file.unfinished:
        if _END.search(last[1]) or not (_OURS.search(last[1]) or _HOMAS.search(last[1])):
            file.unfinished = None
            yield last


def _find_dumps(file: TextFile) -> list[_Dump]:
    dumps: list[_Dump] = []
    unfinished: dict[bool, _Dump] = {}
    boot = 0
    for number, line in _lines(file):
        ours = _OURS.search(line)
        match = ours or _HOMAS.search(line)
        if not match:
            if _BOOT.search(line):
                boot += 1
                unfinished.clear()
            continue
        if line.startswith("{"):
            raise TraceError(f"{file.name}: this log is JSON; use journalctl -k, without -o")
        text, dump = match[1], unfinished.get(bool(ours))
        begins = bool(_BEGIN.match(text))
        if not dump or begins or (RATE.match(text) and dump.events):
            dump = _Dump(Trace(file.name, boot=boot), number, bool(ours), begins)
            dumps.append(dump)
            unfinished[dump.ours] = dump
        if event := parse_event(text):
            dump.events.append(event)
        elif end := _END.match(text):
            unfinished.pop(dump.ours).promised = int(end[1])
        elif not begins and not parse_header(dump.trace, text, len(dump.events)):
            file.skip(number, line)
    # Another message can look like a piece of Homa's dump, which has no prefix of its own.
    if any(dump.ours for dump in dumps):
        return [dump for dump in dumps if dump.ours or dump.trace.hz or dump.promised]
    return dumps


def _report(dump: _Dump, name: str) -> None:
    promised = dump.trace.counts.get("shown") if dump.promised is None else dump.promised
    faults = [fault for fault, found in (
        ("its beginning is missing", not dump.begun),
        ("it has no end line", dump.promised is None),
        (f"it should have {plural(promised or 0, 'event')}",
         promised not in (None, len(dump.events)))) if found]
    if faults:
        losses.flaw([dump.trace], f"cut off: {'; '.join(faults)}; "
                    f"{plural(len(dump.events), 'event')} found", name)
    dump.trace.marks = {mark_of(event[2]) for event in dump.events} - {""}
    losses.classify_drops(dump.trace)
    losses.report(dump.trace, name)


def _join(dumps: list[_Dump]) -> Trace:
    """One trace from the dumps of one boot.  An event that several of them show counts once."""
    trace = max(reversed(dumps), key=lambda dump: dump.trace.hz > 0).trace
    trace.readings = [reading for dump in dumps for reading in dump.trace.readings]
    trace.incomplete = [reason for dump in dumps for reason in dump.trace.incomplete]
    trace.flaws = [flaw for dump in dumps for flaw in dump.trace.flaws]
    trace.recordings = [each for dump in dumps for each in dump.trace.recordings]
    trace.gaps += between((min(dump.events)[0], max(dump.events)[0])
                          for dump in dumps if dump.events)
    events: Batch = []
    known: Counter[Event] = Counter()
    for dump in dumps:
        # Two events of one dump can be equal, on a slow counter, and are still two events.
        seen: Counter[Event] = Counter()
        newest_first = not dump.ours and dump.events and dump.events[0][0] >= dump.events[-1][0]
        for event in reversed(dump.events) if newest_first else dump.events:
            seen[event] += 1
            if seen[event] > known[event]:
                known[event] += 1
                events.append(event)
    if repeated := sum(len(dump.events) for dump in dumps) - len(events):
        note(f"{len(dumps)} dumps overlap; {plural(repeated, 'repeated event')} shown once",
             about=trace.path)
    if len(dumps) > 1:
        # Each dump's counts are about another stretch of time, so they cannot be added.
        trace.flaws += [f"{trace.path}: the dump at line {dump.line}: {lost}"
                        for dump in dumps if (lost := losses.in_words(dump.trace))]
        trace.counts = {}
    trace.hold(events)
    return trace


def read(file: TextFile, only: int | None = None) -> list[Trace]:
    """`only` picks one dump, counting from 1, or back from -1."""
    dumps = list(enumerate(_find_dumps(file), 1))
    if only is not None:
        dumps = [dumps[pick(file, only, len(dumps), "dump")]]
    boots: list[list[_Dump]] = []
    for index, dump in dumps:
        _report(dump, f"{file.name}: dump {index} (line {dump.line})")
        if boots and all(same_boot(other.trace, dump.trace) for other in boots[-1][-2:]):
            boots[-1].append(dump)
        else:
            boots.append([dump])
    return [_join(boot) for boot in boots]
