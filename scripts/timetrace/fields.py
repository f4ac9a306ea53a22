# SPDX-License-Identifier: GPL-2.0
"""An event's fields, as types.  This is the only place that knows how a message spells them.

    [LABEL] NAME pid=N [dur=NS sp=HEX] ARGUMENT=VALUE... [stack=FRAME<FRAME...]     a probe's hit
    [LABEL] COMM pid=N [PERIOD] NAME: TEXT [stack=FRAME <- FRAME...]                perf or ftrace

Any other message is free text, in which pid=N and ARGUMENT=VALUE are recognised too.
"""
from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple, Union

from .model import NS, Event, divide, split_label

# A number; a string or any other text; or None for a value that a probe could not read.
Value = Union[int, str, None]

STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
_STACK = " stack="
_PID = re.compile(r"pid=(?<!\Spid=)(\d{1,10})\b")
_RETURN = re.compile(r"(\S+) pid=(\d{1,10}) dur=(\d{1,20}) sp=(?:0x)?([0-9a-fA-F]{1,16})(?!\S)")
_ARGUMENT = re.compile(rf"(?<!\S)(\w+)=({STRING}|\S*)")
_NUMBER = re.compile(r"(-?\d{1,20})|0x[0-9a-fA-F]{1,16}")
# The escapes of other bytes and characters stay: what they stand for is not fit to print.
_ESCAPE = re.compile(r"\\(?:x([0-7][0-9a-f])|([^xu]))")

_TOOL_PID = re.compile(r"(?<!\S)pid=(-?\d{1,10})(?!\S)")
_TOOL_NAME = re.compile(r" *(?:\d+ +)?(<[a-z ]+>|[^\s(]+\(?)")
_NAME_WITH_COLON = re.compile(r"(?<!\S)([^\s=]+):(?!\S)")

_OFFSET = r"(?:\+0x(?P<offset>[0-9a-f]{1,16})(?:/0x[0-9a-f]+)?)?"
_PERF_FRAME = re.compile(rf"(?P<address>[0-9a-f]{{1,16}})(?:\s+(?P<symbol>\S.*?){_OFFSET})??"
                         r"(?:\s\((?P<module>[^()]*)\)(?: \S+)?)?")
_KERNEL_FRAME = re.compile(rf"(?:(?P<symbol>[A-Za-z_.][\w.]*){_OFFSET}(?: \[(?P<module>\S+)\])?)?"
                           r" ?(?:(?:0x|[<(])(?P<address>[0-9a-f]{1,16})[>)]?)?")


class Task(NamedTuple):
    host: str
    pid: int
    cpu: int | None     # only for pid 0, which is another task on every CPU


class Return(NamedTuple):
    """A call, as the hit of a return probe describes it."""

    name: str
    task: Task
    start: int      # in ticks
    end: int
    ns: int
    sp: int         # the stack pointer at the call's entry


class Frame(NamedTuple):
    symbol: str     # "" if only the address is known
    offset: int
    module: str     # a kernel module, or the file that perf names
    address: int | None


@lru_cache(maxsize=4096)        # so that a task's events share one object
def _task(host: str, pid: str, cpu: int) -> Task:
    return Task(host, int(pid), None if int(pid) else cpu)


def _value(text: str) -> Value:
    if number := _NUMBER.fullmatch(text):
        return int(text, 10 if number[1] else 16)
    if len(text) > 1 and text[0] == text[-1] == '"':
        return _ESCAPE.sub(lambda escape: escape[2] or chr(int(escape[1], 16)), text[1:-1])
    return None if text == "(fault)" else text


def _frame(pattern: re.Pattern[str], text: str) -> Frame:
    match = pattern.fullmatch(text)
    if not match:
        return Frame(text, 0, "", None)
    symbol, offset, module, address = match.group("symbol", "offset", "module", "address")
    return Frame("" if symbol in (None, "[unknown]") else symbol, int(offset or "0", 16),
                 module or "", int(address, 16) if address else None)


class Record:
    """An event with its fields.  Arguments and frames are parsed when they are first asked for."""

    __slots__ = ("time", "cpu", "message", "tool", "host", "task", "call", "_name", "_start",
                 "_own", "_stop", "_arguments", "_frames")

    def __init__(self, event: Event, hz: int) -> None:
        self.time, self.cpu, self.message = time, cpu, message = event
        self.tool = self.host = self._name = ""
        self.task: Task | None = None
        self.call: Return | None = None
        self._arguments: dict[str, Value] | None = None
        self._frames: list[Frame] | None = None

        start = 0
        if message[:1] == "[":
            self.tool, self.host, rest = split_label(message)
            start = len(message) - len(rest)
        stop = message.rfind(_STACK)
        if stop < 0 or message.find('"', stop) > 0:     # not there, or inside a string
            stop = len(message)
        # The body is message[_start:_stop], and its arguments begin at _own.
        self._start, self._own, self._stop = start, start, stop

        if self.tool:
            self._parse_tool_columns()
        elif " dur=" in message and (hit := _RETURN.match(message, start)):
            name, pid, duration, sp = hit.groups()
            self.task, self._own, ns = _task(self.host, pid, cpu), hit.end(), int(duration)
            self.call = Return(name, self.task, time - divide(ns * hz, NS), time, ns, int(sp, 16))
        elif found := _PID.search(message, start):
            self.task = _task(self.host, found[1], cpu)

    def _parse_tool_columns(self) -> None:
        message, start, stop = self.message, self._start, self._stop
        pid = _TOOL_PID.search(message, start, stop)
        name = pid and _TOOL_NAME.match(message, pid.end(), stop)
        # perf can be told to print no ids.  Then a pid=N is an argument, after the event's name.
        if pid and (self.tool.startswith("ftrace") or (name and name[1].endswith(":"))
                    or not any(mark in message[start:pid.start()] for mark in (": ", "="))):
            self._own = pid.end()
            if pid[1][0] != "-":
                self.task = _task(self.host, pid[1], self.cpu)
        else:
            name = _NAME_WITH_COLON.search(message, start, stop)
        if name:
            self._name = name[1].rstrip(":") + ")" * name[1].endswith("(")

    @property
    def label(self) -> str:
        """The tool and host in brackets, with the space after them; or ""."""
        return self.message[:self._start]

    @property
    def body(self) -> str:
        """The message without its label and its stack."""
        return self.message[self._start:self._stop]

    @property
    def name(self) -> str:
        """Of the probe or the tool's event.  For free text, the first word."""
        return self._name if self.tool else self.body.partition(" ")[0]

    @property
    def arguments(self) -> dict[str, Value]:
        if self._arguments is None:
            pairs = _ARGUMENT.findall(self.message, self._own, self._stop)
            self._arguments = {name: _value(text) for name, text in pairs
                               if self.tool or name != "pid"}
        return self._arguments

    @property
    def frames(self) -> list[Frame]:
        """The call chain, innermost first."""
        if self._frames is None:
            texts = self.message[self._stop + len(_STACK):].split(" <- " if self.tool else "<")
            pattern = _PERF_FRAME if self.tool.startswith("perf") else _KERNEL_FRAME
            self._frames = [_frame(pattern, text) for text in texts if text not in ("", "...")]
        return self._frames
