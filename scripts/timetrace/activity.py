# SPDX-License-Identifier: GPL-2.0
"""What an event says about tasks, interrupts and disks, whichever tool recorded it.

This is the only place that knows the tracepoints and their fields.
"""
from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import NamedTuple

from .console import one_line
from .fields import Context, Producer, Record
from .model import mark_of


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
    TIMED = 14      # a pass of the Time Diff experiment
    MECHANISM = 15  # of the probe in the passes that follow
    FREEZE = 16     # recording stops or resumes


class Activity(NamedTuple):
    role: Role = Role.NONE
    pid: int | None = None      # the task that is switched to, woken, moved or named
    label: str = ""             # what has begun, in words; "" for the end of a marker's span
    key: object = None          # of a request, its identity
    size: int = 0               # of a request, in bytes
    comm: str = ""              # the name of the task `pid`


SWITCHES = Role.SLEEP, Role.PREEMPT
_NOTHING = Activity()

# The text that a program writes to begin or end a span.
_MARKER = re.compile(r"(?:B\|\d+\|(.+)|E(?:\|\d+(?:\|.*)?)?)\n?", re.S)
_SECTOR = 512
_OPERATIONS = {"R": "read", "W": "write", "F": "flush", "D": "discard"}
_VECTORS = ("local_timer", "reschedule", "call_function", "call_function_single", "irq_work",
            "timer_interrupt", "ipi")
_INTERRUPTS: dict[int, str] = {Context.SOFTIRQ: "a softirq", Context.IRQ: "an interrupt",
                               Context.NMI: "an NMI"}


def _switch(record: Record) -> Activity:
    if record.number("prev_pid") is None or (pid := record.number("next_pid")) is None:
        return _NOTHING
    state = record.text("prev_state")
    runnable = state in ("R", "R+", "0", "256", "0x0", "0x100")
    return Activity(Role.PREEMPT if runnable else Role.SLEEP, pid, state,
                    comm=record.text("next_comm"))


def _about_task(role: Role, comm: str = "comm") -> Callable[[Record], Activity]:
    """The label says in what kind of interrupt the event is known to have come."""
    def read(record: Record) -> Activity:
        pid = record.number("arg_pid")
        return _NOTHING if pid is None else Activity(role, pid, _INTERRUPTS.get(record.context, ""),
                                                     comm=record.text(comm))
    return read


def _request(role: Role) -> Callable[[Record], Activity]:
    def read(record: Record) -> Activity:
        if not (disk := record.text("disk")):
            return _NOTHING
        key: object = record.fields.get("rq")
        operation, size = record.text("op"), record.number("bytes") or 0
        if flags := record.text("rwbs"):        # perf and ftrace do not give a request's address
            size = _SECTOR * (record.number("sectors") or 0)
            operation = flags.lstrip("F")[:1] if size else flags[:1]
            key = disk, operation, size and record.number("sector")
        return Activity(role, label=f"{_OPERATIONS.get(operation, 'request')} on disk {disk}",
                        key=key, size=size)
    return read


def _irq(record: Record) -> Activity:
    name = record.text("name") or record.number("irq") or "handler"
    return Activity(Role.HARD_IN, label=f"irq {name}")


def _softirq(record: Record) -> Activity:
    return Activity(Role.SOFT_IN, label=f"softirq {record.text('action')}".strip())


def _enter(what: str, field: str) -> Callable[[Record], Activity]:
    return lambda record: (Activity(Role.ENTER, label=f"{what} {record.text(field)}")
                           if record.text(field) else _NOTHING)


def _marker(record: Record) -> Activity:
    match = _MARKER.fullmatch(record.text("text"))
    return Activity(Role.MARKER, label=(match[1] or "").rstrip("\n")) if match else _NOTHING


def _mechanism(record: Record) -> Activity:
    name = record.text("mechanism")
    return Activity(Role.MECHANISM, label=name) if name and not record.host else _NOTHING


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
    "sys_enter": _enter("the system call", "call"), "sys_exit": _always(Role.LEAVE),
    "workqueue_execute_start": _enter("the work item", "function"),
    "workqueue_execute_end": _always(Role.LEAVE),
    **dict.fromkeys(("marker", "print", "tracing_mark_write"), _marker),
    "task_rename": _about_task(Role.NONE, "newcomm"), "task_newtask": _about_task(Role.NONE),
    **dict.fromkeys(("sched_process_exec", "sched_process_exit"), _about_task(Role.NONE)),
    "timediff": _mechanism,
}


def activity(record: Record) -> Activity:
    if mark_of(record.message):
        return Activity(Role.FREEZE)
    if record.timed:
        return Activity(Role.TIMED, label=record.timed)
    reader = _READERS.get(record.name.rstrip(":").rpartition(":")[2])
    # A function may have a tracepoint's name.  Text tells them apart only at a return.
    if not reader or record.ns is not None or record.producer == Producer.FUNCTION:
        return _NOTHING
    found = reader(record)
    if (found.label + found.comm).isprintable():
        return found
    return found._replace(label=one_line(found.label), comm=one_line(found.comm))


def task_names(record: Record) -> Iterator[tuple[int | None, str]]:
    """Each pid to which an event gives a name, with that name."""
    doing = activity(record)
    if doing.role in SWITCHES:
        yield record.number("prev_pid"), one_line(record.text("prev_comm"))
    yield doing.pid, doing.comm
