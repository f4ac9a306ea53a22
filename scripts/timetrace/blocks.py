# SPDX-License-Identifier: GPL-2.0
"""What a reader gives the reports: blocks of events, in columns.

Ten million events are too many to look at one by one.  But with their numbers taken out, they come
in only a few *shapes*.  Each shape is made into a Record once, with a placeholder for each number.
Where a placeholder turns up, as the pid for instance, shows which number of every such event is its
pid.  So any field can be had by its name, for a whole block at once.
"""
from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import compress, count
from typing import NamedTuple

import numpy as np

from .activity import SWITCHES, Role, activity
from .arrays import NONE, Array
from .fields import ErrorName, Record, Value
from .texts import DECIMAL, HEX, Texts

_NUMBER = re.compile(f"[{DECIMAL}{HEX}]")
_PLACEHOLDER = 7_130_000_000
_PLACEHOLDERS = re.compile(r"713\d{7}|0x1a[89][0-9a-f]{6}")
_MAX_ERRNO = 4095
# A number of an event is given by its place among the event's numbers, or else by its value.
_FACTS = np.dtype([*((name, np.int64, 2) for name in ("pid", "ns", "sp", "other", "result")),
                   *((name, bool) for name in ("is_call", "has_other", "form_varies"))], align=True)

# In a user's pattern: characters that stand for themselves, and those that a number could supply.
_LITERAL = r"(?:[\w =:,/'\"<>@-](?![*+?{]))"
_OPENING = re.compile(rf"(?:\^|\\b)?({_LITERAL}*)")
_ONLY_LITERALS = re.compile(rf"(?:{_LITERAL}|\.\*|\\b|[$^|])*")
_MAY_BE_NUMBER = re.compile(r"(?:^|(?<=[ =:*^|])|(?<=\\b))[0-9a-fx]+(?![0-9A-Za-z_])")


class Form(NamedTuple):
    """What the reports need to know of every event.  Many shapes have the same form."""

    kind: str
    host: str
    name: str       # of one of our own probes, or of another tool's event; else ""
    tool: str
    context: int
    is_call: bool
    error: str      # with which a call has failed, or ""
    role: Role
    label: str      # as in its Activity

    @property
    def tells_name(self) -> bool:
        """Does it name the task that it is about?  The switches and wakings of -e flight do not."""
        return (self.role in (*SWITCHES, Role.WAKE, Role.NAMING)
                and (bool(self.tool) or "comm=" in self.kind))


def _error_of(record: Record, result: Value) -> str:
    """A result that is not called ret is known by being printed as the name of an error."""
    if isinstance(result, int):
        result -= (result >= 2**63) << 64       # an unsigned long
        return str(result) if -_MAX_ERRNO <= result < 0 else ""
    values = [result] if result else reversed(record.fields.values())
    return next((value for value in values if isinstance(value, ErrorName)), "")


class Shape:
    """`record` is of an event with this shape whose numbers are placeholders.

    `facts` is its row of Block.facts.
    """

    def __init__(self, text: str, parse: Callable[[str], Record]) -> None:
        numbers = count(_PLACEHOLDER)
        example, self.numbers = _NUMBER.subn(
            lambda match: format(next(numbers), "#x" if match[0] == HEX else ""), text)
        self.text, self.record = text, (record := parse(example))
        self.activity = doing = activity(record)
        is_call = record.ns is not None
        result = record.fields.get("ret", record.fields.get("retval"))
        self.form = Form(record.kind, record.host, "" if record.pid is None else record.name,
                         record.tool, record.context, is_call,
                         _error_of(record, result) if is_call else "", doing.role, doing.label)
        sources = [
            (NONE, NONE) if value is None else (self.place(value), (value + 2**63) % 2**64 - 2**63)
            for value in (record.pid, record.ns, record.sp, doing.pid)]
        # An error in decimal is part of the shape, but one in hex is a number like any other.
        is_hex = is_call and self.place(result) != NONE and f"={result:#x}" in example
        self.facts = np.array((*sources, (self.place(result) if is_hex else NONE, 0), is_call,
                               doing.pid is not None and not is_call,
                               self.varies(f"{record.kind} {self.form.name} {self.form.label}")),
                              _FACTS).tobytes()

    def varies(self, value: Value) -> bool:
        """Whether one of the numbers is a part of this text."""
        return bool(self.numbers and isinstance(value, str) and _PLACEHOLDERS.search(value))

    def place(self, value: Value) -> int:
        """Which of the numbers this value is, or NONE."""
        is_placeholder = isinstance(value, int) and 0 <= value - _PLACEHOLDER < self.numbers
        return int(value or 0) - _PLACEHOLDER if is_placeholder else NONE


shape_of = lru_cache(maxsize=1 << 15)(Shape)


class Block(ABC):
    """Events of one trace.  `time` is in its own ticks, since its first event."""

    time: Array
    cpu: Array
    shapes: list[Shape]
    shape: Array        # an index into `shapes`
    first: Array        # the place of each event's first number, for numbers_at()
    # If the reader knows which events have the same shape, task and CPU: an event of each such
    # group, and each event's group.
    groups: tuple[Array, Array] | None = None

    @abstractmethod
    def numbers_at(self, places: Array) -> Array:
        """As 64-bit integers with a sign."""

    @abstractmethod
    def messages(self, which: Array) -> Texts:
        """Those of these events."""

    @abstractmethod
    def exact_shape(self, event: int) -> Shape:
        """The shape of that event alone, with its numbers left in."""

    @cached_property
    def facts(self) -> Array:
        """A row of _FACTS for each shape."""
        return np.frombuffer(b"".join([shape.facts for shape in self.shapes]), _FACTS)

    def by_shape(self, values: Sequence[object] | Array, dtype: type,
                 which: Array | slice) -> Array:
        return np.asarray(np.array(values, dtype).take(self.shape[which], mode="wrap"))

    def numbers(self, which: Array | slice, *names: str) -> Iterator[Array]:
        """For each name in _FACTS, that number of each event."""
        shapes, firsts = self.shape[which], self.first[which]
        for name in names:
            places, values = self.facts[name].T
            found = places.take(shapes, mode="wrap")
            if found.min(initial=0) != NONE:
                yield self.numbers_at(firsts + found)
            else:
                own, numbers = np.flatnonzero(found != NONE), values.take(shapes, mode="wrap")
                numbers[own] = self.numbers_at(firsts[own] + found[own])
                yield numbers

    def values(self, get: Callable[[Shape], Value], which: Array) -> Array:
        """A value of any type of each of these events, as an array of objects."""
        some = self.shape[which]
        is_used = np.bincount(some) > 0
        shapes = list(compress(self.shapes, is_used.tolist()))
        values, rank = list(map(get, shapes)), (np.cumsum(is_used) - 1).take(some)
        found = np.array(values, object).take(rank)
        places = np.array(list(map(Shape.place, shapes, values)), np.int64).take(rank)
        own = np.flatnonzero(places != NONE)
        found[own] = self.numbers_at(self.first[which[own]] + places[own]).view(np.uint64)
        varies = np.array(list(map(Shape.varies, shapes, values)), bool).take(rank)
        found[varies] = [get(self.exact_shape(event)) for event in which[varies].tolist()]
        return found

    def settle_forms(self) -> None:
        """Give a shape of its own to each event in whose form a number has a part."""
        varies, ids, every = self.facts["form_varies"], dict[Shape, int](), slice(None)
        own = self.by_shape(varies, bool, every) if varies.any() else np.zeros(len(self.time), bool)
        if (self.facts["result"][:, 0] != NONE).any():
            [results] = self.numbers(every, "result")
            own |= results.view(np.uint64) >= np.uint64(2**64 - _MAX_ERRNO)
        if len(events := np.flatnonzero(own)):
            self.shape, self.groups = self.shape.copy(), None
            self.shape[events] = [ids.setdefault(self.exact_shape(event), len(varies) + len(ids))
                                  for event in events.tolist()]
            self.shapes = self.shapes + list(ids)
            del self.facts

    def search(self, pattern: re.Pattern[str],
               which: Array) -> tuple[Array, list[re.Match[str]]]:
        """Those of the events that match; and the matches, if the pattern has groups.

        Most events need not become text for this, because their shape decides.
        """
        source = pattern.pattern
        if _ONLY_LITERALS.fullmatch(source) and not _MAY_BE_NUMBER.search(source):
            return which[self.by_shape([bool(pattern.search(shape.record.message))
                                        for shape in self.shapes], bool, which)], []
        opening = _OPENING.match(source)
        if opening and "|" not in source and pattern.flags == re.UNICODE:
            needed = max(_MAY_BE_NUMBER.split(opening[1]), key=len)
            which = which[self.by_shape([needed in shape.record.message
                                         for shape in self.shapes], bool, which)]
        results = list(map(pattern.search, self.messages(which).strings()))
        return which[list(compress(count(), results))], list(filter(None, results))
