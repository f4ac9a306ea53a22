# SPDX-License-Identifier: GPL-2.0
"""When cgroups had used up their quotas of CPU time."""
from __future__ import annotations

from bisect import bisect_right
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from ...activity import SWITCHES, Role
from ...events import Events
from ...windows import EVER, Windows

_EVENTS_TO_A_SWITCH = 256


class Throttle(NamedTuple):
    """A group's state on one CPU."""

    since: int | None       # None if it is not throttled
    is_sure: bool           # or the throttle may be another CPU's, or have ended in a gap
    until: int              # when that may change


class Quotas:
    """The times at which each cgroup was throttled on each run queue."""

    def __init__(self, events: Events) -> None:
        self._events, found = events, events.with_role(Role.THROTTLE, Role.UNTHROTTLE)
        # By group and run queue, the times at which a throttle began and ended, in turn.
        self._edges: dict[object, dict[object, list[int]]] = defaultdict(lambda: defaultdict(list))
        self._cpus: dict[object, Counter[int]] = defaultdict(Counter)
        depths: Counter[tuple[object, object]] = Counter()
        for event, group, queue in zip(found.tolist(), events.field("group", found),
                                       events.field("rq", found)):
            edges, time = self._edges[group][queue], int(events.time[event])
            # Its end may have been lost.
            if depths[group, queue] and events.lacking(Windows.one(edges[-1], time))[0]:
                depths[group, queue] = 0
                edges.append(time)
            if events.role[events.form[event]] == Role.THROTTLE:
                # A group is throttled once for itself and once for each ancestor.
                edges += [time] * (not depths[group, queue])
                depths[group, queue] += 1
                self._note_cpu(queue, event)
            elif depths[group, queue]:
                depths[group, queue] -= 1
                edges += [time] * (not depths[group, queue])
            elif not edges:
                edges += [-EVER, time]

    def _note_cpu(self, queue: object, event: int) -> None:
        """A run queue is known by its address.  It is the CPU's that switches upon a throttle."""
        events = self._events
        if sum(self._cpus[queue].values()) < 5:
            later = np.arange(event, min(event + _EVENTS_TO_A_SWITCH, events.size))
            cpus, roles = events.lane_of_cpu(later), events.role[events.form[later]]
            if np.isin(roles[(cpus == cpus[0]) & (roles != Role.THROTTLE)][:1], SWITCHES).any():
                self._cpus[queue][int(cpus[0])] += 1

    def throttled_between(self, start: int, end: int) -> set[object]:
        return {group for group, queues in self._edges.items() for edges in queues.values()
                if any(start <= time <= end for time in edges[::2])}

    def at(self, group: object, cpu: int, time: int) -> Throttle:
        found = Throttle(None, False, EVER)
        for queue, edges in self._edges.get(group, {}).items():
            known = [own for own, _ in self._cpus[queue].most_common(1)]
            if known in ([], [cpu]):
                place = bisect_right(edges, time)
                found = found._replace(until=min([found.until, *edges[place:place + 1]]))
                if place % 2 and not found.is_sure:
                    since = edges[place - 1]
                    is_whole = not self._events.lacking(Windows.one(max(since, 0), time))[0]
                    found = found._replace(since=since, is_sure=bool(known) and is_whole)
        return found
