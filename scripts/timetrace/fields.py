# SPDX-License-Identifier: GPL-2.0
"""One event's contents, as types.  They are the same whichever format the event came in."""
from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple, Union

# A number; a string or any other text; or None for a value that a probe could not read.
Value = Union[int, str, None]


class ErrorName(str):
    """A result such as -ENOENT, and not a string that happens to read so."""


class Producer(IntEnum):
    """What recorded an event, as in common/schema.h.  Only a binary trace says."""

    UNKNOWN = 0
    MESSAGE = 1
    MARKER = 2
    TRACEPOINT = 3
    FUNCTION = 4
    PROGRAM = 5     # every trace says this, by model.PROGRAM_CPU


class Context(IntEnum):
    """What was running, as in common/event.h.  Only a binary trace says."""

    TASK = 0
    SOFTIRQ = 1
    IRQ = 2
    NMI = 3
    UNKNOWN = 4


class Task(NamedTuple):
    host: str
    pid: int
    cpu: int | None     # only for pid 0, which is another task on every CPU


@dataclass
class Record:
    message: str            # to be shown, or searched for a user's pattern
    kind: str               # the message without the parts that vary: roughly, its format
    name: str               # of the probe or the tool's event; for free text, the first word
    host: str = ""
    tool: str = ""
    pid: int | None = None
    comm: str = ""          # what perf or ftrace calls the task, which can be out of date
    ns: int | None = None   # the duration of a call, in the hit of a return probe
    sp: int | None = None   # the stack pointer at that call's entry
    # By the names in module/probe/source/known.c, where a field "pid" becomes "arg_pid".
    fields: dict[str, Value] = field(default_factory=dict)
    frames: Callable[[], list[str]] = list      # gives the call chain's symbols, innermost first
    timed: str = ""         # of a message "WHAT Diff = TICKS", which has the field "ticks"
    producer: int = Producer.UNKNOWN
    context: int = Context.UNKNOWN
    # A sample has the field "kernel": how many of its frames, from the first on, are the kernel's.
    # The field "period" is the ns that it stands for, if that is known.
    is_sample: bool = False
    like: str = ""          # the name of our event, if another tool has its own for the same thing

    def number(self, name: str) -> int | None:
        value = self.fields.get(name)
        return value if isinstance(value, int) else None

    def text(self, name: str) -> str:
        value = self.fields.get(name)
        return "" if value is None else str(value)
