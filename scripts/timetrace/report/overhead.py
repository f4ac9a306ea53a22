# SPDX-License-Identifier: GPL-2.0
"""How much of a stretch of time went to the probes, and what that figure leaves out."""
from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np

from ..activity import Role
from ..arrays import SLICE, Array, counted, look_up, order_of
from ..blocks import Form
from ..console import duration, plural
from ..costs import Cost
from ..events import Events

# A correction of more than this share of a figure is pointed out.
LARGE = 0.2
_NAMES_SHOWN = 3

NO_COSTS = ("The trace does not say what its events cost, so times include that and there are no "
            "net times.  tt record measures what probes cost.")


def _some(counts: Counter[str]) -> str:
    names = sorted(counts, key=lambda name: (-counts[name], name))[:_NAMES_SHOWN]
    return ", ".join(names) + f" and {len(counts) - len(names)} more" * (len(counts) > len(names))


def _firsts(times: Array, starts: Array, lasts: Array) -> Array:
    """The first event after each start, or else its last.  Most are too near to need a search."""
    firsts: Array = lasts - (times.take(lasts - 1, mode="clip") > starts)
    far = np.flatnonzero((times.take(firsts - 1, mode="clip") > starts) | (lasts > len(times)))
    firsts[far] = np.minimum(np.searchsorted(times, starts[far], "right"), lasts[far])
    return np.asarray(firsts)


def _sums_before(costs: Array, lane: Array, lanes: Array, *events: Array) -> Iterator[Array]:
    """For each event, the sum of the costs that come before it on one of `lanes`, or on a lower."""
    order, size = order_of(lane), len(lane)
    places = np.empty_like(order)
    places[order] = np.arange(size)
    sums = np.zeros(size + 1, np.int64)
    np.cumsum(costs.take(order, mode="wrap"), out=sums[1:])
    keys = lane.take(order, mode="wrap").astype(np.int64) << 32 | order
    for each in events:
        # Most events are on that lane themselves, and need no search.
        found = places.take(each, mode="clip")
        rest = np.flatnonzero((lane.take(each, mode="clip") != lanes) | (each >= size))
        found[rest] = np.searchsorted(keys, lanes[rest].astype(np.int64) << 32 | each[rest])
        yield sums.take(found)


class Overhead:
    """Is false if the trace has no costs."""

    def __init__(self, events: Events) -> None:
        self._events, self._costs = events, events.timeline.costs()
        self._hit_ps = events.by_form(lambda form: self._cost(form).hit_ps, np.int64)
        self.hit_ns = self._hit_ps / 1000
        # Not a number where the cost of a call's own probe is not known.
        self.inside_ns = events.by_form(
            lambda form: self._cost(form).inside_ps / 1000 if self._cost(form).hit_ps else np.nan,
            np.float64)

    def __bool__(self) -> bool:
        return any(cost.hit_ps for cost in self._costs.values())

    def _cost(self, form: Form) -> Cost:
        return self._costs.get((form.host, "" if form.tool else form.name), Cost(""))

    def within(self, lane: Array, start: Callable[[Array], Array], ends: Array) -> Array:
        """For each stretch, the ns of the hits on its lane, which is a column of tasks or CPUs.

        A stretch begins after the time that `start` gives, and ends before its event in `ends`,
        which ascend.  The events are taken a range at a time, from the last, together with the
        stretches that reach back into that range.
        """
        events, spent = self._events, np.zeros(len(ends), np.float32)
        waiting, stop = np.empty(0, np.intp), events.size
        while stop:
            part = slice(max(stop - max(SLICE, len(waiting)), 0), stop)
            stop = part.start
            bounds = np.searchsorted(ends, np.array([stop, part.stop], np.int32)).tolist()
            which = np.append(np.arange(*bounds), waiting)
            lasts = ends.take(which).astype(np.intp) - stop
            firsts = _firsts(events.time[part], start(which), lasts)
            upper, lower = _sums_before(look_up(self._hit_ps, events.form[part]), lane[part],
                                        lane.take(lasts + stop), lasts, firsts)
            spent[which] += (upper - lower) / 1000
            waiting = which[firsts == 0]
        return spent

    def caveats(self) -> list[str]:
        """What has cost time, but is not taken out of the net times."""
        if not self:
            return [NO_COSTS]
        seen: Counter[tuple[str, str]] = Counter()
        unknown: Counter[str] = Counter()
        forms = self._events.forms
        for form, count in zip(forms, counted(self._events.form, len(forms) + 1)[1:].tolist()):
            if self._cost(form).hit_ps:
                seen[form.host, form.name] += count
            elif form.role != Role.FREEZE:
                unknown[form.name or form.kind] += count
        rejected = {key: cost.hits - seen[key] for key, cost in self._costs.items()
                    if cost.rejected_ps and cost.hits > seen[key]}
        missed = Counter({cost.name: cost.missed for cost in self._costs.values() if cost.missed})
        all_missed = sum(source.trace.counts.get("missed", 0)
                         for source in self._events.timeline.sources)
        found = []
        if rejected:
            ns = sum(count * self._costs[key].rejected_ps for key, count in rejected.items()) / 1000
            found.append(f"up to {plural(sum(rejected.values()), 'hit')} that failed a condition ("
                         f"{_some(Counter({name: n for (_, name), n in rejected.items()}))}), at "
                         f"{duration(ns)} in all")
        if count := max(all_missed, sum(missed.values())):
            found.append(plural(count, "missed hit") + f" ({_some(missed)})" * bool(missed))
        if unknown:
            found.append(f"{plural(sum(unknown.values()), 'event')} of unknown cost "
                         f"({_some(unknown)})")
        if self._events.timeline.thinned:
            found.append("the hits that --grep, --exclude or --cpu have left out")
        return [f"Net times still include {'; '.join(found)}."] if found else []


def remark_if_large(what: str, measured: float, net: float) -> list[str]:
    if not measured - net > LARGE * measured:
        return []
    return [f"The probes took {1 - net / measured:.0%} of {what}, so the net time is an estimate.  "
            "Fewer probes would give a surer one."]
