# SPDX-License-Identifier: GPL-2.0
"""Convert the times of every trace to one counter, that of the first host, called the axis.

A trace's times are converted in two steps.  The "# clock:" lines lead from the trace's own clock to
the counter of its host.  Real time, matched messages or a given offset lead from there to the axis.
"""
from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from itertools import chain
from operator import itemgetter

from . import sync
from .clocks import Conversion, same_boot, to_ticks
from .console import duration, note, plural, printable
from .model import BATCH, NS, Batch, Reading, Trace, TraceError, batched, divide


@dataclass
class Wishes:
    """What the user has said about clocks.  The keys are the inputs' names."""

    clocks: dict[str, str] = field(default_factory=dict)
    offsets: dict[str, int] = field(default_factory=dict)       # in ns
    sync: list[sync.Patterns] = field(default_factory=list)
    hz: int = 0


@dataclass
class Source:
    """A trace, the conversions that put its times on the axis, and a label for its messages."""

    trace: Trace
    steps: list[Conversion] = field(default_factory=list)
    label: str = ""

    def convert(self, time: int) -> int:
        for step in self.steps:
            time = step(time)
        return time

    def span(self) -> tuple[int, int]:
        return self.convert(self.trace.first), self.convert(self.trace.last)

    def batches(self, skim: bool = False) -> Iterator[Batch]:
        """`skim`: the numbers within the messages do not matter."""
        batches, label = (skim and self.trace.skim or self.trace.read)(), self.label
        # Reading a short trace at once closes its file, so that there can be thousands of them.
        if not self.trace.ordered or self.trace.size <= BATCH:
            batches = batched(sorted(chain.from_iterable(batches), key=itemgetter(0)))
        for batch in batches:
            for step in self.steps:
                batch = step.apply(batch)
            yield [(time, cpu, label + text) for time, cpu, text in batch] if label else batch


@dataclass(eq=False)
class Host:
    """One boot of one machine, with all the traces that can be converted to its counter."""

    sources: list[Source]
    hz: int
    readings: list[Reading]
    name: str = ""
    # The ticks that a further trace must overlap, or else its clock is in doubt.
    covered: tuple[int, int] | None = None

    @property
    def leader(self) -> Trace:
        """The trace whose clock serves as the host's counter."""
        return self.sources[0].trace

    @property
    def witness(self) -> Trace:
        """The trace that says best which boot this is."""
        return next((s.trace for s in self.sources if "boot" in s.trace.info), self.leader)

    def span(self) -> tuple[int, int]:
        times = [time for source in self.sources if source.trace.size for time in source.span()]
        return min(times, default=0), max(times, default=0)

    def ticks_from(self, clock: str) -> Conversion | None:
        return to_ticks(self.readings, clock, self.hz, self.leader.path)

    def move(self, *steps: Conversion) -> None:
        for source in self.sources:
            source.steps += steps


def _shift(ns: int, hz: int) -> Conversion:
    return Conversion([0], [divide(ns * hz, NS)])


def _timetrace_hosts(traces: list[Trace], wishes: Wishes, apart: bool = False) -> list[Host]:
    hosts: list[Host] = []
    for trace in traces:
        trace.hz = trace.hz or wishes.hz
    for trace in sorted(traces, key=lambda trace: not trace.hz):
        host = None if apart else next(
            (host for host in hosts
             if wishes.offsets.get(host.leader.path) == wishes.offsets.get(trace.path)
             and (not wishes.sync or trace.host and host.leader.host)
             and same_boot(host.witness, trace)), None)
        if not host:
            if not trace.hz:
                raise TraceError(f"{trace.path}: the cpu_khz line is missing, so the counter's "
                                 "rate is unknown; give it with --cpu-khz")
            hosts.append(Host([Source(trace)], trace.hz, list(trace.readings)))
            continue
        doubts = []
        if not (trace.readings and host.readings
                or "boot" in trace.info and "boot" in host.witness.info):
            doubts.append(f"assuming the same counter as {host.leader.path} "
                          "(for another host, use --offset or --sync)")
        if other := next((s.trace for s in host.sources if s.trace.overlaps(trace)), None):
            doubts.append(f"it overlaps {other.path}, so an event in both will appear twice")
        if doubts:
            note("; ".join(doubts), about=trace.path)
        host.sources.append(Source(trace))
        host.readings += trace.readings
    if wishes.sync and len(hosts) == 1 and not apart:
        return _timetrace_hosts(traces, wishes, apart=True)     # one name, but two machines
    return hosts


def _own_host(trace: Trace, wishes: Wishes) -> Host:
    """A host known only from another tool's trace, whose clock then serves as the counter."""
    if trace.clock not in ("ticks", "counter", "uptime"):
        readings = [{**reading, trace.clock: reading["ticks"]}
                    for reading in trace.readings or [{"ticks": trace.first}]]
        return Host([Source(trace)], NS, readings)
    if not wishes.hz:
        note("its times are ticks at an unknown rate; assuming 1 GHz, so durations are wrong by a "
             "factor: add a timetrace of the same boot, or give --cpu-khz", about=trace.path)
    return Host([Source(trace)], wishes.hz or NS, [])


def _attach(trace: Trace, host: Host, wishes: Wishes) -> None:
    """Add another tool's trace to its host, unless its assumed clock is plainly wrong."""
    # Only the timetraces count, if there are any: another tool's may itself be misplaced.
    if not host.covered:
        known = [*host.span(), *(reading["ticks"] for reading in host.readings)]
        host.covered = min(known), max(known)
    start, end = host.covered
    offset = _shift(wishes.offsets.get(trace.path, 0), host.hz)

    def on(clock: str) -> Source | None:
        if clock == host.leader.clock:
            return Source(trace, [offset])
        # On a host known only from another tool, "ticks" are that tool's ns and not the counter.
        conversion = None if clock == "ticks" else host.ticks_from(clock)
        return Source(trace, [conversion, offset]) if conversion else None

    def gap(source: Source) -> int:
        first, last = source.span()
        return max(first - end, start - last, 0)

    def refusal(reason: str) -> TraceError:
        clocks = sorted({host.leader.clock, *chain.from_iterable(host.readings)})
        fitting = [clock for clock in clocks if (source := on(clock)) and not gap(source)]
        return TraceError(
            f"{trace.path}: {'assumed to be ' * trace.clock_assumed}on the {trace.clock} clock, "
            f"{reason}; if both are from one boot, name the clock with --clock {trace.path}=NAME ("
            + (f"these would fit: {', '.join(fitting)})" if fitting
               else f"one of {', '.join(clocks)})"))

    source = on(trace.clock)
    if not source:
        raise refusal(f"which no \"# clock:\" line ties to {host.leader.path}")
    if gap(source):
        apart = f"{duration(gap(source) * NS / host.hz)} away from {host.leader.path}"
        if trace.clock_assumed and not host.leader.tool:
            raise refusal(f"but that puts it {apart}")
        note(f"no overlap: it lies {apart}; are they from one boot?", about=trace.path)
    host.sources.append(source)
    if trace.tool == host.leader.tool:
        host.covered = min(start, source.span()[0]), max(end, source.span()[1])


def _group(traces: list[Trace], wishes: Wishes) -> list[Host]:
    hosts = _timetrace_hosts([trace for trace in traces if not trace.tool], wishes)
    position = {trace: index for index, trace in enumerate(traces)}
    for trace in (trace for trace in traces if trace.tool):
        if trace.relative and len(traces) > 1 and trace.path not in wishes.offsets:
            raise TraceError(
                f"{trace.path}: with latency-format on, times count from the start of the trace, "
                "so they cannot be merged; save the buffer with that option off or with trace-cmd "
                f"extract, or give the start with --offset {trace.path}=TIME")
        if trace.path in wishes.clocks:
            trace.clock, trace.clock_assumed = wishes.clocks[trace.path], False
        # The user who names a clock vouches for the host too.
        candidates = ([host for host in hosts if trace.host and trace.host == host.leader.host]
                      or [host for host in hosts if not (trace.host and host.leader.host)
                          or trace.path in wishes.clocks])
        if wishes.sync and all(host.leader.tool for host in hosts):
            candidates = []
        if candidates:
            before = [host for host in candidates if position[host.leader] < position[trace]]
            _attach(trace, before[-1] if before else candidates[0], wishes)
        else:
            hosts.append(_own_host(trace, wishes))
        if trace.clock_assumed and len(traces) > 1:
            note(f"assuming {trace.clock} for its times (if not, use --clock FILE=NAME)",
                 about=trace.path)
    return hosts


def _distinct(choices: Sequence[tuple[str, ...]]) -> list[str]:
    """Each tuple has names for one thing, shortest first.  Pick the first that is unique."""
    uses = Counter(use for names in choices for use in enumerate(names))

    def unique(names: tuple[str, ...]) -> Iterator[str]:
        return (name for place, name in enumerate(names) if name and uses[place, name] == 1)

    return [re.sub(r"[]@\s]", "_", printable(next(unique(names), f"{names[-1]}#{index}")))
            for index, names in enumerate(choices, 1)]


def _label(hosts: list[Host]) -> None:
    names = _distinct([(host.leader.host, os.path.basename(host.leader.path), host.leader.path)
                       for host in hosts])
    for host, name in zip(hosts, names):
        host.name = name
        files = list(dict.fromkeys((source.trace.tool, source.trace.path)
                                   for source in host.sources if source.trace.tool))
        choices = [(tool, f"{tool}:{os.path.basename(path)}", f"{tool}:{path}")
                   for tool, path in files]
        tools = dict(zip(files, _distinct(choices)))
        for source in host.sources:
            label = tools.get((source.trace.tool, source.trace.path), "")
            label += f"@{host.name}" if len(hosts) > 1 else ""
            source.label = f"[{label}] " if label else ""


def _place(host: Host, axis: Host, wishes: Wishes) -> None:
    """Move a host's counter onto the axis, by real time if both have that."""
    real, axis_real = host.ticks_from("real"), axis.ticks_from("real")
    if real and axis_real:
        host.move(real.inverse(), axis_real)
        if not wishes.sync:
            note(f"aligned with {axis.name} by real time, and so only as well as their clocks "
                 "agree", about=host.name)
    elif wishes.sync or {host.leader.path, axis.leader.path} & wishes.offsets.keys():
        host.move(Conversion([0], [0], Fraction(axis.hz, host.hz)))
    else:
        raise TraceError(
            f"{host.name} and {axis.name} are from different hosts or boots, and "
            f"{axis.name if real else host.name} does not give the real time; "
            + ("pick one dump with --dump" if host.leader.path == axis.leader.path
               else "align them with --offset or --sync")
            + (", or, if they are not, name the clock with --clock" if host.leader.tool else ""))


def _synchronise(hosts: list[Host], patterns: list[sync.Patterns]) -> None:
    """Correct each host against one that is already corrected, starting from the first."""
    if len(hosts) < 2:
        raise TraceError("--sync needs traces from two hosts or more")
    messages = sync.find_messages(
        [chain.from_iterable(source.batches() for source in host.sources) for host in hosts],
        patterns)
    done = {0: sync.Fit(Conversion([0], [0]), 0, 0)}
    while waiting := [index for index in range(len(hosts)) if index not in done]:
        _, _, peer, index = max(
            (min(counts := [len(messages.get(way, ())) for way in ((p, i), (i, p))]),
             sum(counts), p, i) for p in done for i in waiting)
        host, correct = hosts[index], done[peer].correction
        inbound = [(correct(sent), arrived) for sent, arrived in messages.get((peer, index), ())]
        outbound = [(sent, correct(arrived)) for sent, arrived in messages.get((index, peer), ())]
        found = (f"{plural(len(inbound), 'message')} from {hosts[peer].name} to {host.name} "
                 f"and {len(outbound)} back")
        if not (inbound and outbound):
            raise TraceError(f"--sync: found {found}; bounding the offset takes one each way")
        first, last = host.span()
        fit = sync.fit(inbound, outbound, first, last)
        if not fit:
            raise TraceError(f"--sync: no offset and steady drift lets all {found} arrive after "
                             "they were sent; does the key identify one message?")
        fit.error += done[peer].error
        done[index] = fit
        host.move(fit.correction)
        offset = divide((fit.correction(first) - first) * NS, hosts[0].hz)
        note(f"--sync: {host.name}: offset {Decimal(offset).scaleb(-3):+f} us, "
             f"drift {float(fit.correction.slope - 1) * 1e6:+.2f} +/- {fit.drift_error * 1e6:.2f} "
             f"ppm, error at most {duration(fit.error * NS / hosts[0].hz)}, from {found}")


def align(traces: list[Trace], wishes: Wishes) -> list[Host]:
    """The traces by host, all converting to the counter of the first."""
    for trace in traces:
        if not trace.tool and trace.path in wishes.clocks and wishes.clocks[trace.path] != "ticks":
            raise TraceError(f"--clock: {trace.path} is a timetrace, whose times are always ticks")
    hosts = _group(traces, wishes)
    _label(hosts)
    for host in hosts[1:]:
        _place(host, hosts[0], wishes)
    if wishes.sync:
        _synchronise(hosts, wishes.sync)
    for host in hosts:
        if offset := wishes.offsets.get(host.leader.path):
            shift = _shift(offset, hosts[0].hz)
            if host.leader.tool:
                host.sources[0].steps.append(shift)
            else:
                host.move(shift)
                host.readings = [{**r, "ticks": shift(r["ticks"])} for r in host.readings]
    return hosts
