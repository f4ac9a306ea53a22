# SPDX-License-Identifier: GPL-2.0
"""The events around one case, for looking up what a task was in the middle of."""
from __future__ import annotations

from functools import lru_cache

import numpy as np

from ...activity import SWITCHES, Role
from ...arrays import NONE, Array
from ...blocks import Form
from ...console import one_line
from ...model import NS
from ...windows import Windows
from ..calls import Calls
from ..schedule import INTERRUPTED, Schedule
from .quotas import Quotas
from .recorded import Recorded

_MARGIN = 200_000       # events on either side of the case
_SCHEDULER = "schedule", "trace", "tt_", "perf_", "event_", "io_schedule"
_MOST_NESTED_TIMERS = 8
_WAKES_SEARCHED = 64
_QUOTA_PERIOD_MS = 100
# Kernel threads that do an interrupt's work.
DEVICE_THREADS = "irq/", "napi/"
INTERRUPT_THREADS = *DEVICE_THREADS, "ksoftirqd/", "ktimers/"


class Scene:
    """A *bound* is the index of an event, and stands for the moment just before that event."""

    def __init__(self, schedule: Schedule, calls: Calls, quotas: Quotas, host: str, start: int,
                 end: int) -> None:
        self.schedule, self.calls, self.events = schedule, calls, schedule.events
        self.quotas, self.host, self.recorded = quotas, host, Recorded.of(self.events, host)
        self.start, self.end = start, end
        self.range = slice(max(self.bound(start) - _MARGIN, 0), self.bound(end) + _MARGIN)
        self.ms = self.events.hz // 1000
        cached = lru_cache(maxsize=None)
        self.record, self.history = cached(self.events.record), cached(schedule.history)
        self.comm = cached(self._comm)
        self.title = cached(lambda task: self.events.title(task, end, self.comm(task)))
        self.idle_tasks = np.flatnonzero([not task.pid for task in self.events.tasks])
        self.every, self.own = cached(self._every), cached(self._own)
        self.about = cached(self._about)
        self.latest_alike, self.due = cached(self._latest_alike), cached(self._due)
        self.quota_user, self.task_of = cached(self._quota_user), cached(self._task_of)
        self.frames = cached(lambda event: tuple(self.record(event).frames()))

    def bound(self, time: int) -> int:
        return int(np.searchsorted(self.events.time, time, "right"))

    def time(self, event: int) -> int:
        return int(self.events.time[event])

    def ticks(self, ns: int) -> int:
        return ns * self.events.hz // NS

    def task(self, event: int) -> int:
        return int(self.events.task[event])

    def cpu(self, event: int) -> int:
        return int(self.events.lane_of_cpu(np.array([event]))[0])

    def form(self, event: int) -> Form:
        return self.events.forms[int(self.events.form[event])]

    def role(self, event: int) -> Role:
        return Role.NONE if event == NONE else self.form(event).role

    def text(self, event: int, field: str) -> str:
        return one_line(self.record(event).text(field))

    def _comm(self, task: int) -> str:
        """Its name at the case's end.  Its next switch has that, or its last if it has died."""
        last, following = self.around(task, self.bound(self.end), *SWITCHES)
        has_died = following == NONE != last and self.form(last).label in ("X", "Z")
        switch = last if has_died else following
        name = switch != NONE and not self.is_idle(task) and self.text(switch, "prev_comm")
        return name or self.events.comm(task, self.end)

    def _task_of(self, pid: int, event: int) -> int:
        """The task that has a pid at the time of an event; or NONE."""
        tasks = [n for n, task in enumerate(self.events.tasks) if task[:2] == (self.host, pid)]
        return max(tasks, default=NONE, key=lambda task: self.around(task, event, *SWITCHES)[0])

    def is_idle(self, task: int) -> bool:
        return not self.events.tasks[task].pid

    def _every(self, *roles: Role) -> Array:
        wanted = self.events.by_form(lambda form: form.role in roles and form.host == self.host,
                                     bool)
        found = np.flatnonzero(wanted.take(self.events.form[self.range]))
        return np.asarray(found + self.range.start)

    def _own(self, task: int, *roles: Role) -> Array:
        every = self.every(*roles)
        return np.asarray(every[self.events.task[every] == task])

    def _about(self, task: int) -> Array:
        """The events that give a task's priority: the switches to it, its wake-ups and leavings."""
        every = self.every(*SWITCHES, Role.WAKE)
        return np.union1d(every[self.events.other[every] == task], self.own(task, Role.LEAVE))

    def around(self, task: int, bound: int, *roles: Role) -> tuple[int, int]:
        """A task's last event in one of these roles, and its next; or NONE."""
        own = self.own(task, *roles)
        place = int(own.searchsorted(bound))
        return int(own[place - 1]) if place else NONE, int(own[place]) if place < len(own) else NONE

    def last_wake(self, task: int, bound: int) -> int:
        about = self.about(task)
        recent = about[:int(about.searchsorted(bound))][-_WAKES_SEARCHED:]
        wakes = recent[self.events.role[self.events.form[recent]] == Role.WAKE]
        return int(wakes[-1]) if len(wakes) else NONE

    def prios(self, task: int, time: int) -> list[int]:
        """A task's priority as it last got a CPU or was woken, and as it next does.

        Both count, because a task can change its priority, or inherit one, at any time in between.
        """
        about, bound = self.about(task), self.bound(time)
        last, following = self.around(task, bound, Role.LEAVE, *SWITCHES)
        # The news of a leaving comes just after its switch.
        if self.role(last) in SWITCHES and self.role(following) == Role.LEAVE:
            bound = following + 1
        place = int(about.searchsorted(bound))
        found = (self.record(event).number("next_prio" if self.role(event) in SWITCHES else "prio")
                 for event in about[max(place - 1, 0):place + 1].tolist())
        return [prio for prio in found if prio is not None]

    def unbroken(self, event: int, bound: int) -> int:
        """The event, unless some that came after it have been lost."""
        if event == NONE or self.events.lacking(Windows.one(self.time(event),
                                                            self.time(bound - 1)))[0]:
            return NONE
        return event

    def opened(self, task: int, bound: int, entry: Role, *ends: Role) -> int:
        """The event with which a task began something that it has not ended; or NONE."""
        last = self.around(task, bound, entry, *ends)[0]
        return self.unbroken(last, bound) if self.role(last) == entry else NONE

    def interrupt(self, task: int, bound: int) -> int:
        """The entry of the handler or softirq that a task is in.  A softirq may be preempted."""
        hard = self.opened(task, bound, Role.HARD_IN, Role.HARD_OUT, *SWITCHES)
        return hard if hard != NONE else self.opened(task, bound, Role.SOFT_IN, Role.SOFT_OUT)

    def timer(self, task: int, bound: int) -> int:
        """The entry of the timer whose function a task is in.  Others may have interrupted it."""
        own, outer = self.own(task, Role.TIMER_IN, Role.TIMER_OUT), self.interrupt(task, bound)
        stop = int(own.searchsorted(bound))
        first = stop - _MOST_NESTED_TIMERS if outer == NONE else int(own.searchsorted(outer))
        inside = own[max(first, 0):stop][::-1]
        depth = np.where(self.events.role[self.events.form[inside]] == Role.TIMER_IN, 1, -1)
        found = inside[depth.cumsum() > 0][:1].tolist()
        if not found or (outer == NONE and not self.schedule.has(Role.TIMER_OUT)):
            return NONE
        return self.unbroken(found[0], bound)

    def _latest_alike(self, event: int, field: str, *roles: Role) -> int:
        """The last event of any task before this one that has the same value in a field."""
        every, value = self.every(*roles), self.record(event).fields.get(field)
        stop, count = int(every.searchsorted(event)), 16
        while stop and value is not None:
            some = every[max(stop - count, 0):stop]
            for found in some[self.events.field(field, some) == value][-1:].tolist():
                return self.unbroken(found, event)
            stop, count = stop - len(some), 8 * count
        return NONE

    def _due(self, timer: int) -> int | None:
        """When a timer should have run.  Other tools say that only when it is set."""
        record = self.record(timer)
        late, now = record.number("late"), record.number("now")
        if late is None and now is not None:
            setting = self.latest_alike(timer, "hrtimer", Role.TIMER_SET)
            expires = None if setting == NONE else self.record(setting).number("expires")
            late = None if expires is None else max(now - expires, 0)
        return None if late is None else self.time(timer) - self.ticks(late)

    def _quota_user(self, group: object, time: int) -> int:
        """The task that had over half of a quota's time in the usual period before; or NONE.

        The quota may be that of a cgroup above, whose descendants are all throttled at once.
        """
        groups = self.quotas.throttled_between(time - self.ms // 2, time + self.ms // 2) | {group}
        start, every = time - _QUOTA_PERIOD_MS * self.ms, self.every(Role.LEAVE)
        recent = every[slice(*every.searchsorted([self.bound(start), self.bound(time + self.ms)]))]
        members = [task for task, own in zip(self.events.task[recent].tolist(),
                                             self.events.field("group", recent)) if own in groups]
        ran = {task: int(Windows.one(max(start, 0), time).between(history.bounds)[
                             history.state <= INTERRUPTED].sum())
               for task in set(members) for history in [self.history(task)]}
        return next((task for task in ran if 2 * ran[task] > sum(ran.values())), NONE)

    def system_call(self, task: int, bound: int) -> str | None:
        """The name of the call that a task is in; "" if it is in none; None if that is unknown."""
        event, following = self.around(task, bound, Role.CALL_IN, Role.CALL_OUT)
        is_inside = self.role(event) == Role.CALL_IN
        if self.unbroken(event, bound) == NONE:
            if following == NONE or self.unbroken(bound - 1, following + 1) == NONE:
                return None
            event, is_inside = following, self.role(following) == Role.CALL_OUT
        if is_inside:
            return self.text(event, "call") or "?"
        return "" if self.recorded.system_calls else None

    def _sleeper(self, task: int, time: int) -> str:
        """The function in which a task is asleep, if its switch has a stack."""
        history, switch = self.history(task), self.around(task, self.bound(time), *SWITCHES)[0]
        since = history.bounds[history.bounds.searchsorted(time, "right") - 1]
        frames = self.frames(switch) if self.role(switch) == Role.SLEEP and (
            self.time(switch) == since) else ()
        return next((each for each in frames if not each.lstrip("_").startswith(_SCHEDULER)), "")

    def place(self, task: int, time: int) -> str:
        """Where a task is.  A span between markers says the least, since it may be of any size."""
        bound, probed, marked = self.bound(time), "", ""
        for call in self.calls.during(task, time, time)[:1].tolist():
            name, last = self.calls.title(self.calls.name[call]), int(self.calls.event[call])
            probed = name * (self.role(last) != Role.MARKER)
            marked = name * (self.time(last) != self.end)       # unless it is the case itself
        work = self.opened(task, bound, Role.WORK_IN, Role.WORK_OUT)
        call = self.system_call(task, bound)
        return (probed or self._sleeper(task, time)
                or (work != NONE and f"the work item {self.text(work, 'function')}")
                or (call and f"the system call {call}") or marked)

    def usual_place(self, task: int, times: list[int]) -> str:
        """The place at over half of these moments, as " in PLACE"; or ""."""
        places = [self.place(task, time) for time in times]
        usual = max(places, key=places.count, default="")
        return f" in {usual}" * (bool(usual) and 2 * places.count(usual) > len(places))
