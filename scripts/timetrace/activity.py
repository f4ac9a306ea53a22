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
from .model import mark_of, split_label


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
    CALL_IN = 11    # a system call begins
    CALL_OUT = 12
    MARKER = 13     # B|PID|NAME or E|PID; or a program's tt_begin() or tt_end()
    TIMED = 14      # a pass of the Time Diff experiment
    MECHANISM = 15  # of the probe in the passes that follow
    FREEZE = 16     # recording stops or resumes
    RAISE = 17      # a softirq is asked for
    QUEUE = 18      # a work item is
    WORK_IN = 19
    WORK_OUT = 20
    TIMER_SET = 21
    TIMER_IN = 22   # a timer's function begins
    TIMER_OUT = 23
    SEND = 24       # a packet is given to a device
    LOOP = 25       # software hands a packet to the receiving side
    RECEIVE = 26
    LOCK_IN = 27    # a wait for a contended lock begins
    LOCK_OUT = 28
    MEMORY_IN = 29  # reclaim or compaction begins
    MEMORY_OUT = 30
    THROTTLE = 31   # a cgroup has used up its quota on one CPU
    UNTHROTTLE = 32
    LEAVE = 33      # more about the task that the switch before was away from
    SAMPLE = 34
    NAMING = 35     # a task is born, is renamed or ends
    BIO = 36        # I/O is given to a block device, which need not make requests of it


class Activity(NamedTuple):
    role: Role = Role.NONE
    pid: int | None = None      # the task that is switched to, woken, moved or named
    label: str = ""             # what has begun, in words; "" for the end of a marker's span
    comm: str = ""              # the name of the task `pid`


SWITCHES = Role.SLEEP, Role.PREEMPT
_NOTHING = Activity()

# The text that a program writes to begin or end a span.
_MARKER = re.compile(r"(?:B\|\d+\|(.+)|E(?:\|\d+(?:\|.*)?)?)\n?", re.S)
_SPAN = re.compile(r"tt_(?:end|begin (.*)) pid=\d+", re.S)
VECTORS = ("local_timer", "reschedule", "call_function", "call_function_single", "irq_work",
           "timer_interrupt", "ipi")
_STALLS = ("mm_vmscan_direct_reclaim", "mm_vmscan_memcg_reclaim", "mm_vmscan_node_reclaim",
           "mm_compaction")
# The label of a wake-up, by its Context.
WAKERS = "a task", "a softirq", "an interrupt", "an NMI", ""


def _switch(record: Record) -> Activity:
    if record.number("prev_pid") is None or (pid := record.number("next_pid")) is None:
        return _NOTHING
    state = record.text("prev_state")
    runnable = state in ("R", "R+", "0", "256", "0x0", "0x100")
    return Activity(Role.PREEMPT if runnable else Role.SLEEP, pid, state * (not runnable),
                    comm=record.text("next_comm"))


def _about_task(role: Role, comm: str = "comm") -> Callable[[Record], Activity]:
    def read(record: Record) -> Activity:
        pid = record.number("arg_pid")
        return _NOTHING if pid is None else Activity(role, pid, comm=record.text(comm))
    return read


def _wake(record: Record) -> Activity:
    """Only an interrupt wakes its thread, and it does so just after its handler has ended."""
    found, context = _about_task(Role.WAKE)(record), record.context
    if record.text("context") in tuple("TSHN"):
        context = "TSHN".index(record.text("context"))
    elif context == Context.UNKNOWN and found.comm.startswith("irq/"):
        context = Context.IRQ
    return found._replace(label=WAKERS[context])


def _with(field: str, role: Role) -> Callable[[Record], Activity]:
    """A tracepoint that was recorded with its bare parameters lacks the field."""
    return lambda record: Activity(role) if field in record.fields else _NOTHING


def _irq(record: Record) -> Activity:
    name = record.text("name") or record.number("irq") or "handler"
    return Activity(Role.HARD_IN, label=f"irq {name}")


def _softirq(role: Role) -> Callable[[Record], Activity]:
    return lambda record: Activity(role, label=f"softirq {record.text('action')}".strip())


def _marker(record: Record) -> Activity:
    match = _MARKER.fullmatch(record.text("text"))
    return Activity(Role.MARKER, label=(match[1] or "").rstrip("\n")) if match else _NOTHING


def _span(record: Record) -> Activity:
    if not (match := _SPAN.fullmatch(split_label(record.message)[2])):
        return _NOTHING
    return Activity(Role.MARKER, label="" if match[1] is None else one_line(match[1]) or '""')


def _mechanism(record: Record) -> Activity:
    name = record.text("mechanism")
    return Activity(Role.MECHANISM, label=name) if name and not record.host else _NOTHING


def _always(role: Role, label: str = "") -> Callable[[Record], Activity]:
    return lambda _: Activity(role, label=label)


_READERS: dict[str, Callable[[Record], Activity]] = {
    "sched_switch": _switch, "sched_migrate_task": _about_task(Role.MIGRATE),
    **dict.fromkeys(("sched_waking", "sched_wakeup", "sched_wakeup_new"), _wake),
    "irq_handler_entry": _irq, "irq_handler_exit": _always(Role.HARD_OUT),
    "softirq_entry": _softirq(Role.SOFT_IN), "softirq_exit": _always(Role.SOFT_OUT),
    "softirq_raise": _softirq(Role.RAISE),
    **{f"{name}_entry": _always(Role.HARD_IN, f"irq {name}") for name in VECTORS},
    **{f"{name}_exit": _always(Role.HARD_OUT) for name in VECTORS},
    "block_rq_issue": _with("disk", Role.ISSUE), "block_rq_complete": _with("disk", Role.COMPLETE),
    "block_bio_queue": _with("disk", Role.BIO),
    "sys_enter": _with("call", Role.CALL_IN), "sys_exit": _always(Role.CALL_OUT),
    "workqueue_queue_work": _with("work", Role.QUEUE),
    "workqueue_execute_start": _with("function", Role.WORK_IN),
    "workqueue_execute_end": _always(Role.WORK_OUT),
    "hrtimer_start": _with("expires", Role.TIMER_SET),
    **dict.fromkeys(("hrtimer_expire_entry", "timer_expire_entry"),
                    _with("function", Role.TIMER_IN)),
    **dict.fromkeys(("hrtimer_expire_exit", "timer_expire_exit"), _always(Role.TIMER_OUT)),
    "net_dev_queue": _with("skbaddr", Role.SEND), "netif_rx": _with("skbaddr", Role.LOOP),
    "netif_receive_skb": _with("skbaddr", Role.RECEIVE),
    "contention_begin": _always(Role.LOCK_IN), "contention_end": _always(Role.LOCK_OUT),
    **{f"{name}_begin": _always(Role.MEMORY_IN) for name in _STALLS},
    **{f"{name}_end": _always(Role.MEMORY_OUT) for name in _STALLS},
    "sched_leave": _with("group", Role.LEAVE),
    **dict.fromkeys(("marker", "print", "tracing_mark_write"), _marker),
    "task_rename": _about_task(Role.NAMING, "newcomm"), "task_newtask": _about_task(Role.NAMING),
    **dict.fromkeys(("sched_process_exec", "sched_process_exit"), _about_task(Role.NAMING)),
    "timediff": _mechanism,
}
# Probes on functions.  A cgroup's quota has no tracepoint.
_FUNCTIONS = {"tg_throttle_down": _with("group", Role.THROTTLE),
              "tg_unthrottle_up": _with("group", Role.UNTHROTTLE)}


def activity(record: Record) -> Activity:
    if record.producer == Producer.PROGRAM:
        return _span(record)
    if mark_of(record.message):
        return Activity(Role.FREEZE)
    if record.timed:
        return Activity(Role.TIMED, label=record.timed)
    if record.is_sample:
        return Activity(Role.SAMPLE)
    name = record.like or record.name.rstrip(":").rpartition(":")[2]
    # A function may have a tracepoint's name.  Text tells them apart only at a return.
    reader = _FUNCTIONS.get(name) or (record.producer != Producer.FUNCTION and _READERS.get(name))
    if not reader or record.ns is not None:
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
