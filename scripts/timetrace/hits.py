# SPDX-License-Identifier: GPL-2.0
"""What a message says about its task and, if it is a return probe's, about its call."""
from __future__ import annotations

import re
from typing import NamedTuple

from .model import NS, Event, divide, split_label

_PID = re.compile(r"(?<!\S)pid=(\d{1,10})\b")
_RETURN = re.compile(r"(\S+) pid=(\d{1,10}) dur=(\d{1,20}) sp=(?:0x)?([0-9a-fA-F]{1,16})(?!\S)")


class Task(NamedTuple):
    host: str
    pid: int
    cpu: int | None     # only for pid 0, which is another task on every CPU


def _task(host: str, pid: str, cpu: int) -> Task:
    return Task(host, int(pid), None if int(pid) else cpu)


def task_of(event: Event) -> Task | None:
    pid = _PID.search(event[2])
    return _task(split_label(event[2])[1], pid[1], event[1]) if pid else None


class Return(NamedTuple):
    name: str
    task: Task
    start: int      # in ticks
    end: int
    ns: int
    sp: int


def parse_return(event: Event, hz: int) -> Return | None:
    end, cpu, message = event
    if " dur=" not in message:
        return None
    _, host, text = split_label(message)
    hit = _RETURN.match(text)
    if not hit:
        return None
    ns = int(hit[3])
    return Return(hit[1], _task(host, hit[2], cpu), end - divide(ns * hz, NS), end, ns,
                  int(hit[4], 16))
