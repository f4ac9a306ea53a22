# SPDX-License-Identifier: GPL-2.0
"""On whose behalf an event happened."""
from __future__ import annotations

from functools import lru_cache

from ...activity import SWITCHES, WAKERS, Role
from ...arrays import NONE
from ...fields import Context
from .scene import DEVICE_THREADS, Scene

_RAISES_SEARCHED = 4096
_MAX_HOPS = 8
_PACKETS = Role.SEND, Role.LOOP, Role.RECEIVE


def context_of(scene: Scene, event: int) -> str:
    """One of WAKERS, if the event itself says which."""
    form = scene.form(event)
    return form.label if form.role == Role.WAKE else WAKERS[form.context]


class Origins:
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.frame = lru_cache(maxsize=None)(self._frame)
        self.trigger = lru_cache(maxsize=None)(self._trigger)

    def _frame(self, event: int) -> int:
        """The entry of the innermost timer, interrupt or work item that an event is a part of.

        NONE if the event is its task's own doing, and the event itself if that is not known.
        """
        scene, task = self.scene, self.scene.task(event)
        context = context_of(scene, event)
        if context != WAKERS[Context.TASK]:
            for entry in scene.timer(task, event), scene.interrupt(task, event):
                if entry != NONE:
                    return entry
            # A handler's thread is woken just after the handler.
            last = scene.around(task, event, Role.HARD_OUT, Role.SOFT_OUT, *SWITCHES)[0]
            if (context == WAKERS[Context.IRQ] and scene.role(last) == Role.HARD_OUT
                    and scene.time(event) - scene.time(last) < scene.ms):
                entry = scene.opened(task, last, Role.HARD_IN, Role.HARD_OUT)
                return event if entry == NONE else entry
            if context or not (scene.recorded.interrupts
                               or scene.comm(task).startswith(DEVICE_THREADS)):
                return event
        return scene.opened(task, event, Role.WORK_IN, Role.WORK_OUT)

    def _trigger(self, entry: int) -> int:
        """The event that first asked for a softirq or a work item."""
        scene = self.scene
        if scene.role(entry) == Role.WORK_IN:
            return scene.latest_alike(entry, "work", Role.QUEUE)
        every, first = scene.every(Role.RAISE, Role.SOFT_IN), NONE
        earlier = every[:int(every.searchsorted(entry))][-_RAISES_SEARCHED:]
        for event in earlier[scene.events.lane_of_cpu(earlier) == scene.cpu(entry)][::-1].tolist():
            if scene.form(event).label == scene.form(entry).label:
                if scene.role(event) == Role.SOFT_IN:
                    break
                first = event
        return scene.unbroken(first, entry)

    def last_in(self, entry: int, event: int, role: Role) -> int:
        last = self.scene.around(self.scene.task(event), event, role)[0]
        return last if last > entry else NONE

    def packet(self, entry: int, event: int) -> tuple[int, int]:
        """If a softirq had a packet from this machine: its sending, and its handing over."""
        scene, received = self.scene, self.last_in(entry, event, Role.RECEIVE)
        looped = NONE if received == NONE else scene.latest_alike(received, "skbaddr", *_PACKETS)
        if scene.role(looped) != Role.LOOP:
            return NONE, NONE
        sent = scene.latest_alike(looped, "skbaddr", *_PACKETS)
        return sent if scene.role(sent) == Role.SEND else NONE, looped

    def deed(self, event: int) -> int:
        """The task's own event that led to this one; or NONE, as for a device or a timer."""
        scene = self.scene
        for _ in range(_MAX_HOPS):
            if event == NONE or scene.task(event) == NONE:
                break
            if (entry := self.frame(event)) == NONE:
                return event
            if entry == event or scene.role(entry) not in (Role.SOFT_IN, Role.WORK_IN):
                break
            event = next((each for each in self.packet(entry, event) if each != NONE),
                         self.trigger(entry))
        return NONE
