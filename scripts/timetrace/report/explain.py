# SPDX-License-Identifier: GPL-2.0
"""Why the slowest calls or intervals were slow."""
from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from ..activity import Role
from ..arrays import NONE, Array, Groups, largest, slices
from ..console import duration, note, plural
from ..fields import Context
from ..model import TraceError
from ..windows import Windows
from . import lanes
from .calls import Calls
from .chain import Chain, describe
from .document import Block, Heading, Numbers, Table, us, whole_ns
from .matching import Matching
from .overhead import remark_if_large
from .schedule import INTERRUPTED, RUNNABLE, SLEEPING, STATES, UNKNOWN, Schedule
from .split import Share, Splitter

_SHARES_SHOWN = 12
_UNSURE = "But events were lost during this case, so all of this may be wrong."


@dataclass
class Cases:
    """Calls of one function, or intervals.  Each has the task whose time is split."""

    name: str
    noun: str
    tasks: Array
    windows: Windows
    ns: Array
    net: Array
    probes: list[str]       # the options of tt record that give these cases


def _command(probes: list[str]) -> str:
    return " ".join(["tt record -e sched,irq,block", *probes, "-- COMMAND"])


def of_calls(calls: Calls, name: str | None) -> Cases:
    """Without a name, the function that has the slowest call."""
    titles = [calls.title(n) for n in range(len(calls.names))]
    if name is None and calls.size:
        name = titles[calls.name[calls.ns.argmax()]]
    function = (name or "FUNCTION").partition("@")[0]
    probes = ["-p", shlex.quote(f"r:{function}")]
    named = np.array([name in (title, plain) for title, (plain, _) in zip(titles, calls.names)])
    chosen = np.flatnonzero(named[calls.name]).astype(np.int32) if calls.size else calls.event
    if not len(chosen):
        others = ", ".join(titles[n] for n in np.unique(calls.name)[:5])
        others += ", ..." * (len(titles) > 5)
        raise TraceError(f"the trace has no call{f' of {name}' if name else 's'}"
                         + f" (it has calls of {others})" * bool(others)
                         + f"; record some with:\n  {_command(probes)}")
    events = calls.events
    if events.role[events.form[calls.event[chosen[0]]]] == Role.MARKER:
        probes = []
    return Cases(str(name), "call", events.task[calls.event[chosen]],
                 calls.windows(chosen), calls.ns[chosen],
                 np.concatenate([calls.net(chosen[part]) for part in slices(len(chosen))]), probes)


def of_intervals(found: Matching, schedule: Schedule, calls: Calls) -> Cases:
    """An interval is followed in the task that ends it, which is the one that was waited for."""
    events = found.events
    tasks = schedule.tasks_at(found.ends)
    known = np.flatnonzero(tasks != NONE)
    if 0 < len(known) < len(tasks):
        note(f"left out {plural(len(tasks) - len(known), 'interval')} whose last event has no "
             "pid, where the switches do not show who had the CPU")
    if found.across_gaps:
        note(f"left out {plural(found.across_gaps, 'interval')} that ran across a gap")
    return Cases("interval", "interval", tasks[known],
                 Windows(events.time[found.starts], events.time[found.ends]).only(known),
                 found.latencies()[known], found.net_latencies(calls.overhead)[known],
                 ["[-p DEFINITION]..."])


def _lacking(schedule: Schedule, cases: Cases, chains: list[Chain]) -> list[Block]:
    guessed = any(form.role == Role.WAKE and form.context == Context.UNKNOWN
                  for form in schedule.events.forms) or not schedule.has(Role.WAKE)
    lacks = [text for text, roles, matters in (
        ("wake-ups, so a wait for a CPU counts as sleep", [Role.WAKE], True),
        ("interrupts, so their time counts as running"
         + ", and their wake-ups as those of the task that they interrupted" * guessed,
         [Role.HARD_IN, Role.SOFT_IN], True),
        ("block requests, so a wait for a disk is not followed to its request", [Role.COMPLETE],
         any(chain.may_be_disk for chain in chains))) if matters and not schedule.has(*roles)]
    return [f"The trace has no {'; and no '.join(lacks)}.  To have them, record with:  "
            + _command(cases.probes)] if lacks else []


def _parts(ticks: list[int], total_ns: int, to_ns: Callable[[float], float]) -> dict[str, int]:
    """The parts in ns.  The largest takes the rounding, so that they add up to the total."""
    parts = [round(to_ns(part)) for part in ticks]
    parts[parts.index(max(parts))] += total_ns - sum(parts)
    return {f"{state}_ns": ns for state, ns in zip(STATES, parts)}


def _all_together(splitter: Splitter, cases: Cases) -> tuple[dict[str, int], dict[str, int]]:
    """The parts of all the cases, and the time of each interrupt."""
    events, by_task = splitter.events, Groups(cases.tasks)
    states, interrupts = np.zeros(len(STATES)), np.zeros(len(splitter.labels))
    for task in by_task.keys():
        history = splitter.schedule.history(task)
        ticks = cases.windows.only(by_task[task]).between(history.bounds)
        states += np.bincount(history.state, ticks, len(STATES))
        inside = history.state == INTERRUPTED
        interrupts += np.bincount(splitter.label_of_form[events.form[history.cause[inside]]],
                                  ticks[inside], len(interrupts))
    return (_parts(states.tolist(), round(cases.ns.sum()), events.ns),
            {splitter.labels[n]: round(events.ns(interrupts[n]))
             for n in np.argsort(-interrupts) if interrupts[n]})


class _Case:
    def __init__(self, splitter: Splitter, cases: Cases, index: int) -> None:
        self._splitter, self._events = splitter, splitter.events
        self.task = int(cases.tasks[index])
        self.start, self.end = int(cases.windows.starts[index]), int(cases.windows.ends[index])
        self.ns, self.net = round(cases.ns[index]), float(cases.net[index])
        self.lacks_events = bool(self._events.lacking(Windows.one(self.start, self.end))[0])
        self.shares = splitter.split(self.task, Windows.one(self.start, self.end))
        self.parts = _parts([sum(share.ticks for share in self.shares if share.state == state)
                             for state in range(len(STATES))], self.ns, self._events.ns)

    def ticks_like(self, other: Share) -> int:
        return sum(share.ticks for share in self.shares if (share.state, *share[2:4])
                   == (other.state, other.task, other.interrupt))

    def row(self, name: str) -> list[str]:
        return [us(self.ns), us(self.net), *map(us, self.parts.values()), name]

    def _culprits(self, state: int) -> list[dict[str, object]]:
        """An interrupt is no task's doing, so it has pid 0 and its own name."""
        events, found = self._events, Counter[tuple[int, str]]()
        for share in self.shares:
            if share.state == state and share.interrupt:
                found[0, share.interrupt] += share.ticks
            elif share.state == state and share.task != NONE:
                found[events.tasks[share.task].pid,
                      events.comm(share.task, share.last_moment())] += share.ticks
        return [{"pid": pid, "comm": comm, "ns": round(events.ns(ticks))}
                for (pid, comm), ticks in found.most_common()]

    def numbers(self) -> dict[str, object]:
        events = self._events
        return {"total_ns": self.ns, "net_ns": whole_ns(self.net), **self.parts,
                "pid": events.tasks[self.task].pid, "comm": events.comm(self.task, self.end),
                "start_ns": round(events.ns(self.start)), "lacks_events": self.lacks_events,
                "wakers": self._culprits(SLEEPING), "preempted_by": self._culprits(RUNNABLE),
                "interrupts": {share.interrupt: round(events.ns(share.ticks))
                               for share in self.shares if share.state == INTERRUPTED}}

    def table(self, median: _Case) -> Table:
        ns = self._events.ns
        rows = [[us(ns(share.ticks)), f"{ns(share.ticks) / max(self.ns, 1):.0%}",
                 str(len(share.windows.starts)), us(ns(median.ticks_like(share))),
                 describe(self._splitter, self.task, share)]
                for share in self.shares[:_SHARES_SHOWN]]
        if rest := self.shares[_SHARES_SHOWN:]:
            rows.append([us(ns(sum(share.ticks for share in rest))), "", "", "",
                         f"... {len(rest)} smaller shares"])
        return Table(["us", "share", "times", "in the median", "what"], rows)

    def doubts(self) -> list[str]:
        found = ["Events were lost during it, so its parts may be wrong."] * self.lacks_events
        if self.start < 0:
            found.append("It began before the first event, and its state up to there is a guess.")
        return found + remark_if_large("this case", self.ns, self.net)

    def chain(self, median: _Case) -> Chain:
        """Begin with the state that has grown most over the median case, and its largest share."""
        growth = [ns - usual * (median.ns < self.ns)
                  for ns, usual in zip(self.parts.values(), median.parts.values())]
        return Chain(self._splitter, self.task, sum(growth),
                     [share for share in self.shares if share.state == growth.index(max(growth))])


def report(cases: Cases, schedule: Schedule, calls: Calls, slowest: int) -> list[Block]:
    events = calls.events
    if not schedule:
        raise TraceError("the trace has no sched_switch events, which say when a task ran; "
                         f"record them with:\n  {_command(cases.probes)}")
    if not len(cases.tasks):
        raise TraceError("each interval ends in an event that has no pid, on a CPU that lacks a "
                         f"sched_switch; record every CPU with:\n  {_command(cases.probes)}")
    splitter, count = Splitter(schedule, calls), len(cases.ns)
    parts, interrupts = _all_together(splitter, cases)
    middle = np.partition(cases.ns, (count - 1) // 2)[(count - 1) // 2]
    case_at = lru_cache(maxsize=None)(partial(_Case, splitter, cases))
    median = case_at(int((cases.ns == middle).argmax()))
    worst = list(map(case_at, largest(cases.ns, slowest)))
    chains = [case.chain(median) for case in worst]
    total, net = round(cases.ns.sum()), float(cases.net.sum())
    what = plural(count, cases.noun) + f" of {cases.name}" * (cases.noun == "call")

    table = [["total", "net", *STATES, "case"],
             *(case.row(f"slowest {rank}") for rank, case in enumerate(worst, 1)),
             median.row("median"),
             [us(total), us(net), *map(us, parts.values()), f"all {count} together"]]
    for row in table if not parts["unknown_ns"] else ():
        del row[2 + UNKNOWN]
    lacking = int(events.lacking(cases.windows).sum())

    blocks: list[Block] = [
        f"{what}." + f"  {lacking} ran across a gap." * (lacking > 0),
        *_lacking(schedule, cases, chains), *calls.overhead.caveats(),
        *remark_if_large("all of them together", total, net), Heading("Where the time went, in us"),
        Table(table[0], table[1:])]
    if interrupts:
        blocks.append("Interrupts, in all together: " + ", ".join(
            f"{duration(ns)} in {name}" for name, ns in list(interrupts.items())[:5]) + ".")
    causes: list[str] = []
    for rank, (case, chain) in enumerate(zip(worst, chains), 1):
        blocks += [Heading(f"Slowest {rank}: {duration(case.ns)} in "
                           f"{events.title(case.task, case.end)}, beginning at "
                           f"{us(events.ns(case.start))} us"),
                   *case.doubts(), case.table(median),
                   partial(lanes.draw, schedule, calls, chain.tasks, case.start, case.end,
                           splitter.requests_during(case.start, case.end, chain.disks))]
        causes.append("\n".join([f"Slowest {rank} took {duration(case.ns)}"
                                 + f", against a median of {duration(median.ns)}" * (count > 1)
                                 + ".", *chain.sentences, *[_UNSURE] * case.lacks_events]))
    if causes:
        blocks += [Heading("Why"), *causes]
    return [*blocks, Numbers({
        "name": cases.name,
        "cases": [dict(case.numbers(), chain=chain.numbers, cause=cause.replace("\n", "  "))
                  for case, chain, cause in zip(worst, chains, causes)],
        "median": median.numbers(),
        "all": {"count": count, "total_ns": total, "net_ns": whole_ns(net), **parts,
                "interrupts": interrupts}})]
