# SPDX-License-Identifier: GPL-2.0
"""Single calls as trees: the slowest, or those that failed."""
from __future__ import annotations

from collections import Counter
from functools import partial

import numpy as np

from ..arrays import NONE, Array, largest, slices
from ..console import beginning, duration
from ..readers.message import split
from . import lanes
from .calls import Calls
from .document import Block, Heading, Numbers, Table, us, whole_ns
from .failures import Failures
from .overhead import remark_if_large
from .profile import REMARKS
from .schedule import Schedule
from .spans import LEVELS, account

_ROWS_OF_A_CALL = 60
_NAMES_SHOWN = 5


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
    return ([Heading(f"{title}: {duration(ns)} in {events.title(task, end)}, "
                     + beginning(round(events.ns(start)))),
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


def _passed_over(names: list[str]) -> list[Block]:
    more = f" and {len(names) - _NAMES_SHOWN} more" * (len(names) > _NAMES_SHOWN)
    return ["The result of a comparison, or a plain -1, is not taken for an error: "
            f"{', '.join(names[:_NAMES_SHOWN])}{more}."] if names else []


def _example(calls: Calls, errors: Array, root: int, origins: list[int]) -> Array:
    """The callees that failed, and all the direct ones of the origins, which show their course."""
    below = calls.below(root)
    wanted = (errors[below] != 0) | np.isin(calls.parent[below], origins)
    callees = np.flatnonzero(wanted) + below.start
    while len(callees := np.unique(calls.parent[callees][calls.parent[callees] != root])):
        wanted[callees - below.start] = True
    return np.asarray(np.flatnonzero(wanted) + below.start)


def failed(calls: Calls, focus: list[str], depth: int | None, count: int) -> list[Block]:
    found = Failures(calls)
    chosen = calls.in_focus(focus)[calls.name[found.failed]] if focus else found.is_outermost
    roots, origins, guesses = found.failed[chosen], found.origin[chosen], found.guess[chosen]
    blocks = [*account(calls), *_passed_over(found.passed_over)]
    if not len(roots):
        return [*blocks, "No call returned an error.  A hit has the result only if its "
                "probe asks for it, as in tt record -p 'r:GLOB $retval'.", Numbers({"failed": []})]

    # One example of each way to fail: the slowest.
    ways: Counter[tuple[int, ...]] = Counter()
    examples: dict[tuple[int, ...], tuple[int, int]] = {}
    for part in slices(len(roots)):
        these = roots[part]
        keys = list(zip(found.error[these].tolist(),
                        *(calls.name[each[part]].tolist() for each in (roots, origins, guesses))))
        ways.update(keys)
        for way, n in dict((keys[n], n) for n in np.argsort(calls.ns[these]).tolist()).items():
            examples[way] = max(examples.get(way, (-1, 0)),
                                (int(calls.ns[these[n]]), part.start + n))
    rows: list[list[str]] = []
    blocks += [Heading("Calls that failed"),
               Table(["calls", "error", "function, and where the error came from"], rows)]
    numbers, schedule = [], Schedule(calls.events)
    for rank, (way, times) in enumerate(ways.most_common()):
        error, (name, sure, unsure) = found.names[way[0]], map(calls.title, way[1:])
        rows.append([str(times), error, name + f", from {sure}" * (sure != name)
                     + f", perhaps from {unsure}" * (unsure != sure)])
        numbers.append({"name": name, "error": error, "calls": times, "origin": sure,
                        "possible_origin": unsure if unsure != sure else None})
        if rank < count:
            root, origin, guess = (int(each[examples[way][1]])
                                   for each in (roots, origins, guesses))
            marks = ({origin: "   <- the error begins here"} if guess == origin else
                     {origin: "   <- the error is sure from here on",
                      guess: "   <- it may begin here"})
            more, numbers[-1]["example"] = _case(
                calls, schedule, f"{error} from {sure}", root,
                _example(calls, found.error, root, list(marks)), depth, marks)
            blocks += more
    return [*blocks, Numbers({"failed": numbers})]
