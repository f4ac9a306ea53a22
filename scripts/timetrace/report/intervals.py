# SPDX-License-Identifier: GPL-2.0
"""The latency from one message to another, and where that time goes."""
from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cache, cmp_to_key, partial
from typing import NamedTuple

import numpy as np

from ..activity import Role
from ..arrays import NONE, Array, largest, look_up, slices
from ..console import beginning, duration, plural
from ..model import NO_CPU, PROGRAM_CPU
from ..readers.message import split
from . import keys, lanes
from .calls import Calls
from .document import Bars, Block, Heading, Histogram, Numbers, Scatter, Table, us, whole_ns
from .keys import Interval
from .matching import Matching
from .overhead import Overhead, remark_if_large
from .schedule import Schedule
from .stats import SPREAD, median, percentile, spread_for_json
from .summary import figures

_CASE_LINES = 40
# Events that lie in many intervals at once are counted for each, so the work has to be bounded.
_MAX_STEPS = 1000
# Finding an interval's own events takes a parse of each.  So of a long trace, some are taken.
_MAX_WHOLE = 40_000
_MAX_EXCERPT = 15_000
_MAX_OF_ONE = 10_000
_SAMPLES = 100          # runs of intervals, spread evenly over the trace
_ENTRY = "entry of "


class _Step(NamedTuple):
    time: int
    event: int
    is_entry: bool = False      # of the call that the event is the return of


class _Key(NamedTuple):
    """What makes steps of different intervals the same step."""

    kind: str
    is_bystander: bool
    repeat: int     # within the interval


_END = _Key("", False, 0)


def _choose(found: Matching) -> Array:
    """The intervals from which the usual steps are taken: all of them, if they are few enough."""
    total = len(found.starts)
    if found.events.size <= _MAX_WHOLE:
        return np.arange(total)
    length = float(np.minimum(found.ends - found.starts, _MAX_OF_ONE).mean()) + 1
    wanted = min(total, int(_MAX_EXCERPT / length) + 1)
    firsts = np.linspace(0, total, min(wanted, _SAMPLES), endpoint=False).astype(int)
    runs = firsts[:, None] + np.arange(-(-wanted // len(firsts)))
    return np.asarray(np.unique(runs.clip(0, total - 1)))


def _own_by_key(found: Matching, chosen: list[int]) -> dict[int, list[int]]:
    """Parse the events within the chosen intervals, and the ends of those that overlap them."""
    events, taken = found.events, np.zeros(found.events.size, bool)
    whole = events.size <= _MAX_WHOLE
    for start, end in zip(found.starts[chosen].tolist(), found.ends[chosen].tolist()):
        taken[start:end if whole else min(end, start + _MAX_OF_ONE)] = True
    near = np.flatnonzero(taken[found.starts] | taken[found.ends]).tolist()
    taken[found.starts[near]] = taken[found.ends[near]] = True
    excerpt = np.flatnonzero(taken)
    messages = events.messages(excerpt)
    records = [keys.Line(split(message)[1], events.forms[form].kind, task) for message, form, task
               in zip(messages, events.form[excerpt].data, events.task[excerpt].data)]
    starts, ends = np.searchsorted(excerpt, [found.starts[near], found.ends[near]]).tolist()
    intervals = {Interval(start, end, match.groups("")): n
                 for n, start, end in zip(near, starts, ends)
                 if (match := found.patterns[1].search(messages[end]))}
    own: dict[int, list[int]] = {n: [] for n in chosen}
    for interval, index in keys.members(records, list(intervals), found.key_words,
                                        set(np.flatnonzero(found.is_end[excerpt]).tolist())):
        if (steps := own.get(intervals[interval])) is not None and len(steps) < _MAX_STEPS:
            steps.append(int(excerpt[index]))
    return own


def _own_by_scope(found: Matching, n: int) -> list[int]:
    start, own = int(found.starts[n]), list[int]()
    scope = found.scope(found.starts[n:n + 1])
    for part in slices(int(found.ends[n]), start + 1):
        inside = np.arange(part.start, part.stop)
        own += inside[(found.scope(inside) == scope) & ~found.is_end[part]][:_MAX_STEPS].tolist()
        if len(own) >= _MAX_STEPS:
            break
    return own[:_MAX_STEPS]


def _find_steps(found: Matching, chosen: list[int]) -> dict[int, list[_Step]]:
    """For each chosen interval, its own events between its ends, and the entries of its calls."""
    def steps(n: int, own: list[int]) -> Iterator[_Step]:
        for event in [*own, int(found.ends[n])]:
            if event != found.ends[n]:
                yield _Step(int(events.time[event]), event)
            if entries.get(event, -1) >= events.time[found.starts[n]]:
                yield _Step(entries[event], event, True)

    events = found.events
    owned = (_own_by_key(found, chosen) if found.by == "key"
             else {n: _own_by_scope(found, n) for n in chosen})
    returns = np.array([event for n, own in owned.items() for event in (*own, found.ends[n])])
    returns = returns[events.by_form(lambda form: form.is_call, bool)[events.form[returns]]]
    ns = events.values(lambda shape: shape.record.ns, returns).astype(float)
    entries = dict(zip(returns.tolist(), events.before(events.time[returns], ns).tolist()))
    # In a tie, entries come first; and of those the caller's, which is the one that returns later.
    return {n: sorted(steps(n, own), key=lambda step: (step.time, -step.event * step.is_entry))
            for n, own in owned.items()}


def _name(found: Matching, step: _Step) -> str:
    form = found.events.forms[int(found.events.form[step.event])]
    return _ENTRY + form.name if step.is_entry else form.kind


def _wakes_bystander(found: Matching, n: int, event: int) -> bool:
    """Among all tasks' events, another's waking must not pass for that of the task that ends."""
    events, end = found.events, found.ends[n]
    return bool(found.by == "any" and events.role[events.form[event]] == Role.WAKE
                and events.other[event] not in (events.task[end], events.other[end]))


def _in_order(usual: dict[_Key, float], paths: list[dict[_Key, float]]) -> list[_Key]:
    """Two steps are in the order that they mostly have in the intervals with both.

    Their median times can say otherwise, since those are not all taken from the same intervals.
    """
    def compare(a: _Key, b: _Key) -> int:
        return sum(1 if each[a] > each[b] else -1 for each in places if a in each and b in each)

    places = [{key: n for n, key in enumerate(path)} for path in paths]
    return sorted(sorted(usual, key=usual.__getitem__), key=cmp_to_key(compare))


def _usual_steps(found: Matching, steps: dict[int, list[_Step]]) -> list[Block]:
    """The kinds of event that half of the intervals have, or more."""
    events = found.events
    offsets: dict[_Key, list[float]] = defaultdict(list)
    paths = []
    for n, own in steps.items():
        start, seen = int(events.time[found.starts[n]]), Counter[tuple[str, bool]]()
        path: dict[_Key, float] = {}
        for step in own:
            kind = _name(found, step), _wakes_bystander(found, n, step.event)
            seen[kind] += 1
            path[_Key(*kind, seen[kind])] = events.ns(step.time - start)
        path[_END] = events.ns(events.time[found.ends[n]] - start)
        paths.append(path)
        for key, ns in path.items():
            offsets[key].append(ns)
    usual = {key: median(times) for key, times in offsets.items() if 2 * len(times) >= len(paths)}
    took: dict[_Key, list[float]] = defaultdict(list)
    for path in paths:
        previous = 0.0
        for key, ns in path.items():
            if key in usual:
                took[key].append(ns - previous)
                previous = ns
    kinds = {events.forms[form].kind
             for form in np.flatnonzero(np.bincount(look_up(events.form, found.ends))).tolist()}
    last = kinds.pop() if len(kinds) == 1 else found.patterns[1].pattern
    names, listed = {}, Counter[str]()
    for key in _in_order(usual, paths):
        listed[key.kind] += 1
        names[key] = key.kind + f" ({listed[key.kind]})" * (listed[key.kind] > 1) or last
    sampled = [f"From a sample of {plural(len(paths), 'interval')}."
               ] if len(paths) < len(found.ends) else []
    if len(names) == 1:
        return [Heading("Usual steps"), "No kind of event is in half of the intervals.", *sampled,
                Numbers({"steps": []})]
    rows = {key: (usual[key], median(took[key]), percentile(took[key], 99), max(took[key]))
            for key in names}
    return [Heading("Usual steps, in us"),
            Table(["seen", "median at", "median step", "p99 step", "max step", "up to"],
                  [[f"{len(took[key]) / len(paths):.0%}", *map(us, rows[key]), name]
                   for key, name in names.items()]), *sampled,
            Bars("median step", [(name, rows[key][1]) for key, name in names.items()]),
            Numbers({"steps": [
                {"name": name, "seen": len(took[key]) / len(paths),
                 **dict(zip(("at_ns", "median_ns", "p99_ns", "max_ns"), rows[key]))}
                for key, name in names.items()]})]


def _case(found: Matching, n: int, steps: list[_Step]) -> Table:
    """An interval's own events, and the others on the same CPUs, which may have delayed it."""
    events, start, end = found.events, int(found.starts[n]), int(found.ends[n])
    own = {start, end, *(step.event for step in steps)}
    cpus = np.unique(events.lane_of_cpu(np.array(list(own))))
    every = np.concatenate([np.flatnonzero(np.isin(events.lane_of_cpu(part), cpus))
                            .astype(np.int32) + part.start for part in slices(end + 1, start)])
    entries = [step for step in steps if step.is_entry]
    times = events.time[every]
    places = np.searchsorted(times, [step.time for step in entries]).clip(1, len(every) - 1)
    # An entry stands for itself as the complement of its return's index.
    times = np.insert(times, places, [step.time for step in entries])
    every = np.insert(every, places, [~step.event for step in entries])
    gaps = np.diff(times, prepend=times[0])
    shown = set(range(min(len(every), _CASE_LINES)))
    if len(every) > _CASE_LINES:
        longest = largest(gaps[1:], _CASE_LINES // 2 - 1)
        shown = {0, len(every) - 1, *longest, *(position + 1 for position in longest)}
    rows, expected = [], 0
    for position in sorted(shown):
        if position > expected:
            rows.append(["", "", "", "", f"... {plural(position - expected, 'event')}"])
        index, expected = int(every[position]), position + 1
        # A call may have moved to another CPU before it returned.
        cpu = NO_CPU if index < 0 else events.cpu[index]
        rows.append([us(events.ns(times[position] - times[0])), "+" + us(events.ns(gaps[position])),
                     "-" if cpu in (NO_CPU, PROGRAM_CPU) else str(cpu),
                     "*" * (index < 0 or index in own),
                     _name(found, _Step(0, ~index, True)) if index < 0
                     else events.record(index).message])
    return Table(["at (us)", "gap", "CPU", "own", "message"], rows)


def _draw(schedule: Schedule, calls: Callable[[], Calls], tasks: list[int],
          ends: Array) -> Block | None:
    if not tasks or not (schedule or calls().size):
        return None
    return lanes.draw(schedule, calls(), tasks, *schedule.events.time[ends].tolist())


def report(found: Matching, slowest: int) -> list[Block]:
    events, overhead = found.events, Overhead(found.events)
    nets, latencies = found.net_latencies(overhead), found.latencies()
    known = nets[~np.isnan(nets)] if np.isnan(nets).any() else nets
    chosen, worst = _choose(found).tolist(), largest(latencies, slowest)
    steps = _find_steps(found, sorted({*chosen, *worst}))

    blocks: list[Block] = [found.account(), *overhead.caveats()]
    if overhead and len(known) < len(nets):
        blocks.append(f"There is no net time for {plural(len(nets) - len(known), 'interval')} that "
                      "began and ended in different tasks and on different CPUs.")
    if len(known):
        blocks += remark_if_large("these intervals", latencies.sum(where=~np.isnan(nets)),
                                  known.sum())
    measured, net = spread_for_json(latencies), spread_for_json(known) if len(known) else None
    rows = {"measured": measured, "net of the probes": net} if net else {"": measured}
    blocks += [Heading("Latency, in us"),
               Table(["count", *SPREAD, ""], [[str(each["count"]), *figures(each), name]
                                              for name, each in rows.items()]),
               Histogram({"latency": latencies}),
               lambda: Scatter(events.time[found.starts] * events.tick_ns, latencies),
               *_usual_steps(found, {n: steps[n] for n in chosen})]
    schedule, calls = Schedule(events), cache(partial(Calls, events))
    starts = {n: events.ns(events.time[found.starts[n]]) for n in worst}
    for rank, n in enumerate(worst, 1):
        ends = np.array([found.starts[n], found.ends[n]])
        blocks += [Heading(f"Slowest {rank}: {duration(latencies[n])}"
                           + f" (net {duration(nets[n])})" * (not np.isnan(nets[n]))
                           + f", {beginning(round(starts[n]))}"),
                   _case(found, n, steps[n])]
        tasks = [task for task in dict.fromkeys(schedule.tasks_at(ends).tolist()) if task != NONE]
        blocks.append(partial(_draw, schedule, calls, tasks, ends))
    return [*blocks, Numbers({
        "by": found.by, "latency": measured, "net_latency": net,
        "slowest": [{"start_ns": round(starts[n]), "total_ns": round(latencies[n]),
                     "net_ns": whole_ns(nets[n])} for n in worst]})]
