# SPDX-License-Identifier: GPL-2.0
"""What an event says about tasks, interrupts and disks, whichever tool recorded it.

This is the only place that knows the tracepoints, and how tt, ftrace and perf each spell them.
"""
from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import NamedTuple

from .console import one_line
from .fields import Record


class Role(IntEnum):
    NONE = 0
    SLEEP = 1       # a switch away from a task that has gone to sleep
    PREEMPT = 2     # a switch away from a task that could run on
    WAKE = 3
    MIGRATE = 4
    HARD_IN = 5     # an interrupt's handler begins
    HARD_OUT = 6
    SOFT_IN = 7
    SOFT_OUT = 8
    ISSUE = 9       # a block request goes to its device
    COMPLETE = 10
    ENTER = 11      # a system call or a work item begins
    LEAVE = 12
    MARKER = 13     # B|PID|NAME or E|PID


class Activity(NamedTuple):
    role: Role = Role.NONE
    pid: int | None = None      # the task that is switched to, woken or moved
    label: str = ""             # what has begun, in words; "" for the end of a marker's span
    key: object = None          # of a request, its identity; of a migration, the old CPU
    size: int = 0               # of a request, in bytes


SWITCHES = Role.SLEEP, Role.PREEMPT
_NOTHING = Activity()

# trace-cmd, and some builds of perf, have a short form for these two.
_SWITCH = re.compile(r"prev_comm=(.*) prev_pid=(\d{1,10}) .*prev_state=(\S+) (?:==> )?"
                     r"next_comm=(.*) next_pid=(\d{1,10})\b")
_SHORT_SWITCH = re.compile(r"(.*):(\d{1,10}) \[-?\d+\] (\S+) ==> (.*):(\d{1,10}) \[")
_TASK = re.compile(r"comm=(.*) pid=(\d{1,10})\b")
_SHORT_TASK = re.compile(r"(.*):(\d{1,10}) \[")
_REQUEST = re.compile(r"(\d+,\d+) (\w+) (?:\d+ )?\(.*?\) (\d+) \+ (\d{1,10})")
_MARKER = re.compile(r"(?:tracing_mark_write: +)?(?:B\|\d+\|(.+)|E(?:\|\d+(?:\|.*)?)?)\n?", re.S)
_SECTOR = 512
_OPERATIONS = {"R": "read", "W": "write", "F": "flush", "D": "discard"}
_VECTORS = ("local_timer", "reschedule", "call_function", "call_function_single", "irq_work",
            "timer_interrupt", "ipi")


def _text(record: Record) -> str:
    """What another tool has printed after the event's name."""
    return record.body.partition(record.name + ":")[2].strip()


def _number(record: Record, name: str) -> int | None:
    value = record.arguments.get(name)
    return value if isinstance(value, int) else None


def _switch_fields(record: Record) -> tuple[str, ...]:
    """The name, pid and state of the task that leaves, and the name and pid of the next."""
    if record.tool:
        match = _SWITCH.match(_text(record)) or _SHORT_SWITCH.match(_text(record))
        return match.groups() if match else ()
    if _number(record, "prev_pid") is None or _number(record, "next_pid") is None:
        return ()
    return tuple(str(record.arguments.get(name, "")) for name in (
        "prev_comm", "prev_pid", "prev_state", "next_comm", "next_pid"))


def _subject(record: Record) -> tuple[str, int] | None:
    """The name and pid of the task that an event is about."""
    if record.tool:
        match = _TASK.match(_text(record)) or _SHORT_TASK.match(_text(record))
        return (match[1], int(match[2])) if match else None
    pid = _number(record, "arg_pid")
    return None if pid is None else (str(record.arguments.get("comm", "")), pid)


def _switch(record: Record) -> Activity:
    if not (fields := _switch_fields(record)):
        return _NOTHING
    state = fields[2].strip("'")
    runnable = state in ("R", "R+", "0", "256", "0x0", "0x100")
    return Activity(Role.PREEMPT if runnable else Role.SLEEP, int(fields[4]), state)


def _about_task(role: Role) -> Callable[[Record], Activity]:
    def read(record: Record) -> Activity:
        subject = _subject(record)
        return Activity(role, subject[1], key=_number(record, "orig_cpu")) if subject else _NOTHING
    return read


def _request(role: Role) -> Callable[[Record], Activity]:
    def read(record: Record) -> Activity:
        key: object
        if not record.tool and "disk" in record.arguments:
            disk, key = record.arguments["disk"], record.arguments.get("rq")
            operation = str(record.arguments.get("op")).strip("'")
            size = _number(record, "bytes") or 0
        elif match := _REQUEST.match(_text(record)):
            disk, flags, sector, size = match[1], match[2], match[3], _SECTOR * int(match[4])
            operation = flags.lstrip("F")[:1] if size else flags[:1]
            key = disk, operation, sector if size else ""
        else:
            return _NOTHING
        return Activity(role, label=f"{_OPERATIONS.get(operation, 'request')} on disk {disk}",
                        key=key, size=size)
    return read


def _irq(record: Record) -> Activity:
    name = _text(record).partition("name=")[2] if record.tool else record.arguments.get("name")
    return Activity(Role.HARD_IN, label=f"irq {name or _number(record, 'irq') or 'handler'}")


def _softirq(record: Record) -> Activity:
    action = re.search(r'action="?(\w+)', record.body)
    return Activity(Role.SOFT_IN, label=f"softirq {action[1] if action else ''}".strip())


def _system_call(record: Record) -> Activity:
    number = re.match(r"NR \d+", _text(record)) if record.tool else None
    name = number[0] if number else record.arguments.get("call")
    return Activity(Role.ENTER, label=f"the system call {name}") if name else _NOTHING


def _work(record: Record) -> Activity:
    function = re.search(r"function[= ](\S+)", record.body)
    return Activity(Role.ENTER, label=f"the work item {function[1]}") if function else _NOTHING


def _marker(record: Record) -> Activity:
    match = _MARKER.fullmatch(_text(record) if record.tool else str(record.arguments.get("text")))
    return Activity(Role.MARKER, label=(match[1] or "").rstrip("\n")) if match else _NOTHING


def _always(role: Role, label: str = "") -> Callable[[Record], Activity]:
    return lambda _: Activity(role, label=label)


_READERS: dict[str, Callable[[Record], Activity]] = {
    "sched_switch": _switch, "sched_migrate_task": _about_task(Role.MIGRATE),
    **dict.fromkeys(("sched_waking", "sched_wakeup", "sched_wakeup_new"), _about_task(Role.WAKE)),
    "irq_handler_entry": _irq, "irq_handler_exit": _always(Role.HARD_OUT),
    "softirq_entry": _softirq, "softirq_exit": _always(Role.SOFT_OUT),
    **{f"{name}_entry": _always(Role.HARD_IN, f"irq {name}") for name in _VECTORS},
    **{f"{name}_exit": _always(Role.HARD_OUT) for name in _VECTORS},
    "block_rq_issue": _request(Role.ISSUE), "block_rq_complete": _request(Role.COMPLETE),
    "sys_enter": _system_call, "sys_exit": _always(Role.LEAVE),
    "workqueue_execute_start": _work, "workqueue_execute_end": _always(Role.LEAVE),
    **dict.fromkeys(("marker", "print", "tracing_mark_write"), _marker),
}


def activity(record: Record) -> Activity:
    if reader := _READERS.get(record.name.rpartition(":")[2]):
        found = _NOTHING if record.call else reader(record)
        return found._replace(label=one_line(found.label)) if found.label else found
    return _NOTHING


def task_names(record: Record) -> Iterator[tuple[int, str]]:
    """Each pid to which an event gives a name, with that name."""
    name = record.name.rpartition(":")[2]
    if name == "sched_switch" and (fields := _switch_fields(record)):
        yield int(fields[1]), one_line(fields[0])
        yield int(fields[4]), one_line(fields[3])
    elif name == "task_rename" and (pid := _number(record, "arg_pid")) is not None:
        yield pid, one_line(str(record.arguments.get("newcomm", "")))
    elif name.startswith(("sched_", "task_newtask")) and (subject := _subject(record)):
        yield subject[1], one_line(subject[0])


def name_in_column(record: Record) -> str:
    """What perf or ftrace calls an event's task.  It can be out of date, unlike a switch's name."""
    comm = record.body.partition(" pid=")[0] if record.tool and " pid=" in record.body else ""
    return "" if comm == "<...>" else comm
