# SPDX-License-Identifier: GPL-2.0
"""Which sample speaks for a moment, and what its call chain shows."""
from __future__ import annotations

from typing import NamedTuple

from ...activity import SWITCHES, Role
from ...arrays import NONE
from .scene import Scene

_SOFTIRQS = {"handle_softirqs", "__do_softirq"}
_MEMORY = {"try_to_free_pages", "try_to_free_mem_cgroup_pages", "node_reclaim", "balance_pgdat",
           "shrink_node", "try_to_compact_pages", "compact_zone", "do_swap_page"}
_SPINS = ("spin_on_owner", "osq_lock", "_lock_slowpath", "optimistic_spin")
_SPIN_DEPTH = 4


class Sample(NamedTuple):
    """Is false if there is none.  `frames` are innermost first, and so begin with the kernel's."""

    frames: tuple[str, ...] = ()
    kernel: int = 0

    def __bool__(self) -> bool:
        return bool(self.frames)

    def is_in_softirq(self) -> bool:
        return not _SOFTIRQS.isdisjoint(self.frames[:self.kernel])

    def is_in_reclaim(self) -> bool:
        return not _MEMORY.isdisjoint(self.frames[:self.kernel])

    def is_spinning(self) -> bool:
        return any(frame.partition(".")[0].endswith(_SPINS)
                   for frame in self.frames[:min(self.kernel, _SPIN_DEPTH)])


def _sample(scene: Scene, event: int) -> Sample:
    if event == NONE:
        return Sample()
    return Sample(scene.frames(event) or ("[unknown]",), scene.record(event).number("kernel") or 0)


def _period(scene: Scene, event: int) -> int:
    return scene.ticks(scene.record(event).number("period") or 1_000_000)


def _ending(scene: Scene, task: int, time: int) -> int:
    bound = scene.bound(time)
    sample = scene.around(task, bound, Role.SAMPLE)[1]
    pause = scene.around(task, bound, Role.HARD_IN, Role.TIMER_IN, *SWITCHES)[1]
    if NONE in (sample, pause) or (pause < sample and scene.role(pause) in SWITCHES):
        return NONE
    return sample if scene.time(sample) - scene.time(pause) <= _period(scene, sample) else NONE


def ending(scene: Scene, task: int, time: int) -> Sample:
    """The sample that the task's next interrupt takes, or one just after.

    No sample is taken while interrupts are off, so this one speaks for all of such a time.
    """
    return _sample(scene, _ending(scene, task, time))


def nearest(scene: Scene, task: int, time: int, start: int, end: int) -> Sample:
    """The task's sample for a moment, from between two times."""
    near = [event for event in scene.around(task, scene.bound(time), Role.SAMPLE)
            if event != NONE and start <= scene.time(event) <= end]
    if not scene.recorded.interrupts:
        # Then a longer time without a sample may be an interrupt's.
        near = [event for event in near if abs(scene.time(event) - time) <= _period(scene, event)]
    elif near and (last := _ending(scene, task, time)) in near:
        near = [last]
    return _sample(scene, min(near, key=lambda event: abs(scene.time(event) - time), default=NONE))
