# SPDX-License-Identifier: GPL-2.0
"""Parsing many messages at once.

Ten million messages are too many to parse one by one.  But with their numbers taken out, they come
in only a few *skeletons*.  So numpy finds the numbers of a whole block of messages, and each new
skeleton is parsed once, by fields.Record, with a telltale number in each gap.  Where a telltale
turns up, as the pid for instance, shows which number of every such message is its pid.
"""
from __future__ import annotations

import re
from itertools import count
from typing import NamedTuple

import numpy as np

from ..activity import Role, activity
from ..fields import Record
from .arrays import Array
from .kinds import kind_of
from .numbers import DECIMAL, HEX, Numbers

NONE = -1
_FIELDS = 4     # pid, ns, sp and other
_GAP = re.compile(f"[{DECIMAL:c}{HEX:c}]")
_BEFORE_MESSAGE = 2     # gaps: the time and the CPU
_TELLTALE = 7_130_000_000
_TELLTALES = re.compile(r"713\d{7}|0x1a[89][0-9a-f]{6}")
_MAX_SKELETONS = 1 << 16
_ERROR = re.compile(r"-E[A-Z0-9_]+")
_MAX_ERRNO = 4095


class Form(NamedTuple):
    """What the messages of a skeleton have in common."""

    kind: str
    host: str
    name: str       # of one of our own probes, or of another tool's event; else ""
    tool: str
    is_call: bool
    error: str      # with which a call has failed, or ""
    role: Role
    label: str      # of an interrupt or a task's state


class Block(NamedTuple):
    """For each line of a block.  A field that it lacks is NONE."""

    time: Array
    cpu: Array
    form: Array
    pid: Array
    ns: Array       # a call's duration
    sp: Array
    other: Array    # the pid of its Activity


def _error_of(record: Record) -> str:
    """A result is called ret, or else is known by being printed as the name of an error."""
    result = record.arguments.get("ret", record.arguments.get("retval"))
    if isinstance(result, int):
        result -= (result >= 2**63) << 64       # an unsigned long
        return str(result) if -_MAX_ERRNO <= result < 0 else ""
    values = [result] if result else reversed(record.arguments.values())
    return next((text for text in map(str, values)
                 if _ERROR.fullmatch(text) and f"={text}" in record.body), "")


def _describe(record: Record) -> tuple[Form, list[int]]:
    call, doing = record.call, activity(record)
    labelled = doing.role in (Role.HARD_IN, Role.SOFT_IN, Role.SLEEP)
    form = Form(kind_of(record), record.host, record.name if record.task else "", record.tool,
                bool(call), _error_of(record) if call else "", doing.role, doing.label * labelled)
    return form, [record.task.pid if record.task else NONE, call.ns if call else NONE,
                  call.sp if call else NONE, NONE if doing.pid is None else doing.pid]


class Parser:
    def __init__(self) -> None:
        self.forms: dict[Form, int] = {}
        self._known: dict[bytes, int] = {}
        # A row for each skeleton: its count of gaps, its form, for each field the gap that has it,
        # and for each field the value that it has if it is in no gap.
        self._rows = np.empty((0, 2 + 2 * _FIELDS), np.int64)

    def _learn(self, skeleton: bytes) -> list[int]:
        numbers = count(_TELLTALE)
        text, gaps = _GAP.subn(
            lambda gap: format(next(numbers), "#x" if ord(gap[0]) == HEX else ""),
            skeleton.decode(errors="surrogatepass").partition("] ")[2])
        form, fields = _describe(Record((0, 0, text), 1))
        places = [value - _TELLTALE + _BEFORE_MESSAGE if 0 <= value - _TELLTALE < gaps else NONE
                  for value in fields]
        # If a number is part of the form, each message must be parsed whole.
        varies = gaps and _TELLTALES.search(" ".join(map(str, form)))
        return [_BEFORE_MESSAGE + gaps,
                NONE if varies else self.forms.setdefault(form, len(self.forms)), *places,
                *((value + 2**63) % 2**64 - 2**63 for value in fields)]

    def _look_up(self, skeletons: list[bytes]) -> Array:
        try:
            return np.fromiter(map(self._known.__getitem__, skeletons), np.intp, len(skeletons))
        except KeyError:
            new = [each for each in dict.fromkeys(skeletons) if each not in self._known]
            self._known.update(zip(new, count(len(self._rows))))
            self._rows = np.concatenate([self._rows, np.array(list(map(self._learn, new)))])
            return self._look_up(skeletons)

    def parse(self, lines: bytes) -> Block:
        """`lines` are as for Numbers."""
        if len(self._known) > _MAX_SKELETONS:
            self._known, self._rows = {}, self._rows[:0]
        numbers = Numbers(lines)
        rows = self._look_up(numbers.skeletons())
        gaps = self._rows[rows, 0]
        first_gap = np.cumsum(gaps) - gaps
        if len(odd := np.flatnonzero(self._rows[rows, 1] == NONE)):
            whole = lines.split(b"\n")
            rows[odd] = self._look_up([whole[n][whole[n].index(b"]"):] for n in odd])
        table = self._rows.take(rows, axis=0)
        fields = []
        for field in range(2, 2 + _FIELDS):
            places, values = table[:, field], table[:, field + _FIELDS].copy()
            in_gap = np.flatnonzero(places != NONE)
            values[in_gap] = numbers.values(first_gap[in_gap] + places[in_gap])
            fields.append(values)
        return Block(numbers.values(first_gap), numbers.values(first_gap + 1), table[:, 1], *fields)
