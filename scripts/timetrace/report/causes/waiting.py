# SPDX-License-Identifier: GPL-2.0
"""Why a task that is ready, or a timer that is due, does not get its CPU."""
from __future__ import annotations

from ...activity import SWITCHES, Role
from ...arrays import NONE
from . import running, samples
from .moment import Cause, Moment, Sample, unknown
from .scene import INTERRUPT_THREADS
from .turns import FAIR, Wait, class_of


def _idle(now: Moment, idle: int, is_short: bool) -> Cause:
    if cause := running.interrupt(now, idle):
        return cause
    if not (is_short or now.recorded.interrupts):
        return unknown("whether an idle CPU was slow to wake, or was in an interrupt")
    return Cause("idle_exit", "the time that an idle CPU took to wake")


def _blocks(now: Moment, holder: int, wait: Wait, is_outranked: bool) -> Cause | None:
    """If the holder has been asked for the CPU and keeps it, or cannot be asked."""
    scene = now.scene
    timer = running.interrupts_off(now, holder, scene.ms)
    switch = now.around(holder, *SWITCHES)[1]
    # Unless it gives way soon after, the holder would have had the CPU anyway.
    if NONE not in (timer, switch) and (scene.time(switch) - scene.time(timer)
                                        < max(scene.time(timer) - wait.start, 4 * scene.ms) / 4):
        return running.blocker(now, holder, "interrupts")
    timers = [timer for timer in now.around(holder, Role.TIMER_IN, *SWITCHES)
              if scene.role(timer) == Role.TIMER_IN and wait.start <= scene.time(timer) < wait.end
              and scene.text(timer, "mode") in ("K", "U")]
    if any(scene.record(timer).number("resched") and scene.text(timer, "mode") == "K"
           and (timer < now.bound or is_outranked) for timer in timers):
        return running.blocker(now, holder, "preemption")
    # Timers that ask for no switch show that the holder has raised its priority since it came.
    if is_outranked and not timers and now.recorded.interrupts and (
            now.recorded.timers or len(scene.prios(holder, now.time)) == 2):
        return running.blocker(now, holder, "interrupts or preemption")
    return None


def _behind_task(now: Moment, task: int, wait: Wait, holder: int, is_allowed: bool) -> Cause:
    scene, recorded, prios = now.scene, now.recorded, now.scene.prios(holder, now.time)
    ranks_above = bool(prios and wait.prios and class_of(min(prios)) != FAIR
                       and min(prios) <= min(wait.prios))
    is_outranked = bool(wait.is_urgent and prios and max(wait.prios) < min(prios))
    # Whether it is plain from the switches alone that the holder had a right to the CPU.
    has_right = ranks_above or (not wait.is_urgent and (wait.is_short or wait.is_fair(holder)))
    if (is_allowed or has_right) and (cause := running.interrupt(now, holder)):
        return cause
    if not ranks_above and (cause := _blocks(now, holder, wait, is_outranked)):
        return cause
    if not (has_right or (is_allowed and recorded.timers and recorded.interrupts)):
        return unknown(f"whether {scene.title(holder)} or something else, such as a quota, kept "
                       f"{scene.title(task)} from the CPU")
    sample = samples.nearest(now, holder)
    if scene.comm(holder).startswith(INTERRUPT_THREADS) or (sample.is_in_softirq()
                                                            and not recorded.interrupts):
        return running.cause(now, holder)
    return Cause("preempted", f"{scene.title(holder)}, which kept {scene.title(task)} from the CPU",
                 holder, Sample() if sample.is_in_softirq() else sample)


def of_task(now: Moment, task: int, wait: Wait) -> Cause:
    scene, who = now.scene, now.scene.title(task)
    for group in wait.groups:
        since, is_sure, until = scene.quotas.at(group, wait.cpu, now.time)
        now.before(until)
        if since is not None:
            # Nothing else keeps a ready task from an idle CPU for long.
            holder = int(wait.turns.task[now.period(wait.turns.bounds)])
            if not is_sure and (holder == NONE or not scene.is_idle(holder)):
                return unknown(f"whether a quota held {who} back on its own CPU")
            now.say(" but throttled")
            user = scene.quota_user(group, since)
            return Cause("throttled", f"a CPU quota on the cgroup of {who}"
                         + (f", which {scene.title(user)} had used up" if user not in (task, NONE)
                            else ""), user)
    turn = now.period(wait.turns.bounds)
    if (user := wait.put_aside(turn)) != NONE:
        now.say(" but throttled")
        return Cause("throttled", f"the limit on real-time tasks, which {scene.title(user)} had "
                     "reached", user)
    if (holder := int(wait.turns.task[turn])) == NONE:
        return unknown(f"who had the CPU that {who} was waiting for")
    # One that is a real-time task afterwards may have become one before it left its CPU.
    is_fair = now.recorded.leavings or all(class_of(prio) == FAIR for prio in wait.prios)
    is_allowed = wait.is_short or wait.is_urgent or (is_fair and now.recorded.quotas)
    if not scene.is_idle(holder):
        now.say(f", while {scene.title(holder)} had the CPU")
        return _behind_task(now, task, wait, holder, is_allowed)
    now.say(", while its CPU was idle")
    if not is_allowed or (wait.turns.bounds[turn] >= wait.start and not wait.is_short):
        return unknown(f"why {who} did not get an idle CPU")
    return _idle(now, holder, wait.is_short)


def of_timer(now: Moment, timer: int) -> Cause:
    """For one whose interrupt has not come."""
    scene = now.scene
    turns = scene.schedule.turns(scene.cpu(timer))
    # A CPU without any switch has had one task all along.
    holder = int(turns.task[now.period(turns.bounds)]) if turns.task[1:].size else scene.task(timer)
    if holder == NONE:
        return unknown("who had the CPU while a timer was late")
    if scene.is_idle(holder):
        now.say(" while its CPU was idle")
        return _idle(now, holder, False)
    now.say(f" while {scene.title(holder)} had the CPU")
    if cause := running.interrupt(now, holder):
        return cause
    if running.interrupts_off(now, holder) != NONE:
        return running.blocker(now, holder, "interrupts")
    return unknown("why a timer was late, as it may be for firmware or a hypervisor")
