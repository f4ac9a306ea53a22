# SPDX-License-Identifier: GPL-2.0
"""Why the slowest cases were slow."""
from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from ...activity import Role
from ...arrays import NONE, Groups, largest
from ...console import beginning, duration, plural
from ...events import Events
from ...losses import in_words
from ...windows import Windows
from .. import lanes
from ..calls import Calls
from ..document import Block, Heading, Lanes, Numbers, Table, Verdict, percent, whole_ns
from ..overhead import remark_if_large
from ..schedule import INTERRUPTED, RUNNABLE, RUNNING, SLEEPING, STATES, UNKNOWN, Schedule
from .cases import Cases, command
from .quotas import Quotas
from .recorded import Recorded
from .scene import Scene
from .split import Share, Splitter
from .verdict import STATE_WORDS, Causes, Finding
from .walk import Walk

_SHARES_SHOWN = 12
_PLACES_TRIED = 9
_QUICK_SAMPLES = "-e delays --sample 9999"


def _time(ns: float) -> str:
    return "-" if ns != ns else duration(ns)


def _has_losses(events: Events) -> bool:
    return any(in_words(source.trace) for source in events.timeline.sources)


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
    def __init__(self, splitter: Splitter, calls: Calls, quotas: Quotas, cases: Cases,
                 index: int) -> None:
        self._events, self._cases = splitter.events, cases
        self.task = int(cases.tasks[index])
        self.start, self.end = int(cases.windows.starts[index]), int(cases.windows.ends[index])
        self.name = "" if cases.names is None else str(cases.names[index])
        self.ns, self.net = round(cases.ns[index]), float(cases.net[index])
        self.lacks_events = bool(self._events.lacking(Windows.one(self.start, self.end))[0])
        self.shares = splitter.split(self.task, Windows.one(self.start, self.end))
        self.parts = _parts([sum(share.ticks for share in self.shares if share.state == state)
                             for state in range(len(STATES))], self.ns, self._events.ns)
        self._scene = Scene(splitter.schedule, calls, quotas, self._events.tasks[self.task].host,
                            self.start, self.end)
        self.causes = Causes(Walk(self._scene), self.task)
        self.findings: list[Finding] = []

    def ticks_like(self, other: Share) -> int:
        return sum(share.ticks for share in self.shares if (share.state, *share[2:4])
                   == (other.state, other.task, other.interrupt))

    def row(self, name: str) -> list[str]:
        return [*map(_time, (self.ns, self.net, *self.parts.values())), name]

    def _task(self, task: int) -> dict[str, object]:
        return {"pid": self._events.pid(task, self.end), "comm": self._scene.comm(task)}

    def _agents(self, state: int) -> list[dict[str, object]]:
        """An interrupt is no task's doing, so it has pid 0 and its own name."""
        events, found = self._events, Counter[tuple[int, str]]()
        for share in self.shares:
            if share.state == state and share.interrupt:
                found[0, share.interrupt] += share.ticks
            elif share.state == state and share.task != NONE:
                found[events.pid(share.task, share.last_moment()),
                      events.comm(share.task, share.last_moment())] += share.ticks
        return [{"pid": pid, "comm": comm, "ns": round(events.ns(ticks))}
                for (pid, comm), ticks in found.most_common()]

    def needs(self) -> str | None:
        """The options of tt record that would tell more."""
        main = self.findings[0]
        lacks_place = main.cause.kind in ("user_code", "kernel_code", "preempted",
                                          "cpu_blocked") and not main.hot()
        if main.kind not in ("unknown", "running") and not lacks_place and not self.lacks_events:
            return None
        if self.lacks_events or _has_losses(self._events):
            return "-e delays --stream -b 1048576"
        if not all(self._scene.recorded):
            return "-e delays"
        return _QUICK_SAMPLES if main.kind != "unknown" else None

    def _finding(self, finding: Finding) -> dict[str, object]:
        return {"cause_kind": finding.kind,
                "culprit": None if finding.culprit == NONE else self._task(finding.culprit),
                "hot": [{"function": function, "ns": round(finding.ns(ticks))}
                        for function, ticks in finding.hot()],
                "chain": [*({**self._task(link.task), "state": STATES[link.state],
                             "ns": round(finding.ns(ticks)), "what": what}
                            for link, ticks, what in finding.chain), *finding.about_disk()[1]],
                "cause_ns": round(finding.ns(finding.ticks))}

    def numbers(self, verdicts: list[Verdict]) -> dict[str, object]:
        events, (main, *second) = self._events, map(self._finding, self.findings)
        words = (text for each in verdicts
                 for text in (*(text for _, text in each.links), each.cause, *each.notes))
        return {"total_ns": self.ns, "net_ns": whole_ns(self.net), **self.parts,
                **self._task(self.task), **({"syscall": self.name} if self.name else {}),
                "start_ns": round(events.ns(self.start)), "lacks_events": self.lacks_events,
                "wakers": self._agents(SLEEPING), "preempted_by": self._agents(RUNNABLE),
                "interrupts": {share.interrupt: round(events.ns(share.ticks))
                               for share in self.shares if share.state == INTERRUPTED},
                **main, "second_cause": second[0] if second else None, "needs": self.needs(),
                "cause": "  ".join([verdicts[0].title + ".", *words])}

    def _describe(self, share: Share) -> str:
        scene, ends = self._scene, share.windows.ends
        sums = share.windows.lengths().cumsum()
        marks = ((np.arange(_PLACES_TRIED) + 0.5) / _PLACES_TRIED * sums[-1]).astype(np.int64)
        which = sums.searchsorted(marks, "right")
        place = scene.usual_place(self.task, (ends[which] - sums[which] + marks).tolist())
        is_idle = share.task != NONE and scene.is_idle(share.task)
        agent = share.interrupt or ("" if share.task == NONE else scene.title(share.task))
        if share.state == RUNNING:
            return "running" + (place and f", mostly{place}")
        if share.state == INTERRUPTED:
            return f"interrupted by {agent}"
        if share.state == RUNNABLE:
            return ("runnable, while its CPU was idle" if is_idle
                    else f"runnable, while {agent or 'an unknown task'} had the CPU")
        if share.state == SLEEPING:
            place += (f", woken by {'an interrupt' if is_idle else agent}" if agent
                      else ", with no wake-up recorded")
        return STATE_WORDS[share.state] + place

    def table(self, median: _Case) -> Table:
        ns = self._events.ns
        rows = [[duration(ns(share.ticks)), percent(ns(share.ticks) / max(self.ns, 1)),
                 str(len(share.windows.starts)), duration(ns(median.ticks_like(share))),
                 self._describe(share)] for share in self.shares[:_SHARES_SHOWN]]
        if rest := self.shares[_SHARES_SHOWN:]:
            rows.append([duration(ns(sum(share.ticks for share in rest))), "", "", "",
                         f"... {len(rest)} smaller shares"])
        return Table(["time", "share", "times", "in the median", "what"], rows)

    def title(self) -> str:
        return (f"{duration(self.ns)} in {self.name + ' of ' if self.name else ''}"
                f"{self._scene.title(self.task)}")

    def verdicts(self, title: str) -> list[Verdict]:
        found, total = list[Verdict](), max(self.end - self.start, 1)
        for finding in self.findings:
            subject = ("Another cause" if found else "The cause" if finding.share > 0.5
                       else "One of several causes")
            links = [(ticks / total, f"{self._scene.title(link.task)} spent "
                      f"{duration(finding.ns(ticks))} {what}.")
                     for link, ticks, what in finding.chain]
            found.append(Verdict("" if found else title, links, finding.sentences(subject), []))
        if needs := self.needs():
            found[-1].notes.append(f"To learn more, record with:  "
                                   f"{command(self._cases.probes, needs)}")
        return found

    def doubts(self) -> list[str]:
        found = ["Events were lost during it, so its parts may be wrong."] * self.lacks_events
        if self.start < 0:
            found.append("It began before the first event, and its state up to there is a guess.")
        return found + remark_if_large("this case", self.ns, self.net)

    def picture(self) -> Lanes:
        findings, disks = self.findings, self.causes.walk.disks
        tasks = [self.task, *(link.task for each in findings for link in each.links),
                 *(each.culprit for each in findings if each.culprit != NONE)]
        return lanes.draw(self._scene.schedule, self._scene.calls, list(dict.fromkeys(tasks)),
                          self.start, self.end, findings[0].culprit,
                          [request for disk in disks.values()
                           for request in disk.during(self.start, self.end)],
                          self.causes.throttles())


def _doubts(schedule: Schedule, cases: Cases) -> list[str]:
    """What the reader should know before any verdict."""
    events = schedule.events
    recorded = Recorded.of(events, events.tasks[cases.tasks[cases.ns.argmax()]].host)
    lost = ["Events were lost, and the slowest cases may be among them."] * _has_losses(events)
    if lacking := int(events.lacking(cases.windows).sum()):
        lost.append(f"{plural(lacking, cases.noun)} ran across a gap, where events were lost.")
    lacks = [text for text, has in (
        ("switches, so no task's state is known", bool(schedule)),
        ("wake-ups, so a wait for a CPU counts as sleep", recorded.wakes or not schedule),
        ("timer " * schedule.has(Role.HARD_IN) + "interrupts, so their time counts as running",
         recorded.interrupts or not schedule))
        if not has]
    return [*cases.doubts, *lost,
            *[f"The trace has no {'; and no '.join(lacks)}."] * bool(lacks)]


def report(cases: Cases, schedule: Schedule, calls: Calls, slowest: int) -> list[Block]:
    splitter, count = Splitter(schedule), len(cases.ns)
    parts, interrupts = _all_together(splitter, cases)
    middle = np.partition(cases.ns, (count - 1) // 2)[(count - 1) // 2]
    case_at = lru_cache(maxsize=None)(partial(_Case, splitter, calls, Quotas(calls.events), cases))
    median = case_at(int((cases.ns == middle).argmax()))
    worst = list(map(case_at, largest(cases.ns, slowest)))
    for case in median, *worst:
        case.findings = case.causes.ranked(median.causes)
    total, net = round(cases.ns.sum()), float(cases.net.sum())
    verdicts = [case.verdicts(f"Slowest {rank}: {case.title()}")
                for rank, case in enumerate(worst, 1)]

    table = [["total", "net", *STATES, "case"],
             *(case.row(f"slowest {rank}") for rank, case in enumerate(worst, 1)),
             median.row("median"),
             [*map(_time, (total, net, *parts.values())), f"all {count} together"]]
    for row in table if not parts["unknown_ns"] else ():
        del row[2 + UNKNOWN]

    blocks: list[Block] = [
        *_doubts(schedule, cases),
        plural(count, cases.noun) + f" of {cases.name}" * (cases.name not in (cases.noun, "*"))
        + f", with a median of {duration(median.ns)}" * (count > 1) + ".",
        *(verdict for each in verdicts for verdict in each),
        Heading("Where the time went"), Table(table[0], table[1:])]
    if interrupts:
        blocks.append("Interrupts, in all together: " + ", ".join(
            f"{duration(ns)} in {name}" for name, ns in list(interrupts.items())[:5]) + ".")
    if net == net or cases.noun != "wake-up":
        blocks += [*calls.overhead.caveats(), *remark_if_large("all of them together", total, net)]
    for rank, case in enumerate(worst, 1):
        blocks += [Heading(f"Slowest {rank} in detail: {case.title()}, "
                           + beginning(round(calls.events.ns(case.start)))),
                   *case.doubts(), case.table(median), case.picture, case.causes.flames]
    return [*blocks, Numbers({
        "name": cases.name,
        "cases": [case.numbers(each) for case, each in zip(worst, verdicts)],
        "median": median.numbers(median.verdicts(f"The median: {median.title()}")),
        "all": {"count": count, "total_ns": total, "net_ns": whole_ns(net), **parts,
                "interrupts": interrupts}})]
