# SPDX-License-Identifier: GPL-2.0
"""The durations that each kind of message yields."""
from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..activity import Role
from ..arrays import Array, Groups, grouped, look_up, narrowed
from ..blocks import Form
from ..events import Events
from ..windows import Windows
from .experiment import Experiment
from .stats import Values

Series = dict[str, Values]


@dataclass
class Measures:
    """Durations in ns, and counts, by kind."""

    experiment: Experiment
    counts: dict[str, int]
    gaps: Series
    # What events say that they timed: "Time Diff = TICKS", and a return probe's dur=.
    timed: Series
    timed_kinds: set[str]
    across_gaps: int = 0    # events whose true predecessor may be missing


def _by_name(events: Events, forms: Array, name: Callable[[Form], str],
             values: Callable[[slice], Array]) -> dict[str, Array]:
    """A value for each of `forms`, by a name for each form and in order of first appearance."""
    ids: dict[str, int] = {}
    keys = look_up(narrowed(events.by_form(lambda form: ids.setdefault(name(form), len(ids)),
                                           np.int32)), forms)
    groups, names = Groups(keys, values, np.float64), list(ids)
    return {names[key]: groups[key] for key in groups.in_order_seen}


def _gaps(events: Events, per_cpu: bool, part: slice, previous: dict[int, int]) -> Array:
    """The ticks since the event before; -1 for the first.  `previous` has each CPU's last time."""
    times = events.time[part]
    if not per_cpu:
        return np.diff(times, prepend=events.time[part.start - 1] if part.start else times[0] + 1)
    gaps = np.empty_like(times)
    for lane, places in grouped(events.lane_of_cpu(part)):
        own = times[places]
        gaps[places] = np.diff(own, prepend=previous.get(lane, own[0] + 1))
        previous[lane] = own[-1]
    return gaps


def _read_experiment(events: Events, found: Measures) -> None:
    timed = defaultdict(list)
    which = events.with_role(Role.TIMED, Role.MECHANISM)
    for form, time, ticks in zip(map(events.forms.__getitem__, events.form[which].data),
                                 events.time[which].data, events.field("ticks", which)):
        if form.role == Role.TIMED:
            timed[form.label].append(ticks * events.tick_ns)
            found.timed_kinds.add(form.kind)
            found.experiment.add_pass(form.label, time, ticks)
        else:
            found.experiment.name_mechanism(form.label)
    found.timed.update(timed)


def _function(form: Form) -> str:
    return f"[@{form.host}] " * bool(form.host) + f"{form.name}()"


def measure(events: Events, per_cpu: bool) -> Measures:
    found = Measures(Experiment(events.tick_ns), {}, {}, {},
                     {form.kind for form in events.forms if form.is_call})
    _read_experiment(events, found)
    calls = look_up(events.form, events.where(lambda form: form.is_call))
    found.timed.update(_by_name(events, calls, _function, events.take_calls()[0].__getitem__))
    previous: dict[int, int] = {}

    def gaps(part: slice) -> Array:
        ticks, ends = _gaps(events, per_cpu, part, previous), events.time[part]
        across = np.flatnonzero(events.lacking(Windows(ends - ticks, ends)) & (ticks >= 0))
        found.across_gaps += len(across)
        ticks[across] = -1
        return ticks * events.tick_ns

    for kind, ns in _by_name(events, events.form, lambda form: form.kind, gaps).items():
        found.counts[kind], found.gaps[kind] = len(ns), ns[ns >= 0] if ns.min() < 0 else ns
    return found
