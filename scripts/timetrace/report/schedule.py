# SPDX-License-Identifier: GPL-2.0
"""What each task was doing at each moment, and who had each CPU."""
from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from ..activity import SWITCHES, WAKERS, Role
from ..arrays import NONE, Array, Column, Groups, grouped, latest, look_up, slices
from ..events import Events, Stretch
from ..fields import Context
from ..model import NO_CPU
from ..windows import EVER
from .elsewhere import is_elsewhere

RUNNING, INTERRUPTED, RUNNABLE, SLEEPING, UNKNOWN = range(5)
STATES = "running", "interrupted", "runnable", "sleeping", "unknown"

# As plain numbers, with which numpy compares several times faster.
_SLEEP, _PREEMPT, _WAKE, _MIGRATE, _HARD_IN, _HARD_OUT, _SOFT_IN, _SOFT_OUT = range(
    Role.SLEEP, Role.SOFT_OUT + 1)
# Beside the roles:
_ARRIVE = -1    # a switch, as the task sees it that gets the CPU
_VANISH = -2    # the last event that shows a task's state, before a switch that is missing
# What must have come before a task's first change, if not its arrival.
_BEFORE = {_ARRIVE: _PREEMPT, _WAKE: _SLEEP, _VANISH: _VANISH}
_INTERRUPTS = _HARD_IN, _HARD_OUT, _SOFT_IN, _SOFT_OUT


class History(NamedTuple):
    """One task's time, in *periods*.  Period n lasts from bounds[n] to bounds[n + 1]."""

    bounds: Array
    state: Array
    cause: Array    # the entry of the interrupt that the task is in, or NONE
    ending: Array   # the event that ends the period, or NONE


class Turns(NamedTuple):
    """Who had one CPU, between each bound and the next; NONE where that is not known."""

    bounds: Array
    task: Array


def _without_idle_wakes(codes: Array) -> Array:
    """Which of a task's switches and wake-ups change its state.  May correct `codes`."""
    wakes = codes == _WAKE
    # A task can be woken from another CPU while it is still on its way to sleep.
    codes[1:-1][wakes[:-2] & (codes[1:-1] == _SLEEP) & (codes[2:] == _ARRIVE)] = _PREEMPT
    keep = ~wakes
    keep[1:] |= (codes[:-1] == _SLEEP) | (codes[:-1] == _VANISH)
    keep[:1] |= (codes[~wakes][:1] == _ARRIVE).all()
    return np.asarray(keep)


def _within(events: Array, stretch: Stretch) -> Array:
    first, stop = np.searchsorted(events, np.array([stretch.first, stretch.stop], events.dtype))
    return np.asarray(events[first:stop])


def _joined(parts: Sequence[Array], filler: int) -> Array:
    """A column for all the stretches, with a value for each gap between them."""
    if len(parts) == 1:
        return parts[0]
    ended = [np.append(part, np.array(filler, part.dtype)) for part in parts]
    return np.asarray(np.concatenate(ended)[:-1])


class Schedule:
    """Is false if the trace has no switches.  Then no task's state is known.

    On each CPU, a switch is away from the task that the one before was to.  Where that chain is
    broken, a switch is missing, and the time in which it may have come is given to no task.  Nor
    is any state carried across a gap: each stretch of recording stands by itself.
    """

    def __init__(self, events: Events) -> None:
        self.events = events
        self.history = lru_cache(maxsize=16)(self._history)
        self.turns = lru_cache(maxsize=16)(self._turns)
        self._roles = set(events.role.tolist())

    def has(self, *roles: int) -> bool:
        return not self._roles.isdisjoint(roles)

    def __bool__(self) -> bool:
        return self.has(*SWITCHES)

    def _by_task(self, tasks: Array, *roles: int) -> Groups:
        found = self.events.with_role(*roles)
        return Groups(look_up(tasks, found), found.__getitem__)

    @cached_property
    def _own(self) -> Groups:
        """By task, the events in which it leaves a CPU or is interrupted."""
        return self._by_task(self.events.task, *SWITCHES, *_INTERRUPTS)

    @cached_property
    def _about(self) -> Groups:
        """By task, the events in which it gets a CPU, is woken or is moved."""
        return self._by_task(self.events.other, *SWITCHES, _WAKE, _MIGRATE)

    @cached_property
    def _switches(self) -> dict[int, Array]:
        """By CPU, as Events.lane_of_cpu() gives it."""
        every = self.events.with_role(*SWITCHES)
        columns: dict[int, Column] = defaultdict(lambda: Column(np.int32))
        for part in slices(len(every)):
            for cpu, places in grouped(self.events.lane_of_cpu(every[part])):
                columns[cpu].extend(every[part][places])
        return {cpu: column.finish() for cpu, column in columns.items()}

    def switches_on(self, cpu: int) -> Array:
        return self._switches.get(cpu, np.empty(0, np.int32))

    def _breaks(self, switches: Array) -> Array:
        """The places in one CPU's switches after which one is missing."""
        leaving = self.events.task[switches[1:]]
        return np.flatnonzero((leaving != self.events.other[switches[:-1]]) & (leaving != NONE))

    @cached_property
    def _unended(self) -> dict[int, list[tuple[int, int]]]:
        """By task, the switches around each of its turns whose end is missing."""
        found = defaultdict(list)
        for every in self._switches.values():
            for stretch in self.events.stretches if self.events.cpu[every[0]] != NO_CPU else ():
                switches = _within(every, stretch)
                breaks = self._breaks(switches)
                for task, *around in zip(self.events.other[switches[breaks]].tolist(),
                                         switches[breaks].tolist(), switches[breaks + 1].tolist()):
                    found[task].append((around[0], around[1]))
        return {task: sorted(turns) for task, turns in found.items()}

    def _first_own(self, task: int, start: int, stop: int, step: int = 1) -> int:
        """Of a range of events, the task's first, or with a step of -1 its last; or NONE."""
        for part in list(slices(stop, start))[::step]:
            if len(own := np.flatnonzero(self.events.task[part] == task)):
                return int(part.start + own[::step][0])
        return NONE

    def _with_lost_departures(self, task: int, found: Array, codes: Array,
                              stretch: Stretch) -> tuple[Array, Array]:
        """Where the switch from a task is missing, it is known to run up to its last event."""
        if task not in self._unended:
            return found, codes
        scheduling, lasts = np.append(found[codes <= _WAKE], stretch.stop), []
        for arrival, limit in self._unended[task]:
            if stretch.first <= arrival < stretch.stop:
                limit = min(limit, scheduling[np.searchsorted(scheduling, arrival, "right")])
                lasts.append(max(self._first_own(task, arrival, limit, -1), arrival))
        places = np.searchsorted(found, lasts, "right")
        return np.insert(found, places, lasts), np.insert(codes, places, _VANISH)

    def _changes(self, task: int, stretch: Stretch) -> tuple[Array, Array]:
        """The events that change a task's state, and the role of each."""
        events = self.events
        found = np.sort(np.append(_within(self._own[task], stretch),
                                  _within(self._about[task], stretch)), kind="stable")
        codes = events.role[events.form[found]]
        codes[((codes == _SLEEP) | (codes == _PREEMPT))
              & (events.task[found] != task)] = _ARRIVE
        found, codes = self._with_lost_departures(task, found, codes, stretch)
        keep, scheduling = np.ones(len(found), bool), codes <= _WAKE
        corrected = codes[scheduling]
        keep[scheduling] = _without_idle_wakes(corrected)
        codes[scheduling] = corrected
        found, codes = found[keep], codes[keep]
        # A sleeping task's move matters to nobody, and would cut its sleep in two.
        last = latest(codes <= _WAKE)
        keep = (codes != _MIGRATE) | ((last >= 0) & (codes[last] >= _PREEMPT))
        return self._with_lost_arrivals(task, found[keep], codes[keep], stretch)

    def _with_lost_arrivals(self, task: int, found: Array, codes: Array,
                            stretch: Stretch) -> tuple[Array, Array]:
        """Where the switch to a task is missing, its next event shows that it has a CPU again.

        It may have had that CPU ever since the CPU's last switch.
        """
        changes = np.flatnonzero(codes <= _WAKE)
        now = codes[changes]
        # Each change, and the stretch's start, with the change that follows it.
        lefts = np.append(stretch.first - 1, found[changes])
        stops = np.append(found[changes] + 1, stretch.stop)
        then = np.append(now, _SLEEP if _SLEEP not in now[-1:] else _ARRIVE)
        missing = np.append(True, now != _ARRIVE) & ((then == _SLEEP) | (then == _PREEMPT))
        added = []
        for left, stop in zip(lefts[missing].tolist(), stops[missing].tolist()):
            if (arrival := self._first_own(task, left + 1, stop)) == NONE:
                continue
            switches = self.switches_on(int(self.events.lane_of_cpu(np.array([arrival]))[0]))
            earlier = switches[:int(np.searchsorted(switches, np.int32(arrival)))][-1:].tolist()
            if (since := max([left, *earlier])) >= stretch.first:
                added += [(np.searchsorted(found, np.int32(since), "right"), since, _VANISH),
                          (np.searchsorted(found, np.int32(arrival)), arrival, _ARRIVE)]
        if not added:
            return found, codes
        places, events, roles = np.array(added).T
        return np.insert(found, places, events), np.insert(codes, places, roles)

    def _history_in(self, task: int, stretch: Stretch) -> History:
        found, codes = self._changes(task, stretch)
        # The first change shows what the state was before it.
        first = next((int(code) for code in codes.data if code <= _WAKE), _SLEEP)
        before = _BEFORE.get(first, _ARRIVE)
        if not len(found) and self._first_own(task, stretch.first, stretch.stop) == NONE:
            before = _VANISH
        codes, began = np.append(np.int8(before), codes), np.append(np.int32(NONE), found)
        last = codes[latest(codes <= _WAKE)]
        state = np.full(len(codes), RUNNABLE, np.int8)
        state[last == _ARRIVE], state[last == _SLEEP] = RUNNING, SLEEPING
        state[last == _VANISH] = UNKNOWN

        cause = np.full(len(codes), NONE, np.int32)
        for entry, end in (_SOFT_IN, _SOFT_OUT), (_HARD_IN, _HARD_OUT):
            newest = latest((codes == entry) | (codes == end) | (codes <= _PREEMPT))
            inside = (codes[newest] == entry) & (last == _ARRIVE)
            cause[inside], state[inside] = began[newest[inside]], INTERRUPTED
        bounds = np.empty(len(codes) + 1, np.int64)
        bounds[0], bounds[-1] = stretch.start, stretch.end
        for part in slices(len(found)):
            bounds[1:][part] = self.events.time[found[part]]
        if (cpus := self.events.timeline.cpus) is not None:
            about = _within(self._about[task], stretch)
            roles = self.events.role[self.events.form[about]]
            has_run = (roles <= _PREEMPT).any() or len(_within(self._own[task], stretch))
            away = is_elsewhere(self.events, cpus, bounds, about[roles == _MIGRATE], bool(has_run))
            state[away], cause[away] = UNKNOWN, NONE
        return History(bounds, state, cause, np.append(found, np.int32(NONE)))

    def _history(self, task: int) -> History:
        if not self:
            return History(np.array([-EVER, EVER]), *np.array([[UNKNOWN], [NONE], [NONE]]))
        bounds, states, causes, endings = zip(*(
            self._history_in(task, stretch) for stretch in self.events.stretches))
        return History(np.concatenate(bounds) if bounds[1:] else bounds[0],
                       _joined(states, UNKNOWN), _joined(causes, NONE), _joined(endings, NONE))

    def _turns(self, cpu: int) -> Turns:
        """`cpu` is as Events.lane_of_cpu() gives it."""
        events, bounds, tasks = self.events, [], []
        for stretch in events.stretches:
            switches = _within(self.switches_on(cpu), stretch)
            bounds.append(np.concatenate([[stretch.start], events.time[switches], [stretch.end]]))
            tasks.append(np.append(events.task[switches[:1]] if len(switches) else NONE,
                                   events.other[switches]))
            tasks[-1][self._breaks(switches) + 1] = NONE
        return Turns(np.concatenate(bounds), _joined(tasks, NONE))

    def tasks_at(self, which: Array) -> Array:
        """The tasks that these events name, or else those that had their CPUs; or NONE."""
        events, tasks = self.events, self.events.task[which]
        unnamed = np.flatnonzero(tasks == NONE)
        for cpu, places in grouped(events.lane_of_cpu(which[unnamed])):
            turns, these = self.turns(cpu), unnamed[places]
            times = events.time[which[these]]
            # An event at the very end of a stretch is not in the gap that follows.
            times = times - np.isin(times, [stretch.end for stretch in events.stretches])
            tasks[these] = turns.task[np.searchsorted(turns.bounds, times, "right") - 1]
        return np.asarray(tasks)

    def cpus_awaited(self, endings: Array) -> Array:
        """The CPU for which a task was waiting, in runnable periods that these events end."""
        events = self.events
        cpus = np.where(endings == NONE, NONE, events.lane_of_cpu(endings))
        moves = np.flatnonzero((events.role[events.form[endings]] == _MIGRATE)
                               & (endings != NONE))
        for n, old in zip(moves, events.field("orig_cpu", endings[moves])):
            cpus[n] = (cpus[n] + old - int(events.cpu[endings[n]]) if isinstance(old, int)
                       else NONE)
        return cpus

    def interrupts_at(self, wakes: Array) -> Array:
        """The entry of the interrupt in which each wake-up came, or NONE.

        Where a wake-up says that it came in an interrupt with no entry, it is its own entry.
        """
        events = self.events
        known = events.by_form(lambda form: WAKERS.index(form.label * (form.role == Role.WAKE)),
                               np.int8)[events.form[wakes]]
        found = np.full(len(wakes), NONE)
        by_task = Groups(np.where(known == Context.TASK, NONE, events.task[wakes]))
        for task in set(by_task.keys()) - {NONE}:
            history, places = self.history(task), by_task[task]
            found[places] = history.cause[np.searchsorted(
                np.maximum.accumulate(history.ending[:-1]), wakes[places].astype(np.int32))]
        inferred = np.where(events.role[events.form[found]] == _SOFT_IN, Context.SOFTIRQ,
                            Context.IRQ)
        return np.where((known != Context.TASK) & (known != Context.UNKNOWN)
                        & ((found == NONE) | (inferred != known)), wakes, found)
