# SPDX-License-Identifier: GPL-2.0
"""What a task is waiting for at one moment.

If the task is asleep, the question becomes why its wake-up has not yet come.  That leads to the
waker's state at the same moment, or through an interrupt, a packet or a work item to whoever set
that off.  The walk ends where some event shows the cause.  Where none does, the cause is unknown.
"""
from __future__ import annotations

from functools import cached_property, lru_cache, partial

from ...activity import SWITCHES, VECTORS, Role
from ...arrays import NONE
from ...windows import Windows
from ..schedule import INTERRUPTED, RUNNABLE, RUNNING, SLEEPING, UNKNOWN
from . import running, waiting
from .disks import Disk, disks_of
from .moment import Cause, Link, Moment, unknown
from .origins import Origins, context_of
from .release import Release
from .scene import DEVICE_THREADS, INTERRUPT_THREADS, Scene
from .turns import Wait

_MAX_STEPS = 48
_STACKED = "dm-", "md"
_NETWORK = Cause("network", "a wait for a packet from elsewhere")
# The functions of the timers with which a task asks to sleep.  A driver's timer is no cause, since
# the trace does not show what it was waiting for.
SLEEPS = ("hrtimer_wakeup", "process_timeout", "timerfd_", "posix_timer_fn", "it_real_fn",
          "alarmtimer_fired", "io_timeout_fn", "io_cqring_timer_wakeup")


class Walk:
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self._wait = lru_cache(maxsize=None)(partial(Wait, scene))
        self._origins = Origins(scene)
        self._release = lru_cache(maxsize=None)(partial(Release, self._origins))

    @cached_property
    def disks(self) -> dict[str, Disk]:
        return disks_of(self.scene)

    def cause(self, now: Moment, task: int) -> Cause:
        """Adds the task, and those behind it, to the moment's links."""
        scene, history = self.scene, self.scene.history(task)
        n = now.period(history.bounds)
        state = int(history.state[n])
        if state == UNKNOWN or scene.events.lacking(Windows.one(now.time, now.time + 1))[0]:
            now.links.append(Link(task, UNKNOWN))
            return unknown(f"what {scene.title(task)} was doing")
        if state == RUNNABLE:
            now.links.append(Link(task, state))
            return waiting.of_task(now, task, self._wait(task, n))
        if state == SLEEPING:
            wake = int(history.ending[n])
            is_unborn = wake != NONE and scene.form(wake).name == "sched_wakeup_new"
            now.links.append(Link(task, state, is_unborn=is_unborn))
            start, end = history.bounds[n:n + 2].tolist()
            now.window = max(now.window[0], start), min(now.window[1], end)
            if is_unborn:
                return self._behind(now, wake, " by")
            return self._sleeping(now, task, wake)
        if cause := running.interrupt(now, task):
            now.links.append(Link(task, INTERRUPTED, f" by {running.handler(now, task)}"))
            return cause
        now.links.append(Link(task, RUNNING))
        work = now.opened(task, Role.WORK_IN, Role.WORK_OUT)
        if work != NONE and (deed := self._origins.deed(self._origins.trigger(work))) != NONE:
            now.say(f", which {scene.title(scene.task(deed))} had queued")
        owner = running.lock_owner(now, task)
        if owner not in (NONE, *(link.task for link in now.links)):
            now.say(f", spinning for a lock that {scene.title(owner)} held")
            return self.cause(now, owner)
        return running.cause(now, task)

    def _sleeping(self, now: Moment, task: int, wake: int) -> Cause:
        scene, who = self.scene, self.scene.title(task)
        left = now.around(task, Role.LEAVE, *SWITCHES)[0]
        stall = scene.text(left, "stall") if scene.role(left) == Role.LEAVE else ""
        fault = Cause("memory", f"a major page fault of {who}", task)
        if stall == "F":
            return fault
        if stall == "M" or now.opened(task, Role.MEMORY_IN, Role.MEMORY_OUT) != NONE:
            return Cause("memory", f"a wait of {who} for memory", task)
        switch = scene.around(task, now.bound, Role.SLEEP)[0]
        if switch != NONE and scene.form(switch).label in ("T", "t"):
            now.say(", stopped by a signal")
        if now.opened(task, Role.LOCK_IN, Role.LOCK_OUT) != NONE:
            now.say(", waiting for a lock")
        if scene.role(wake) != Role.WAKE:
            now.say(", with no wake-up recorded")
            return unknown(f"what woke {who}")
        depth, cause = len(now.links), self._behind(now, wake, ", woken by")
        if cause.disk and len(now.links) == depth and scene.system_call(task, now.bound) == "":
            return fault
        if cause.kind in ("timer", "unknown") and (stacked := self._stacked_disk(now, task)):
            return Cause("disk", f"the time that disk {stacked} took")
        return cause

    def _stacked_disk(self, now: Moment, task: int) -> str:
        """The dm or md device, which has no requests, that got the task's I/O before its sleep."""
        scene, switch = self.scene, self.scene.around(task, now.bound, *SWITCHES)[0]
        if scene.role(switch) != Role.SLEEP or scene.form(switch).label != "D":
            return ""
        bio = scene.around(task, switch, Role.BIO, Role.CALL_OUT, *SWITCHES)[0]
        disk = scene.text(bio, "disk") if scene.role(bio) == Role.BIO else ""
        return disk * disk.startswith(_STACKED)

    def _device(self, entry: int, event: int) -> Cause | None:
        """The device whose work a handler has finished, between its entry and an event."""
        if (done := self._origins.last_in(entry, event, Role.COMPLETE)) != NONE:
            disk = self.scene.text(done, "disk")
            return Cause("disk", f"the time that disk {disk} took", disk=disk)
        return _NETWORK if self._origins.last_in(entry, event, Role.RECEIVE) != NONE else None

    def _at_device(self, now: Moment, device: Cause | None, lacking: str) -> Cause:
        """The end of a walk.  Without a device, the trace does not show `lacking`."""
        if not device or not device.disk:
            return device or unknown(lacking)
        busy, issue = (self.disks[device.disk].at(now.time) if device.disk in self.disks
                       else (now.time, NONE))
        if now.before(busy):
            return device
        if now.precedes(issue) and self.scene.time(issue) < now.window[1]:
            return self._behind(now, issue, f", after a request to disk {device.disk} from")
        return unknown(f"why a wait for disk {device.disk} went on while it had no request")

    def _behind(self, now: Moment, event: int, verb: str, device: Cause | None = None) -> Cause:
        """Why a later event has not happened yet.  `device` is what it has been found to serve."""
        scene, task = self.scene, self.scene.task(event)
        now.steps += 1
        if task == NONE or now.steps > _MAX_STEPS:
            return unknown("where this chain of wake-ups begins")
        entry, who = self._origins.frame(event), scene.title(task)
        if entry == event or (entry == NONE and scene.is_idle(task)):
            agent = "an interrupt" if scene.is_idle(task) else context_of(scene, event)
            now.say(f"{verb} {agent or f'{who} or an interrupt'}")
            return self._at_device(now, device, f"what was behind {agent}" if agent else
                                   f"whether that was the doing of {who} or of an interrupt")
        if entry == NONE:
            now.say(f"{verb} {who}")
            return self._behind_task(now, event, device)
        device = device or self._device(entry, event)
        if scene.role(entry) == Role.WORK_IN:
            now.say(f"{verb} {who} in the work item {scene.text(entry, 'function')}")
            if now.precedes(queued := self._origins.trigger(entry)):
                return self._behind(now, queued, ", queued by", device)
            return self.cause(now, task)
        agent = scene.form(entry).label or f"the timer {scene.text(entry, 'function')}"
        now.say(f"{verb} {agent}")
        if not now.precedes(entry):
            return self.cause(now, task)
        if scene.role(entry) == Role.TIMER_IN:
            return self._behind_timer(now, entry, device)
        if scene.role(entry) == Role.SOFT_IN:
            return self._behind_softirq(now, entry, event, device)
        # Whenever the device asked, a CPU with interrupts off could not hear it.
        timer = NONE if scene.is_idle(task) else running.interrupts_off(now, task, scene.ms)
        if timer != NONE and abs(scene.time(entry) - scene.time(timer)) < scene.ms:
            return running.interrupt(now, task) or running.blocker(now, task, "interrupts")
        return self._at_device(now, device, f"what {agent} was for")

    def _behind_task(self, now: Moment, event: int, device: Cause | None) -> Cause:
        scene, task = self.scene, self.scene.task(event)
        if scene.comm(task).startswith(DEVICE_THREADS):
            if now.precedes(wake := scene.last_wake(task, event)):
                return self._behind(now, wake, ", for", device or self._device(wake, event))
        elif scene.comm(task).startswith(("rcu_", "rcuo", "rcuc/")):
            return unknown("who held up a grace period of RCU")
        elif device and device.disk:
            return self._at_device(now, device, "")
        elif (release := self._release(event, now.window[0])).passes_over(
                now.period(scene.history(task).bounds)):
            if release.wake == NONE:
                return unknown(f"why {scene.title(task)}, which was idle or served others "
                               "meanwhile, did not answer sooner")
            return self._behind(now, release.wake, ", which was last woken by")
        return self.cause(now, task)

    def _deferred(self, now: Moment, entry: int, trigger: int) -> Cause:
        """A softirq has been asked for, and has not begun."""
        scene, host = self.scene, self.scene.task(entry)
        if host == scene.task(trigger) or scene.comm(host).startswith(INTERRUPT_THREADS):
            return self.cause(now, host)
        return unknown(f"why {scene.form(entry).label} began late")

    def _behind_softirq(self, now: Moment, entry: int, event: int, device: Cause | None) -> Cause:
        scene, (sent, looped) = self.scene, self._origins.packet(entry, event)
        trigger = self._origins.trigger(entry) if looped == NONE else looped
        if trigger == NONE:
            return self._at_device(now, device if device and device.disk else None,
                                   f"who raised {scene.form(entry).label}")
        if not now.precedes(trigger):
            return self._deferred(now, entry, trigger)
        if sent != NONE:
            if now.precedes(sent):
                return self._behind(now, sent, ", for a packet from")
            return Cause("network", "the time that a packet spent in the queue of device "
                         + scene.text(sent, "dev"))
        outer = self._origins.frame(trigger)
        if (scene.form(entry).label == "softirq NET_RX" and scene.role(outer) == Role.HARD_IN
                and scene.form(outer).label.removeprefix("irq ") not in (*VECTORS, "IPI")):
            device = device or _NETWORK
        return self._behind(now, trigger, ", raised by", device)

    def _behind_timer(self, now: Moment, timer: int, device: Cause | None) -> Cause:
        scene, function = self.scene, self.scene.text(timer, "function")
        if (due := scene.due(timer)) is None:
            return self._at_device(now, device, f"whether the timer {function} was late")
        if not now.before(due):
            now.say(", which was late")
            outer = scene.interrupt(scene.task(timer), timer)
            is_soft = scene.role(outer) == Role.SOFT_IN
            if is_soft and (raised := self._origins.trigger(outer)) != NONE:
                if not now.precedes(raised):
                    return self._deferred(now, outer, raised)
            elif is_soft or scene.text(timer, "mode") == "S":
                return unknown("why a timer was late")
            return waiting.of_timer(now, timer)
        sleeper = now.links[-1].task
        if function.startswith(SLEEPS) and not device:
            return Cause("timer", f"a sleep of {scene.title(sleeper)} that lasted as long as was "
                         "asked", sleeper)
        if function.startswith("tcp_"):
            return Cause("network", f"a wait of TCP, which its timer {function} ended")
        if function == "throtl_pending_timer_fn":
            return Cause("throttled", "a cgroup's limit on I/O")
        return self._at_device(now, device, f"what the timer {function} was waiting for")
