# SPDX-License-Identifier: GPL-2.0
"""Which sample speaks for a moment."""
from __future__ import annotations

from ...activity import SWITCHES, Role
from ...arrays import NONE
from .moment import Moment, Sample
from .scene import Scene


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


def nearest(now: Moment, task: int) -> Sample:
    """The task's sample for a moment, from within the sleep that is being followed."""
    scene, (start, end) = now.scene, now.window
    near = [event for event in now.around(task, Role.SAMPLE)
            if event != NONE and start <= scene.time(event) <= end]
    if not scene.recorded.interrupts:
        # Then a longer time without a sample may be an interrupt's.
        near = [event for event in near
                if not now.before(scene.time(event) - _period(scene, event))
                and now.before(scene.time(event) + _period(scene, event))]
    elif near and (last := _ending(scene, task, now.time)) in near:
        near = [last]
    if near[1:] and not now.before(sum(map(scene.time, near)) // 2):
        del near[0]
    return _sample(scene, near[0] if near else NONE)
