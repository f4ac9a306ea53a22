# SPDX-License-Identifier: GPL-2.0
"""How much of a stretch of time went to the probes, and what that figure leaves out."""
from __future__ import annotations

from collections import Counter
from collections.abc import Callable

import numpy as np

from ..activity import Role
from ..arrays import NONE, Array, Groups, look_up, slices
from ..blocks import Form
from ..console import duration, plural
from ..costs import Cost
from ..events import Events

# A correction of more than this share of a figure is pointed out.
LARGE = 0.2
_NAMES_SHOWN = 3

NO_COSTS = ("The trace does not say what its probes cost, so times include the probes and there "
            "are no net times.  tt record measures that cost.")


def _some(counts: Counter[str]) -> str:
    names = sorted(counts, key=lambda name: (-counts[name], name))[:_NAMES_SHOWN]
    return ", ".join(names) + f" and {len(counts) - len(names)} more" * (len(counts) > len(names))


class Overhead:
    """Is false if the trace has no costs."""

    def __init__(self, events: Events) -> None:
        self._events, self._costs = events, events.timeline.costs()
        self.hit_ns = events.by_form(lambda form: self._cost(form).hit_ps / 1000, np.float64)
        # Not a number where the cost of a call's own probe is not known.
        self.inside_ns = events.by_form(
            lambda form: self._cost(form).inside_ps / 1000 if self._cost(form).hit_ps else np.nan,
            np.float64)

    def __bool__(self) -> bool:
        return any(cost.hit_ps for cost in self._costs.values())

    def _cost(self, form: Form) -> Cost:
        return self._costs.get((form.host, "" if form.tool else form.name), Cost(""))

    def within(self, lane_of_event: Array, lanes: Array, start: Callable[[Array], Array],
               ends: Array) -> Array:
        """For each stretch, the ns of the hits on its lane, which is a task or a CPU.

        A stretch begins after the time that `start` gives, and ends before the lane's event in
        `ends`.
        """
        events, spent = self._events, np.zeros(len(lanes), np.float32)
        hits, stretches = Groups(lane_of_event), Groups(lanes)
        for lane in set(stretches.keys()) - {NONE}:
            own, wanted = hits[lane], stretches[lane]
            times, firsts = look_up(events.time, own), np.empty(len(wanted), np.int32)
            for part in slices(len(wanted)):
                firsts[part] = np.searchsorted(times, start(wanted[part]), "right")
            so_far, total = times.view(np.float64), 0.0     # before each hit, in the same memory
            for part in slices(len(own)):
                ns = self.hit_ns.take(events.form.take(own[part]))
                sums = np.cumsum(np.append(total, ns))
                so_far[part], total = sums[:-1], sums[-1]
            for part in slices(len(wanted)):
                lasts = np.searchsorted(own, ends.take(wanted[part]))
                spent[wanted[part]] = (so_far.take(lasts)
                                       - so_far.take(np.minimum(firsts[part], lasts)))
        return spent

    def caveats(self) -> list[str]:
        """What has cost time, but is not taken out of the net times."""
        if not self:
            return [NO_COSTS]
        seen: Counter[tuple[str, str]] = Counter()
        unknown: Counter[str] = Counter()
        for form, count in zip(self._events.forms, self._events.counts.tolist()):
            if self._cost(form).hit_ps:
                seen[form.host, form.name] += count
            elif count and form.role != Role.FREEZE:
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
