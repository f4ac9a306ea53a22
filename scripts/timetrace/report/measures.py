# SPDX-License-Identifier: GPL-2.0
"""The durations that each kind of message yields."""
from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..activity import Role
from ..arrays import Array, Groups, slices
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


def _by_name(events: Events, forms: Array, name: Callable[[Form], str]) -> dict[str, Array]:
    """The places in `forms`, by a name for each form and in order of first appearance."""
    ids: dict[str, int] = {}
    groups = Groups(events.by_form(lambda form: ids.setdefault(name(form), len(ids)),
                                   np.int32)[forms])
    found = [(text, groups[key]) for text, key in ids.items() if len(groups[key])]
    return dict(sorted(found, key=lambda item: int(item[1][0])))


def _gaps(events: Events, per_cpu: bool) -> Array:
    """The ticks since the event before; -1 for the first."""
    if not per_cpu:
        gaps = np.full(events.size, -1, np.int64)
        np.subtract(events.time[1:], events.time[:-1], out=gaps[1:])
        return gaps
    gaps, previous = np.empty(events.size, np.int64), dict[int, int]()
    for part in slices(events.size):
        lanes, places = np.unique(events.lane_of_cpu(part), return_inverse=True)
        by_lane = Groups(places)
        for key, lane in enumerate(lanes.tolist()):
            times = events.time[part][by_lane[key]]
            gaps[part][by_lane[key]] = np.diff(times, prepend=previous.get(lane, times[0] + 1))
            previous[lane] = times[-1]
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
    durations = events.take_calls()[0]
    calls = events.form[events.where(lambda form: form.is_call)]
    for name, places in _by_name(events, calls, _function).items():
        found.timed[name] = durations[places].astype(np.float64)
    del durations, calls
    gaps = _gaps(events, per_cpu)
    for part in slices(events.size):
        ends = events.time[part]
        across = (gaps[part] >= 0) & events.lacking(Windows(ends - gaps[part], ends))
        found.across_gaps += int(across.sum())
        gaps[part][across] = -1
    for kind, places in _by_name(events, events.form, lambda form: form.kind).items():
        found.counts[kind] = len(places)
        found.gaps[kind] = gaps[places[gaps[places] >= 0]] * events.tick_ns
    return found
