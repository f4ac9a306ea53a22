# SPDX-License-Identifier: GPL-2.0
"""Which evidence a trace was made to have."""
from __future__ import annotations

from typing import NamedTuple

from ...activity import Role
from ..schedule import Schedule

_TIMER_IRQS = tuple(f"irq {name}" for name in ("local_timer", "timer_interrupt", "arch_timer"))


class Recorded(NamedTuple):
    """Of which things the trace would have every one, so that their absence is evidence too."""

    wakes: bool
    interrupts: bool
    timers: bool
    quotas: bool
    memory: bool
    work: bool
    samples: bool

    @classmethod
    def of(cls, schedule: Schedule) -> Recorded:
        events = schedule.events
        unhit = {cost.name for cost in events.timeline.costs().values() if not cost.hits}

        def has(name: str, role: Role) -> bool:
            return name in unhit or schedule.has(role)

        # Other tools need not have been asked for the timer's interrupt, which wakes the most.
        interrupts = any(form.role == Role.HARD_IN and (not form.tool or form.label in _TIMER_IRQS)
                         for form in events.forms) or unhit >= {"irq_handler_entry",
                                                                "local_timer_entry"}
        throttles = schedule.has(Role.THROTTLE, Role.UNTHROTTLE)
        return cls(schedule.has(Role.WAKE), interrupts,
                   has("hrtimer_expire_entry", Role.TIMER_IN),
                   schedule.has(Role.LEAVE) if throttles else "tg_throttle_down" in unhit,
                   schedule.has(Role.MEMORY_IN) or unhit >= {"mm_vmscan_direct_reclaim_begin",
                                                             "mm_vmscan_memcg_reclaim_begin"},
                   has("workqueue_execute_start", Role.WORK_IN), schedule.has(Role.SAMPLE))
