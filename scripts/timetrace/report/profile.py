# SPDX-License-Identifier: GPL-2.0
"""Calls summed by path and by function.  No step recurses: a trace can nest without limit."""
from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np

from ..arrays import NONE, Array, Groups, distinct, slices
from ..console import Progress
from .calls import INTERRUPT, Calls

ROOT = 0
_CALLBACK = 3
REMARKS = "", " [tail call]", " [interrupt]", " [callback]"     # by Calls.relation, then _CALLBACK
_LABEL_BITS = 32


@dataclass
class Sums:
    """Columns, with a row for each path or each function.  Times are in ns."""

    calls: Array
    total: Array
    net: Array
    own: Array
    own_net: Array
    longest: Array


def _depths(parents: Array) -> Array:
    """How many ancestors each item has within the array.  Each round doubles the step upward."""
    inside = (parents >= 0) & (parents < len(parents))
    depths, above = np.append(inside, False).astype(np.int32), np.where(inside, parents, NONE)
    above = np.append(above, NONE)
    while (above != NONE).any():
        depths, above = depths + depths[above], above[above]
    return depths[:-1]


class Profile:
    """A *node* stands for all the calls that have one path from the root."""

    def __init__(self, calls: Calls, focus: list[str]) -> None:
        self._calls = calls
        self._in_focus = calls.in_focus(focus)
        node_of_call, paths = self._find_paths()
        self.parent, labels = np.divmod(np.append(0, paths), 1 << _LABEL_BITS)
        self._name, self._remark = np.divmod(labels, len(REMARKS))
        self.parent[ROOT] = NONE
        self._children = Groups(self.parent)
        self.nodes = self._sum_nodes(node_of_call)
        self.functions = self._sum_functions()

    def _labels(self, part: slice) -> Array:
        """Each call's name and remark in one number; NONE if it is hidden in an external call."""
        calls = self._calls
        names, parents, remarks = calls.name[part], calls.parent[part], calls.relation[part]
        names = names.astype(np.int32)
        if self._in_focus.all():
            return np.asarray(names * len(REMARKS) + remarks)
        from_outside = (parents != NONE) & ~self._in_focus[calls.name[parents]]
        remarks = np.where(from_outside & (remarks != INTERRUPT), _CALLBACK, remarks)
        return np.where(from_outside & ~self._in_focus[names], NONE, names * len(REMARKS) + remarks)

    def _find_paths(self) -> tuple[Array, Array]:
        """Each call's node; and for each node but the root, its parent and label in one number."""
        calls = self._calls
        paths: dict[int, int] = defaultdict(count(ROOT + 1).__next__)
        nodes = np.full(calls.size + 1, ROOT, np.int32)     # the last is for a parent of NONE
        with Progress("summing calls", calls.size) as progress:
            for part in reversed(list(slices(calls.size))):
                labels = self._labels(part)
                levels = Groups(_depths(calls.parent[part] - part.start))
                for level in map(levels.__getitem__, levels.keys()):
                    above, own = nodes.take(calls.parent[part].take(level)), labels.take(level)
                    some, places = distinct(above.astype(np.int64) * (int(own.max()) + 2) + own)
                    nodes[part][level] = np.array([
                        node if label == NONE else paths[node << _LABEL_BITS | label]
                        for node, label in zip(above[some].tolist(), own[some].tolist())])[places]
                progress.show(calls.size - part.start)
        return nodes, np.fromiter(paths, np.int64, len(paths))

    def _sum_nodes(self, node_of_call: Array) -> Sums:
        size = len(self.parent)
        sums = Sums(*np.zeros((6, size)))
        for part in slices(self._calls.size):
            shown = slice(None) if self._in_focus.all() else self._labels(part) != NONE
            nodes, ns = node_of_call[part][shown], self._calls.ns[part][shown].astype(np.float64)
            sums.calls += np.bincount(nodes, minlength=size)
            sums.total += np.bincount(nodes, ns, size)
            sums.net += np.bincount(nodes, self._calls.net(part)[shown], size)
            longer = ns > sums.longest[nodes]
            np.maximum.at(sums.longest, nodes[longer], ns[longer])
        sums.own, sums.own_net = (np.maximum(ns - np.bincount(self.parent[1:], ns[1:], size), 0)
                                  for ns in (sums.total, sums.net))
        return sums

    def _outermost(self) -> Array:
        """The nodes that have no node of the same function above them."""
        names, found = self._name.tolist(), np.zeros(len(self.parent), bool)
        active: Counter[int] = Counter()
        work = self._children[ROOT].tolist()
        while work:
            if (node := work.pop()) < 0:
                active[names[-node]] -= 1
            else:
                found[node] = not active[names[node]]
                active[names[node]] += 1
                work += [-node, *self._children[node].tolist()]
        return found

    def _sum_functions(self) -> Sums:
        def add_up(values: Array) -> Array:
            return np.bincount(self._name[1:], values[1:], len(self._calls.names))

        nodes, outermost = self.nodes, self._outermost()
        longest = np.zeros(len(self._calls.names))
        np.maximum.at(longest, self._name[1:], nodes.longest[1:])
        return Sums(add_up(nodes.calls), add_up(np.where(outermost, nodes.total, 0)),
                    add_up(np.where(outermost, nodes.net, 0)), add_up(nodes.own),
                    add_up(nodes.own_net), longest)

    def function_title(self, name: int) -> str:
        return self._calls.title(name) + " [external]" * (not self._in_focus[name])

    def title(self, node: int) -> str:
        return self.function_title(self._name[node]) + REMARKS[self._remark[node]]

    def outline(self, levels: int, least_ns: float = 0) -> Iterator[tuple[int, int]]:
        """Depth and node, in the order of printing, without the deeper and the smaller nodes."""
        work, total = [(-1, ROOT)], self.nodes.total
        while work:
            depth, node = work.pop()
            if depth >= 0:
                yield depth, node
            if depth + 1 < levels:
                children = self._children[node]
                work += [(depth + 1, child) for child in sorted(
                    children[total[children] >= least_ns].tolist(),
                    key=lambda child: (-total[child], self.title(child)), reverse=True)]
