# SPDX-License-Identifier: GPL-2.0
"""Which evidence a trace was made to have."""
from __future__ import annotations

from typing import NamedTuple

from ...activity import Role
from ...events import Events

_TIMER_IRQS = tuple(f"irq {name}" for name in ("local_timer", "timer_interrupt", "arch_timer"))


class Recorded(NamedTuple):
    """Of which things the trace would have every one, so that their absence is evidence too."""

    wakes: bool
    interrupts: bool
    timers: bool
    quotas: bool
    leavings: bool
    memory: bool
    work: bool
    samples: bool
    system_calls: bool

    @classmethod
    def of(cls, events: Events, host: str) -> Recorded:
        forms = [form for form in events.forms if form.host == host]
        roles = {form.role for form in forms}
        unhit = {name for (own, name), cost in events.timeline.costs().items()
                 if own == host and not cost.hits}
        # Other tools need not have been asked for the timer's interrupt, which wakes the most.
        interrupts = any(form.role == Role.HARD_IN and (not form.tool or form.label in _TIMER_IRQS)
                         for form in forms)
        throttles = not roles.isdisjoint((Role.THROTTLE, Role.UNTHROTTLE))
        return cls(
            wakes=Role.WAKE in roles,
            interrupts=interrupts or unhit >= {"irq_handler_entry", "local_timer_entry"},
            timers=Role.TIMER_IN in roles or "hrtimer_expire_entry" in unhit,
            quotas=Role.LEAVE in roles if throttles else "tg_throttle_down" in unhit,
            leavings=Role.LEAVE in roles or "sched_leave" in unhit,
            memory=Role.MEMORY_IN in roles or unhit >= {"mm_vmscan_direct_reclaim_begin",
                                                        "mm_vmscan_memcg_reclaim_begin"},
            work=Role.WORK_IN in roles or "workqueue_execute_start" in unhit,
            samples=Role.SAMPLE in roles,
            # Other tools also have an event for each call, and may have been asked for a few.
            system_calls=any(form.role == Role.CALL_IN and form.name.endswith("sys_enter")
                             for form in forms))
