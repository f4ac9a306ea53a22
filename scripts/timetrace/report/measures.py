# SPDX-License-Identifier: GPL-2.0
"""The durations that each kind of message yields."""
from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..console import one_line
from .arrays import Array, Groups, slices
from .events import Events
from .experiment import Experiment
from .forms import Form
from .stats import Values
from .windows import Windows

_DIFF = re.compile(r"(.*\bDiff) = (0x[0-9a-fA-F]{1,16}|\d{1,20})\s*$")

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
    for index in events.where(lambda form: "Diff = " in form.kind
                              or form.kind.startswith("timediff: ")).data:
        if diff := _DIFF.match(events.message(index)):
            ticks = int(diff[2], 16 if "x" in diff[2] else 10)
            timed[diff[1]].append(ticks * events.tick_ns)
            found.timed_kinds.add(events.forms[events.form[index]].kind)
            found.experiment.add_pass(diff[1], int(events.time[index]), ticks)
        elif mechanism := events.record(index).arguments.get("mechanism"):
            found.experiment.name_mechanism(one_line(str(mechanism)))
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
