# SPDX-License-Identifier: GPL-2.0
"""For each kind of message, how often it occurs and how long after the event before."""
from __future__ import annotations

from ..console import plural
from ..events import Events
from .document import Bars, Block, Heading, Numbers, Table, us
from .experiment import PROBED
from .measures import measure
from .stats import SPREAD, spread_for_json, total


def figures(spread: dict[str, float]) -> list[str]:
    """From what spread_for_json() gives."""
    return [us(spread[f"{name}_ns"]) if spread["count"] else "-" for name in SPREAD]


def summarise(events: Events, per_cpu: bool) -> list[Block]:
    found = measure(events, per_cpu)
    kinds = sorted(found.counts, key=lambda kind: -found.counts[kind])
    totals = sorted(((kind, total(ns)) for kind, ns in found.gaps.items()),
                    key=lambda bar: -bar[1])
    gaps = {kind: spread_for_json(found.gaps[kind]) for kind in kinds}
    blocks: list[Block] = [
        f"{plural(sum(found.counts.values()), 'event')} of {plural(len(kinds), 'kind')}."
        + f"  For {found.across_gaps} of them, the time since the event before runs across a gap "
        "and is left out." * bool(found.across_gaps),
        Heading(f"Time since the event before{' on the same CPU' * per_cpu}, in us"),
        Table(["count", *SPREAD, "message"],
              [[str(found.counts[kind]), *figures(gaps[kind]), kind] for kind in kinds]),
        Bars("total time since the event before", totals)]
    timed = dict(found.timed)
    if len(mechanisms := found.experiment.by_mechanism()) > 1:
        # Trap and branch in one heap would have a median that is neither's.
        timed.pop(PROBED, None)
        timed.update({f"{PROBED}, {name}": rounds.probed for name, rounds in mechanisms.items()})
    durations = {name: spread_for_json(values) for name, values in timed.items()}
    if timed:
        blocks += [Heading("Durations that the events give, in us"),
                   Table(["count", *SPREAD, "what"],
                         [[str(each["count"]), *figures(each), name]
                          for name, each in durations.items()])]
    return [*blocks, Numbers({
        "events": events.size,
        "kinds": {kind: {"count": found.counts[kind], "gaps": gaps[kind]} for kind in kinds},
        "durations": durations})]
