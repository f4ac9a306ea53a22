# SPDX-License-Identifier: GPL-2.0
"""The call tree: summed over all calls, as tables or as folded stacks."""
from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

import numpy as np

from ..arrays import slices
from ..console import one_line, plural
from ..model import TraceError
from ..windows import EVER, Windows
from .calls import Calls
from .document import (NARROWEST_FLAME, Bar, Bars, Block, Flames, Heading, Numbers, Table, us,
                       whole_ns)
from .overhead import LARGE
from .profile import ROOT, Profile, Sums

# These bound the output, unless --depth is given.
LEVELS = 64
_ROWS = 2000


def require_calls(calls: Calls) -> Calls:
    if not calls.size:
        raise TraceError("no event is from a return probe (NAME pid=N dur=NS sp=HEX); "
                         "record some with tt record -p 'r:GLOB'")
    calls.nest(calls.tasks())
    return calls


def account(calls: Calls) -> list[Block]:
    early = across = 0
    timeline = calls.events.timeline
    since = max(timeline.whole_since() - timeline.first, -EVER)
    for part in slices(calls.size):
        ends = calls.end(part)
        starts = calls.events.before(ends, calls.ns[part])
        early += int(np.count_nonzero(starts < since))
        across += int(np.count_nonzero(calls.events.lacking(Windows(starts, ends))))
    return [f"{plural(calls.size, 'call')} in {plural(len(calls.tasks()), 'task')}."
            + f"  {early} began before the first event, so callees may be missing." * (early > 0)
            + f"  {across} ran across a gap, so callees may be missing." * (across > 0),
            *calls.overhead.caveats()]


def _table(sums: Sums, rows: list[tuple[int, str]], with_net: bool) -> Table:
    def net(row: int) -> list[str]:
        large = sums.total[row] - sums.net[row] > LARGE * sums.total[row]
        return ["~" * bool(large) + us(sums.net[row]), us(sums.own_net[row])]

    return Table(["calls", "total", "self", "longest", *["net", "net self"] * with_net, "function"],
                 [[f"{sums.calls[row]:.0f}", us(sums.total[row]), us(sums.own[row]),
                   us(sums.longest[row]), *(net(row) if with_net else ()), name]
                  for row, name in rows])


def _numbers(sums: Sums, row: int) -> dict[str, object]:
    return {"calls": int(sums.calls[row]), "total_ns": whole_ns(sums.total[row]),
            "net_ns": whole_ns(sums.net[row]), "self_ns": whole_ns(sums.own[row]),
            "net_self_ns": whole_ns(sums.own_net[row]), "longest_ns": whole_ns(sums.longest[row])}


def _flames(profile: Profile, levels: int) -> Flames:
    total, bars, free = profile.nodes.total, [], [0.0]
    for depth, node in profile.outline(levels,
                                       total[profile.parent == ROOT].sum() * NARROWEST_FLAME):
        start = free[depth]
        free[depth:] = start + total[node], start
        bars.append(Bar(start, free[depth], "call", profile.title(node), depth))
    return Flames(bars)


def summed(calls: Calls, focus: list[str], depth: int | None) -> list[Block]:
    profile, with_net = Profile(calls, focus), bool(calls.overhead)
    nodes, sums, paths = profile.nodes, profile.functions, len(profile.parent) - 1
    if depth:
        tree = list(profile.outline(depth))
    else:
        least = np.partition(nodes.total, -_ROWS)[-_ROWS] if paths > _ROWS else 0
        tree = list(islice(profile.outline(LEVELS, least), _ROWS))
    functions = sorted(((name, profile.function_title(name))
                        for name in np.flatnonzero(sums.calls).tolist()),
                       key=lambda item: (-sums.own[item[0]], item[1]))
    blocks = account(calls)
    if (nodes.total - nodes.net > LARGE * nodes.total).any():
        blocks.append(f"~ marks a net time where the probes took over {LARGE:.0%} of the total.  "
                      "It is an estimate, and fewer probes would give a surer one.")
    if not depth and len(tree) < paths:
        blocks.append(f"The tree leaves out {plural(paths - len(tree), 'path')}: those below level "
                      f"{LEVELS}, and the smallest beyond {_ROWS} rows.  --depth N shows all "
                      "down to level N.")
    rows: list[dict[str, object]] = [
        {"name": profile.title(node), "depth": level, **_numbers(nodes, node)}
        for level, node in tree]
    return [*blocks, Heading("Call tree, in us"), _flames(profile, min(depth or LEVELS, LEVELS)),
            _table(nodes, [(node, "  " * level + profile.title(node)) for level, node in tree],
                   with_net),
            Heading("By function, in us"), _table(sums, functions, with_net),
            Bars("self time", [(title, sums.own[name]) for name, title in functions]),
            Numbers({"functions": {calls.title(name): _numbers(sums, name)
                                   for name, _ in functions}, "tree": rows})]


def folded(calls: Calls, focus: list[str], depth: int | None) -> Iterator[str]:
    """A line for each path, with its self time in ns.  The deepest level has all below it."""
    profile, levels = Profile(calls, focus), depth or LEVELS
    path: list[str] = []
    for level, node in profile.outline(levels):
        path[level:] = [one_line(profile.title(node)).replace(";", ":")]
        ns = (profile.nodes.total if level + 1 == levels else profile.nodes.own)[node]
        yield f"{';'.join(path)} {ns:.0f}\n"
