# SPDX-License-Identifier: GPL-2.0
"""The call tree, from return probes.

The hit of a return probe gives its task, when the call began, and how deep in the stack it was.
That is enough to nest the calls without pairing entries with exits, so a lost hit removes just one
call from the tree.
"""
from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from ..console import plural
from ..fields import Record, Return, Task
from ..model import TraceError
from .document import Bars, Block, Heading, Table, us

# The smallest kernel stack of a 64-bit machine.  Pointers further apart are on different stacks.
_STACK = 16384


@dataclass
class Call:
    hit: Return
    callees: list[Call]


def _other_stack(inner: Return, outer: Return) -> bool:
    return abs(outer.sp - inner.sp) >= _STACK


def _inside(inner: Return, outer: Return) -> bool:
    """Whether a call ran within one that the same task returned from later."""
    if inner.sp > outer.sp and not _other_stack(inner, outer):
        return False
    # A task's calls nest or are disjoint, so it is enough to test the inner call's midpoint, which
    # tolerates a start that is a little off.  If a slow counter gives a tie, the stack decides.
    after = inner.start + inner.end - 2 * outer.start
    return after > 0 or (after == 0 and inner.sp < outer.sp)


def nest(hits: Iterable[Return]) -> list[Call]:
    """The outermost calls.  A callee returns before its caller, which then adopts it."""
    orphans: dict[Task, list[Call]] = defaultdict(list)
    for hit in hits:
        earlier, recent = orphans[hit.task], []
        while earlier and earlier[-1].hit.end >= hit.start:
            recent.append(earlier.pop())
        call = Call(hit, [])
        for other in reversed(recent):
            (call.callees if _inside(other.hit, hit) else earlier).append(other)
        earlier.append(call)
    return [call for calls in orphans.values() for call in calls]


@dataclass
class Node:
    """All the calls that have one path from the root, or one name.  Times are in ns."""

    calls: int = 0
    total: int = 0
    own: int = 0
    longest: int = 0
    children: dict[str, Node] = field(default_factory=lambda: defaultdict(Node))

    def add(self, total: int, own: int, counted_above: bool = False) -> None:
        self.calls += 1
        self.total += 0 if counted_above else total
        self.own += own
        self.longest = max(self.longest, total)

    def figures(self) -> list[str]:
        return [str(self.calls), us(self.total), us(self.own), us(self.longest)]


class Profile:
    """Calls summed by path and by function.  No step recurses: a trace can nest without limit."""

    def __init__(self, roots: list[Call], focus: list[str]) -> None:
        self._focus = focus
        self.tree = Node()
        self.functions: dict[str, Node] = defaultdict(Node)
        active: Counter[str] = Counter()
        work: list[tuple[Call, Return | None, Node] | str] = [(c, None, self.tree) for c in roots]
        while work:
            item = work.pop()
            if isinstance(item, str):
                active[item] -= 1
                continue
            call, caller, parent = item
            hit, shown = call.hit, list(self._shown_below(call))
            name = hit.name + (hit.task.host and f"@{hit.task.host}")
            name += "" if self.in_focus(hit.name) else " [external]"
            own = max(hit.ns - sum(callee.hit.ns for callee, _ in shown), 0)
            node = parent.children[name + self._remark(hit, caller)]
            node.add(hit.ns, own)
            self.functions[name].add(hit.ns, own, counted_above=active[name] > 0)
            active[name] += 1
            work += [name, *((callee, via, node) for callee, via in shown)]

    def in_focus(self, name: str) -> bool:
        return not self._focus or any(fnmatchcase(name, glob) for glob in self._focus)

    def _shown_below(self, call: Call) -> Iterator[tuple[Call, Return]]:
        """A call's callees, or an external call's callbacks, each with its direct caller."""
        everything, work = self.in_focus(call.hit.name), [call]
        while work:
            caller = work.pop()
            for callee in caller.callees:
                if everything or self.in_focus(callee.hit.name):
                    yield callee, caller.hit
                else:
                    work.append(callee)

    def _remark(self, hit: Return, caller: Return | None) -> str:
        if not caller:
            return ""
        if _other_stack(hit, caller):
            return " [interrupt]"
        if not self.in_focus(caller.name):
            return " [callback]"
        return " [tail call]" if hit.sp == caller.sp else ""

    def outline(self) -> Iterator[tuple[int, str, Node]]:
        """Depth, name and node, in the order of printing."""
        work = [(-1, "", self.tree)]
        while work:
            depth, name, node = work.pop()
            if depth >= 0:
                yield depth, name, node
            work += sorted(((depth + 1, *child) for child in node.children.items()),
                           key=lambda child: (-child[2].total, child[1]), reverse=True)


def report(events: Iterable[Record], first: int, focus: list[str],
           depth: int | None) -> list[Block]:
    hits = [event.call for event in events if event.call]
    if not hits:
        raise TraceError("no event is from a return probe (NAME pid=N dur=NS sp=HEX); "
                         "record some with tt record -p 'r:GLOB'")
    profile = Profile(nest(hits), focus)
    if not any(map(profile.in_focus, {hit.name for hit in hits})):
        raise TraceError(f"--focus: no probe's name matches {' or '.join(focus)}")
    functions = sorted(profile.functions.items(), key=lambda item: (-item[1].own, item[0]))
    early = sum(hit.start < first for hit in hits)
    columns = ["calls", "total", "self", "longest", "function"]
    return [f"{plural(len(hits), 'call')} in {plural(len({hit.task for hit in hits}), 'task')}."
            + f"  {early} began before the first event, so callees may be missing." * (early > 0),
            Heading("Call tree, in us"),
            Table(columns, [[*node.figures(), "  " * level + name]
                            for level, name, node in profile.outline()
                            if depth is None or level < depth]),
            Heading("By function, in us"),
            Table(columns, [[*node.figures(), name] for name, node in functions]),
            Bars("self time (us)", [(name, node.own / 1000) for name, node in functions])]
