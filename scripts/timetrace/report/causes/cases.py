# SPDX-License-Identifier: GPL-2.0
"""The stretches of time that explain looks at: calls, intervals, system calls or wake-ups."""
from __future__ import annotations

import shlex
from dataclasses import dataclass, field
from difflib import get_close_matches
from fnmatch import fnmatchcase

import numpy as np

from ...activity import SWITCHES, Role
from ...arrays import NONE, Array, Groups, look_up, slices
from ...console import note, plural
from ...events import Events
from ...model import TraceError
from ...windows import Windows
from ..calls import Calls
from ..chosen import without_tracer
from ..matching import Matching
from ..schedule import RUNNABLE, RUNNING, SLEEPING, Schedule
from .walk import SLEEPS

_NAMES_SHOWN = 5
_END_OF_USER_SPACE = 1 << 56


@dataclass
class Cases:
    """Each has the task whose time is split."""

    name: str
    noun: str
    tasks: Array
    windows: Windows
    ns: Array
    net: Array
    probes: list[str] = field(default_factory=list)     # the options of tt record that give them
    doubts: list[str] = field(default_factory=list)     # about the cases that were not found
    names: Array | None = None      # if the cases differ in that


def command(probes: list[str], events: str = "-e delays") -> str:
    return " ".join(["tt record", events, *probes, "-- COMMAND"])


def _require_switches(schedule: Schedule, probes: list[str]) -> None:
    if schedule:
        return
    lack = ("the trace's sched_switch events lack the fields prev_pid, prev_state and next_pid"
            if len(schedule.events.named("sched_switch"))
            else "the trace has no sched_switch events")
    raise TraceError(f"{lack}, which say when a task ran; record them with:\n  {command(probes)}")


def _timed(name: str, noun: str, events: Events, tasks: Array, windows: Windows) -> Cases:
    ns = windows.lengths() * events.tick_ns
    return Cases(name, noun, tasks, windows, ns, np.full(len(ns), np.nan))


def of_calls(calls: Calls, schedule: Schedule, name: str | None, wanted: Array) -> Cases:
    """Without a name, the function that has the slowest call in a task that is `wanted`."""
    titles, events = [calls.title(n) for n in range(len(calls.names))], calls.events
    if name is None and calls.size:
        own = look_up(wanted, look_up(events.task, calls.event))
        name = titles[calls.name[(calls.ns if own.all() else calls.ns * own).argmax()]]
    function = (name or "FUNCTION").partition("@")[0]
    probes = ["-p", shlex.quote(f"r:{function}")]
    named = np.array([name in (title, plain) for title, (plain, _) in zip(titles, calls.names)])
    chosen = np.flatnonzero(named[calls.name]).astype(np.int32) if calls.size else calls.event
    if len(chosen) and not wanted.all():
        chosen = chosen[wanted[events.task[calls.event[chosen]]]]
        if not len(chosen):
            raise TraceError(f"the tasks that --pid and --comm choose have no call of {name}")
    if not len(chosen):
        others = ", ".join(titles[n] for n in np.unique(calls.name)[:_NAMES_SHOWN])
        others += ", ..." * (len(titles) > _NAMES_SHOWN)
        raise TraceError(f"the trace has no call{f' of {name}' if name else 's'}"
                         + f" (it has calls of {others})" * bool(others)
                         + "; for a system call, use --syscall" * schedule.has(Role.CALL_IN)
                         + f"; record some with:\n  {command(probes)}")
    if events.role[events.form[calls.event[chosen[0]]]] == Role.MARKER:
        probes = []
    elif 0 < (events.record(calls.event[chosen[0]]).sp or 0) < _END_OF_USER_SPACE:
        probes[1] = shlex.quote(f"r:PATH:{function}")
    _require_switches(schedule, probes)
    return Cases(str(name), "call", events.task[calls.event[chosen]],
                 calls.windows(chosen), calls.ns[chosen],
                 np.concatenate([calls.net(chosen[part]) for part in slices(len(chosen))]), probes)


def of_intervals(found: Matching, schedule: Schedule, calls: Calls) -> Cases:
    """An interval is followed in the task that ends it, which is the one that was waited for."""
    events, probes = found.events, ["[-p DEFINITION]..."]
    tasks = found.tasks(schedule)
    known = np.flatnonzero(tasks != NONE)
    _require_switches(schedule, probes)
    if not len(known):
        raise TraceError("each interval ends in an event that has no pid, on a CPU that lacks a "
                         f"sched_switch; record every CPU with:\n  {command(probes)}")
    if len(known) < len(tasks):
        note(f"left out {plural(len(tasks) - len(known), 'interval')} whose last event has no "
             "pid, where the switches do not show who had the CPU")
    return Cases("interval", "interval", tasks[known],
                 Windows(events.time[found.starts], events.time[found.ends]).only(known),
                 found.latencies()[known], found.net_latencies(calls.overhead)[known],
                 probes, [found.account()] * found.has_unmatched)


def of_syscalls(calls: Calls, glob: str, wanted: Array) -> Cases:
    events = calls.events
    wanted = without_tracer(events, wanted)
    every = events.with_role(Role.CALL_IN, Role.CALL_OUT)
    every = every[look_up(wanted, look_up(events.task, every))]
    every = every[Groups(look_up(events.task, every)).order]
    begins = np.flatnonzero(look_up(events.role, look_up(events.form, every)) == Role.CALL_IN)
    names = events.field("call", every[begins]).astype(str)
    known, places = np.unique(names, return_inverse=True)
    chosen = np.array([fnmatchcase(name, glob) for name in known], bool)[places]
    begins, names = begins[chosen], names[chosen]
    if not len(begins):
        nearest = get_close_matches(glob, known.tolist(), _NAMES_SHOWN, 0)
        raise TraceError(f"no system call of these tasks matches '{glob}'; the nearest are "
                         + ", ".join(nearest) if nearest else
                         f"the trace has no such system calls; record them with:\n  {command([])}")
    starts, ends = every[begins], every[np.minimum(begins + 1, len(every) - 1)]
    windows = Windows(events.time[starts], events.time[ends])
    whole = np.flatnonzero((events.role[events.form[ends]] == Role.CALL_OUT)
                           & (events.task[starts] == events.task[ends]) & ~events.lacking(windows))
    if not len(whole):
        raise TraceError(f"none of the {plural(len(starts), 'system call')} that match '{glob}' "
                         "ends within the trace")
    # Overhead.within() takes the cases in the order of their ends.
    whole = whole[np.argsort(ends[whole], kind="stable")]
    cases = _timed(glob, "system call", events, events.task[starts[whole]], windows.only(whole))
    if calls.overhead:
        spent = calls.overhead.within(events.task, cases.windows.starts.take, ends[whole])
        cases.net = np.maximum(cases.ns - spent, 0)
    cases.names = names[whole]
    if unended := len(starts) - len(whole):
        cases.doubts.append(f"Left out: {plural(unended, 'system call')} whose end is not in the "
                            "trace, or that ran across a gap.")
    return cases


def _lateness(events: Events, wakes: Array) -> Array:
    """For a wake-up by a task's own timer, the ticks since that was due."""
    timers = events.with_role(Role.TIMER_IN, Role.TIMER_OUT, *SWITCHES)
    by_task, late = Groups(look_up(events.task, timers), timers.__getitem__), np.zeros_like(wakes)
    by_waker = Groups(events.task[wakes])
    for task in set(by_waker.keys()) - {NONE}:
        own, places = by_task[task], by_waker[task]
        before = own.searchsorted(wakes[places]) - 1
        places, entries = places[before >= 0], own[before[before >= 0]]
        inside = events.role[events.form[entries]] == Role.TIMER_IN
        places, entries = places[inside], entries[inside]
        for place, entry, function, ns in zip(places, entries, events.field("function", entries),
                                              events.field("late", entries)):
            if isinstance(ns, int) and str(function).startswith(SLEEPS):
                late[place] = (events.time[wakes[place]] - events.time[entry]
                               + round(ns / events.tick_ns))
    return late


def of_wakeups(schedule: Schedule, wanted: Array) -> Cases:
    events, found, unended = schedule.events, [np.empty((4, 0), np.int64)], 0
    _require_switches(schedule, [])
    for task in np.flatnonzero(without_tracer(events, wanted)[:-1]).tolist():
        if not events.tasks[task].pid:
            continue
        history = schedule.history(task)
        sleeps = np.flatnonzero((history.state[:-1] == SLEEPING) & (history.state[1:] == RUNNABLE))
        others = np.append(np.flatnonzero(history.state != RUNNABLE), len(history.state) - 1)
        arrivals = others[others[:-1].searchsorted(sleeps, "right")]
        ran = history.state[arrivals] == RUNNING
        unended += len(sleeps) - int(ran.sum())
        sleeps = sleeps[ran]
        found.append(np.stack([np.full(len(sleeps), task), history.bounds[sleeps],
                               history.ending[sleeps], history.bounds[arrivals[ran]]]))
    tasks, asleep, wakes, ends = np.concatenate(found, axis=1)
    if not len(tasks):
        raise TraceError("the trace has no wake-up of these tasks with a switch after it; record "
                         f"them with:\n  {command([])}")
    starts = np.maximum(events.time[wakes] - _lateness(events, wakes), asleep)
    cases = _timed("wake-up", "wake-up", events, tasks, Windows(starts, ends))
    if unended:
        cases.doubts.append(f"Left out: {plural(unended, 'wake-up')} after which the trace does "
                            "not show the task running.")
    if not schedule.has(Role.TIMER_IN):
        cases.doubts.append("The trace does not say when timers were due, so each case begins at "
                            "its waking, and a late timer does not show.")
    return cases


def of_default(calls: Calls, schedule: Schedule, wanted: Array) -> Cases:
    """The calls if there are any, or else the system calls, or else the wake-ups."""
    if not calls.size and schedule.has(Role.CALL_IN):
        return of_syscalls(calls, "*", wanted)
    if not calls.size and (schedule.has(Role.WAKE) or len(calls.events.named("sched_switch"))):
        return of_wakeups(schedule, wanted)
    return of_calls(calls, schedule, None, wanted)
