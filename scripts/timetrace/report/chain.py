# SPDX-License-Identifier: GPL-2.0
"""Following a wait back to its cause, and putting that into words.

If a task slept until another woke it, the question becomes what that other task did during the
sleep.  So the waker's time is split in the same way, and its largest share is followed in turn.
"""
from __future__ import annotations

import re
from collections import Counter

from ..arrays import NONE, largest
from ..console import duration
from .schedule import INTERRUPTED, RUNNABLE, RUNNING, SLEEPING, STATES, UNKNOWN
from .split import Request, Share, Splitter

_MAX_LINKS = 8
_SLEEPS_EXAMINED = 16
_TIMER = re.compile(r"irq (local_timer|timer_interrupt|arch_timer|timer)$|softirq (HR)?TIMER$")


def _agent(splitter: Splitter, share: Share) -> str:
    """Who had the CPU, or ended the sleep; "" if the trace does not say."""
    if share.interrupt or share.task == NONE:
        return share.interrupt
    if share.state == SLEEPING and not splitter.events.tasks[share.task].pid:
        return "an interrupt"
    return splitter.events.title(share.task, share.last_moment())


def _is_idle(splitter: Splitter, share: Share) -> bool:
    return share.task != NONE and not splitter.events.tasks[share.task].pid


def describe(splitter: Splitter, task: int, share: Share) -> str:
    agent, place = _agent(splitter, share), splitter.place(task, share)
    place = place and f" in {place}"
    if share.state == RUNNING:
        return "running" + (place and f", mostly{place}")
    if share.state == UNKNOWN:
        return f"in an unknown state{place}, where the trace lacks events"
    if share.state == INTERRUPTED:
        return f"interrupted by {agent}"
    if share.state == SLEEPING:
        return f"asleep{place}, " + (f"woken by {agent}" if agent else "with no wake-up recorded")
    if _is_idle(splitter, share):
        return "runnable, while the CPU came out of idle"
    return f"runnable, while {agent or 'an unknown task'} had the CPU"


class Chain:
    """`shares` are the task's, longest first; the first is followed.  `delay` is in ns."""

    def __init__(self, splitter: Splitter, task: int, delay: int, shares: list[Share]) -> None:
        self._splitter, self._events, self._delay = splitter, splitter.events, delay
        self.tasks = [task]
        self.disks: set[str] = set()
        self.sentences: list[str] = []
        self.numbers: list[dict[str, object]] = []
        self.may_be_disk = False
        while shares:
            share = shares[0]
            self._add_link(task, share)
            if share.state != SLEEPING or share.task == NONE or _is_idle(splitter, share):
                self._conclude(task, share)
                break
            if share.task in self.tasks or len(self.tasks) == _MAX_LINKS:
                self.sentences.append("The chain of wake-ups is not followed further.")
                break
            task, shares = share.task, splitter.split(share.task, share.windows)
            self.tasks.append(task)

    def _time(self, ticks: int) -> str:
        return duration(self._events.ns(ticks))

    def _add_link(self, task: int, share: Share) -> None:
        events, now, times = self._events, share.last_moment(), len(share.windows.starts)
        what = describe(self._splitter, task, share)
        self.sentences.append(
            f"{'Meanwhile' if self.numbers else 'The task'} {events.title(task, now)} spent "
            f"{self._time(share.ticks)} {what}"
            + f" ({times} times)" * (times > 1 and share.state != RUNNING) + ".")
        self.numbers.append({"pid": events.tasks[task].pid, "comm": events.comm(task, now),
                             "state": STATES[share.state], "ns": round(events.ns(share.ticks)),
                             "what": what})

    def _blame_disk(self, share: Share) -> str:
        """The cause, if a block request's completion has ended most of the longest sleeps."""
        (starts, ends), lengths = share.windows, share.windows.lengths()
        examined = largest(lengths, _SLEEPS_EXAMINED)
        found = {n: requests for n in examined
                 if (requests := self._splitter.requests_behind(starts[n], share.wakes[n]))}
        if 2 * (asleep := lengths[list(found)].sum()) <= lengths[examined].sum():
            return ""
        busy = 0
        for n, requests in found.items():
            covered = starts[n]
            for request in sorted(requests, key=lambda request: request.start):
                busy += max(min(request.end, ends[n]) - max(request.start, covered), 0)
                covered = max(covered, request.end)
        requests = sorted({request for requests in found.values() for request in requests},
                          key=lambda request: request.start - request.end)
        self.disks = {request.disk for request in requests}
        what, disk, start, end, *_ = requests[0]
        self.numbers.append({"request": what, "disk": disk.removeprefix("disk "),
                             "ns": round(self._events.ns(end - start))})
        self.sentences.append(
            f"That interrupt came from {disk}, which was busy for {busy / asleep:.0%} of the "
            "sleep.")
        self.sentences.append(
            (f"The slowest of its {len(requests)} requests" if requests[1:]
             else "Its one request") + f", a {what}, took {self._time(end - start)}.")
        self._name_issuer(requests, end)
        return (f"the time that {disk} took" if 2 * busy > asleep
                else f"a wait for {disk}, but mostly while no request was at the device")

    def _name_issuer(self, requests: list[Request], time: int) -> None:
        """A task outside the chain that kept the disk busy."""
        sizes: Counter[int] = Counter()
        for request in requests:
            sizes[request.issuer] += request.size
        (issuer, size), total = sizes.most_common(1)[0], sum(sizes.values())
        if (issuer not in (NONE, *self.tasks) and self._events.tasks[issuer].pid
                and 2 * size > total):
            self.sentences.append(f"{size // 1024} KiB of the {total // 1024} KiB came from "
                                  f"{self._events.title(issuer, time)}.")

    def _conclude(self, task: int, share: Share) -> None:
        splitter = self._splitter
        who, agent = self._events.title(task, share.last_moment()), _agent(splitter, share)
        if share.state == RUNNING:
            cause = f"the work that {who} did"
        elif share.state == UNKNOWN:
            cause = ""
        elif share.state == INTERRUPTED:
            cause = f"the time taken by {agent}"
        elif share.state == RUNNABLE and _is_idle(splitter, share):
            cause = "the time that an idle CPU took to wake"
        elif share.state == RUNNABLE:
            cause = agent and f"{agent}, which kept {who} from the CPU"
            if share.task not in (NONE, *self.tasks):
                self.tasks.append(share.task)
        elif _TIMER.match(agent):
            cause = f"a sleep of {who} that lasted until a timer expired"
        else:
            self.may_be_disk = bool(agent)
            cause = share.interrupt and (self._blame_disk(share) or f"a wait for {agent}")
        subject = ("The cause" if 2 * self._events.ns(share.ticks) > self._delay
                   else "That is less than half of the delay.  One of several causes")
        self.sentences.append(f"{subject} is {cause}." if cause
                              else "The trace does not show the cause of that.")
