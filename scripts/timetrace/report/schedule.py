# SPDX-License-Identifier: GPL-2.0
"""What each task was doing at each moment, and who had each CPU."""
from __future__ import annotations

from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from ..activity import SWITCHES, Role, activity
from .arrays import Array, Column, Groups, latest, slices
from .events import Events
from .forms import NONE
from .windows import EVER

RUNNING, INTERRUPTED, RUNNABLE, SLEEPING = range(4)
STATES = "running", "interrupted", "runnable", "sleeping"

_ARRIVE = -1    # beside the roles: a switch, as the task sees it that gets the CPU
_INTERRUPTS = Role.HARD_IN, Role.HARD_OUT, Role.SOFT_IN, Role.SOFT_OUT


class History(NamedTuple):
    """One task's time, in *periods*.  Period n lasts from bounds[n] to bounds[n + 1]."""

    bounds: Array
    state: Array
    cause: Array    # the entry of the interrupt that the task is in, or NONE
    ending: Array   # the event that ends the period, or NONE


class Turns(NamedTuple):
    """Who had one CPU, between each bound and the next."""

    bounds: Array
    task: Array


def _without_idle_wakes(codes: Array) -> Array:
    """Which of a task's switches and wake-ups change its state.  May correct `codes`."""
    wakes = codes == Role.WAKE
    # A task can be woken from another CPU while it is still on its way to sleep.
    codes[1:-1][wakes[:-2] & (codes[1:-1] == Role.SLEEP) & (codes[2:] == _ARRIVE)] = Role.PREEMPT
    keep = ~wakes
    keep[1:] |= codes[:-1] == Role.SLEEP
    keep[:1] |= (codes[~wakes][:1] == _ARRIVE).all()
    return np.asarray(keep)


class Schedule:
    """Is false if the trace has no switches.  Then every task seems to run all the time."""

    def __init__(self, events: Events) -> None:
        self.events = events
        self.history = lru_cache(maxsize=16)(self._history)
        self.turns = lru_cache(maxsize=16)(self._turns)
        self.guessed: dict[int, Array] = {}     # by task, the times of switches that are missing
        self._roles = set(events.role[events.counts() > 0].tolist())

    def has(self, *roles: Role) -> bool:
        return not self._roles.isdisjoint(roles)

    def __bool__(self) -> bool:
        return self.has(*SWITCHES)

    def _grouped(self, *roles: Role, by_other: bool = False) -> Groups:
        found = self.events.with_role(*roles)
        tasks = Column(np.int32)
        for part in slices(len(found)):
            tasks.extend(self.events.other(found[part]) if by_other
                         else self.events.task[found[part]])
        groups = Groups(tasks.finish())
        groups.order = found[groups.order]
        return groups

    @cached_property
    def _own(self) -> Groups:
        """By task, the events in which it leaves a CPU or is interrupted."""
        return self._grouped(*SWITCHES, *_INTERRUPTS)

    @cached_property
    def _about(self) -> Groups:
        """By task, the events in which it gets a CPU, is woken or is moved."""
        return self._grouped(*SWITCHES, Role.WAKE, Role.MIGRATE, by_other=True)

    def _changes(self, task: int) -> tuple[Array, Array]:
        """The events that change a task's state, and the role of each."""
        events, own = self.events, self._own[task]
        found = np.sort(np.append(own, self._about[task]), kind="stable")
        codes = events.role[events.form[found]]
        codes[((codes == Role.SLEEP) | (codes == Role.PREEMPT))
              & (events.task[found] != task)] = _ARRIVE
        keep, scheduling = np.ones(len(found), bool), codes <= Role.WAKE
        corrected = codes[scheduling]
        keep[scheduling] = _without_idle_wakes(corrected)
        codes[scheduling] = corrected
        found, codes = found[keep], codes[keep]
        # A sleeping task's move matters to nobody, and would cut its sleep in two.
        last = latest(codes <= Role.WAKE)
        keep = (codes != Role.MIGRATE) | ((last >= 0) & (codes[last] >= Role.PREEMPT))
        return self._with_lost_arrivals(task, found[keep], codes[keep])

    def _with_lost_arrivals(self, task: int, found: Array, codes: Array) -> tuple[Array, Array]:
        """Where the switch to a task is missing, its next event shows that it has a CPU again.

        That is so after events were lost, and after a switch from tt, which hides its own hits.
        """
        changes = np.flatnonzero(codes <= Role.WAKE)
        now = codes[changes]
        then = np.append(now[1:], np.where(now[-1:] == Role.SLEEP, _ARRIVE, Role.SLEEP))
        arrivals = []
        for n in np.flatnonzero((now != _ARRIVE) & ((then == Role.SLEEP) | (then == Role.PREEMPT))):
            stop = found[changes[n + 1]] + 1 if n + 1 < len(now) else self.events.size
            for part in slices(stop, found[changes[n]] + 1):
                if len(own := np.flatnonzero(self.events.task[part] == task)):
                    arrivals.append(part.start + own[0])
                    break
        if not arrivals:
            return found, codes
        self.guessed[task] = self.events.time[arrivals]
        places = np.searchsorted(found, arrivals)
        return np.insert(found, places, arrivals), np.insert(codes, places, _ARRIVE)

    def _history(self, task: int) -> History:
        found, codes = self._changes(task)
        # The first change shows what the state was before it.
        first = next((int(code) for code in codes.data if code <= Role.WAKE), Role.SLEEP)
        before = {_ARRIVE: Role.PREEMPT, Role.WAKE: Role.SLEEP}.get(first, _ARRIVE)
        codes, began = np.insert(codes, 0, before), np.insert(found, 0, NONE)
        last = codes[latest(codes <= Role.WAKE)]
        state = np.full(len(codes), RUNNABLE, np.int8)
        state[last == _ARRIVE], state[last == Role.SLEEP] = RUNNING, SLEEPING

        cause = np.full(len(codes), NONE, np.int32)
        for entry, end in (Role.SOFT_IN, Role.SOFT_OUT), (Role.HARD_IN, Role.HARD_OUT):
            newest = latest((codes == entry) | (codes == end) | (codes <= Role.PREEMPT))
            inside = (codes[newest] == entry) & (last == _ARRIVE)
            cause[inside], state[inside] = began[newest[inside]], INTERRUPTED
        bounds = np.empty(len(codes) + 1, np.int64)
        bounds[0], bounds[-1] = -EVER, EVER
        for part in slices(len(found)):
            bounds[1:][part] = self.events.time[found[part]]
        return History(bounds, state, cause, np.append(found, np.int32(NONE)))

    @cached_property
    def _switches(self) -> Array:
        return self.events.with_role(*SWITCHES)

    def _turns(self, cpu: int) -> Turns:
        """`cpu` is as Events.lane_of_cpu() gives it."""
        events, every = self.events, self._switches
        switches = np.concatenate([every[:0], *(every[part][events.lane_of_cpu(every[part]) == cpu]
                                                for part in slices(len(every)))])
        return Turns(np.concatenate([[-EVER], events.time[switches], [EVER]]),
                     np.append(events.task[switches[:1]] if len(switches) else NONE,
                               events.other(switches)))

    def tasks_at(self, which: Array) -> Array:
        """The tasks that these events name, or else those that had their CPUs; or NONE."""
        events, tasks = self.events, self.events.task[which]
        unnamed = np.flatnonzero(tasks == NONE)
        cpus = events.lane_of_cpu(which[unnamed])
        for cpu in np.unique(cpus).tolist():
            turns, these = self.turns(cpu), unnamed[cpus == cpu]
            tasks[these] = turns.task[
                np.searchsorted(turns.bounds, events.time[which[these]], "right") - 1]
        return np.asarray(tasks)

    def cpus_awaited(self, endings: Array) -> Array:
        """The CPU for which a task was waiting, in runnable periods that these events end."""
        events = self.events
        cpus = np.where(endings == NONE, NONE, events.lane_of_cpu(endings))
        for n in np.flatnonzero((events.role[events.form[endings]] == Role.MIGRATE)
                                & (endings != NONE)):
            old = activity(events.record(endings[n])).key
            cpus[n] = (cpus[n] + old - int(events.cpu[endings[n]]) if isinstance(old, int)
                       else NONE)
        return cpus

    def interrupt_at(self, event: int) -> int:
        """The entry of the interrupt in which an event came, or NONE."""
        return int(self.interrupts_at(np.array([event]))[0])

    def interrupts_at(self, events: Array) -> Array:
        found, by_task = np.full(len(events), NONE), Groups(self.events.task[events])
        for task in set(by_task.keys()) - {NONE}:
            history, places = self.history(task), by_task[task]
            these = events[places].astype(np.int32)
            found[places] = history.cause[np.searchsorted(history.ending[:-1], these)]
        return found
