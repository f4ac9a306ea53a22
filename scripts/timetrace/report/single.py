# SPDX-License-Identifier: GPL-2.0
"""Single calls as trees: the slowest, or those that failed."""
from __future__ import annotations

from collections import Counter
from functools import partial

import numpy as np

from ..arrays import NONE, Array, largest, slices
from ..console import duration, exact_time
from ..readers.message import split
from . import lanes
from .calls import Calls
from .document import Block, Heading, Numbers, Table, us, whole_ns
from .overhead import remark_if_large
from .profile import REMARKS
from .schedule import Schedule
from .spans import LEVELS, account

_ROWS_OF_A_CALL = 60


def _fields(calls: Calls, call: int) -> str:
    """A call's arguments and result, as its hit has them."""
    record = calls.events.record(calls.event[call])
    body = split(record.message)[1]
    return "" if record.ns is None else "".join(body.partition(" sp=")[2].partition(" ")[1:])


def _one_call(calls: Calls, root: int, wanted: Array, levels: int,
              marks: dict[int, str]) -> tuple[Table, list[dict[str, object]]]:
    """A call as a tree.  `wanted` has callees of it, and the callers of each up to `root`."""
    # A caller is longer than its callee, or else returns later, and so is never left out for it.
    wanted = wanted[::-1]
    kept = {*wanted[largest(calls.ns[wanted], _ROWS_OF_A_CALL - 1)].tolist()}
    for call in marks:
        while call < root and call != NONE:
            kept.add(call)
            call = int(calls.parent[call])
    children: dict[int, list[int]] = {}
    for call in sorted(kept, reverse=True):
        children.setdefault(int(calls.parent[call]), []).append(call)

    rows: list[list[str]] = []
    numbers: list[dict[str, object]] = []
    work, with_net = [(0, root)], bool(calls.overhead)
    while work:
        level, call = work.pop()
        entry = calls.events.ns(int(calls.start(call) - calls.start(root)))
        name, fields, net = calls.title(calls.name[call]), _fields(calls, call), calls.net(call)
        rows.append([us(entry), us(calls.ns[call]), *[us(float(net))] * with_net,
                     "  " * level + name + REMARKS[calls.relation[call] * bool(level)] + fields
                     + marks.get(call, "")])
        numbers.append({"name": name, "depth": level, "entry_ns": round(entry),
                        "total_ns": int(calls.ns[call]), "net_ns": whole_ns(float(net)),
                        "fields": fields.strip()})
        if level + 1 < levels:
            work += [(level + 1, child) for child in children.get(call, ())]
    if left_out := len(wanted) + 1 - len(rows):
        rows.append([*[""] * (2 + with_net), f"... and {left_out} shorter or deeper"])
    return Table(["entry (us)", "total", *["net"] * with_net, "call"], rows), numbers


def _case(calls: Calls, schedule: Schedule, title: str, root: int, wanted: Array,
          depth: int | None, marks: dict[int, str]) -> tuple[list[Block], dict[str, object]]:
    events, task = calls.events, calls.task(root)
    start, end, ns = int(calls.start(root)), int(calls.end(root)), int(calls.ns[root])
    table, numbers = _one_call(calls, root, wanted, depth or LEVELS, marks)
    return ([Heading(f"{title}: {duration(ns)} in {events.title(task, end)}, beginning at "
                     f"{exact_time(round(events.ns(start)))}"),
             *remark_if_large("this call", ns, float(calls.net(root))), table,
             partial(lanes.draw, schedule, calls, [task], start, end)],
            {**numbers[0], "pid": events.tasks[task].pid, "start_ns": round(events.ns(start)),
             "callees": numbers[1:]})


def slowest(calls: Calls, focus: list[str], depth: int | None, count: int) -> list[Block]:
    """The slowest of the calls that are in the focus; without one, of the outermost calls."""
    candidates = calls.in_focus(focus)[calls.name] if focus else calls.parent == NONE
    blocks, cases, schedule = account(calls), [], Schedule(calls.events)
    roots = largest(np.where(candidates, calls.ns, -1), min(count, int(candidates.sum())))
    for rank, root in enumerate(roots, 1):
        below = calls.below(root)
        more, numbers = _case(calls, schedule, f"Slowest {rank}", root,
                              np.arange(below.start, below.stop, dtype=np.int32), depth, {})
        blocks += more
        cases.append(numbers)
    return [*blocks, Numbers({"slowest": cases})]


def _failures(calls: Calls, errors: Array) -> tuple[Array, Array, Array]:
    """The failed calls; for each, the one of those that is next above it, and its origin.

    An error's origin is found by going down to the last callee that returned the same error, for
    as long as there is one.
    """
    failed = np.flatnonzero(errors).astype(np.int32)
    above = calls.parent[failed]
    while len(climbing := np.flatnonzero((above != NONE) & (errors[above] == 0))):
        above[climbing] = calls.parent[above[climbing]]
    passed_on = np.flatnonzero((above != NONE) & (errors[above] == errors[failed]))
    origin = np.arange(len(failed), dtype=np.int32)
    origin[np.searchsorted(failed, above[passed_on])] = passed_on    # the last assignment stays
    while ((deeper := origin[origin]) != origin).any():
        origin = deeper
    return failed, above, failed[origin]


def failed(calls: Calls, focus: list[str], depth: int | None, count: int) -> list[Block]:
    events, ids = calls.events, {"": 0}
    errors = events.by_form(lambda form: ids.setdefault(form.error, len(ids)),
                            np.int16)[events.form[calls.event]]
    names = list(ids)
    failures, above, origins = _failures(calls, errors)
    chosen = calls.in_focus(focus)[calls.name[failures]] if focus else above == NONE
    roots, origins = failures[chosen], origins[chosen]
    if not len(roots):
        return [*account(calls), "No call returned an error.  A hit has the result only if its "
                "probe asks for it, as in tt record -p 'r:GLOB $retval'.", Numbers({"failed": []})]

    # One example of each way to fail: the slowest.
    ways: Counter[tuple[int, int, int]] = Counter()
    examples: dict[tuple[int, int, int], tuple[int, int, int]] = {}
    for part in slices(len(roots)):
        these = roots[part]
        keys = list(zip(calls.name[these].tolist(), errors[these].tolist(),
                        calls.name[origins[part]].tolist()))
        ways.update(keys)
        for way, n in dict((keys[n], n) for n in np.argsort(calls.ns[these]).tolist()).items():
            examples[way] = max(examples.get(way, (-1, 0, 0)),
                                (int(calls.ns[these[n]]), int(these[n]), int(origins[part][n])))
    blocks: list[Block] = [
        *account(calls), Heading("Calls that failed"),
        Table(["calls", "error", "function, and where the error came from"],
              [[str(times), names[error], calls.title(name)
                + f", from {calls.title(origin)}" * (origin != name)]
               for (name, error, origin), times in ways.most_common()])]
    numbers, schedule = [], Schedule(events)
    for rank, (way, times) in enumerate(ways.most_common()):
        (_, root, origin), error = examples[way], names[way[1]]
        numbers.append({"name": calls.title(way[0]), "error": error, "calls": times,
                        "origin": calls.title(way[2])})
        if rank < count:
            # The callees that failed, and all the direct ones of the origin, which show its course.
            below = calls.below(root)
            wanted = (errors[below] != 0) | (calls.parent[below] == origin)
            callees = np.flatnonzero(wanted) + below.start
            while len(callees := np.unique(calls.parent[callees][calls.parent[callees] != root])):
                wanted[callees - below.start] = True
            more, example = _case(calls, schedule, f"{error} from {calls.title(way[2])}",
                                  root, np.flatnonzero(wanted) + below.start, depth,
                                  {origin: "   <- the error begins here"})
            blocks += more
            numbers[-1]["example"] = example
    return [*blocks, Numbers({"failed": numbers})]
