# SPDX-License-Identifier: GPL-2.0
"""What a task that has a CPU is doing with it."""
from __future__ import annotations

from ...activity import SWITCHES, Role
from ...arrays import NONE
from . import samples
from .moment import Cause, Moment, Sample, unknown
from .scene import INTERRUPT_THREADS

_HANDOVERS_SEARCHED = 64
_HANDLERS = (Role.HARD_IN, Role.HARD_OUT, Role.SOFT_IN, Role.SOFT_OUT, Role.TIMER_IN,
             Role.TIMER_OUT)


def handler(now: Moment, task: int) -> str:
    """The interrupt that is running on top of a task; or ""."""
    scene = now.scene
    now.around(task, *_HANDLERS)
    if (entry := scene.interrupt(task, now.bound)) != NONE:
        return scene.form(entry).label
    return "a timer" * (scene.timer(task, now.bound) != NONE)


def interrupt(now: Moment, task: int) -> Cause | None:
    """A hard interrupt is never sampled, but a timer's events name its function."""
    if not (label := handler(now, task)):
        return None
    is_soft = label.startswith("softirq")
    sample = samples.nearest(now, task) if is_soft else Sample()
    if not sample.is_in_softirq():
        timer = now.scene.timer(task, now.bound)
        sample = Sample() if timer == NONE else Sample((now.scene.text(timer, "function"),), 1)
    has_thread = is_soft and now.scene.comm(task).startswith(INTERRUPT_THREADS)
    return Cause("interrupt", f"the time taken by {label}", task if has_thread else NONE, sample)


def lock_owner(now: Moment, task: int) -> int:
    """The holder of a lock for which the task is spinning, if the kernel keeps one; or NONE."""
    scene, lock = now.scene, now.opened(task, Role.LOCK_IN, Role.LOCK_OUT)
    pid = lock != NONE and scene.record(lock).number("owner")
    owner = scene.task_of(pid, lock) if pid else NONE
    if owner == NONE:
        return NONE
    # A mutex can change hands while a waiter spins.  No task takes one along into user mode.
    ends = scene.every(Role.LOCK_OUT)
    ends = ends[int(ends.searchsorted(lock)):][:_HANDOVERS_SEARCHED]
    handovers = ends[scene.events.field("lock", ends) == scene.record(lock).fields["lock"]]
    releases = (*handovers[:1].tolist(), scene.around(owner, lock, Role.CALL_OUT)[1])
    return owner if all(each == NONE or now.precedes(each) for each in releases) else NONE


def _code(now: Moment, task: int, sample: Sample) -> Cause:
    now.around(task, Role.CALL_IN, Role.CALL_OUT)
    call = now.scene.system_call(task, now.bound)
    words = f"the work that {now.scene.title(task)} did"
    if call or sample.kernel or now.opened(task, Role.WORK_IN, Role.WORK_OUT) != NONE:
        return Cause("kernel_code", words + " in the kernel", task,
                     sample if sample.kernel else Sample())
    # Outside a system call a task may yet be in the kernel, reclaiming memory for a page fault.
    if sample or (call is not None and now.recorded.memory):
        return Cause("user_code", words + " in user code", task, sample)
    return Cause("running", words, task)


def cause(now: Moment, task: int) -> Cause:
    """For a task that no recorded interrupt is on top of."""
    scene, who = now.scene, now.scene.title(task)
    if scene.is_idle(task):
        return unknown("what an idle CPU was waiting for")
    sample = samples.nearest(now, task)
    if scene.comm(task).startswith(INTERRUPT_THREADS):
        return Cause("interrupt", f"the time taken by a handler in its thread {who}", task, sample)
    if sample.is_in_softirq():
        if not now.recorded.interrupts:
            return Cause("interrupt", "the time taken by a softirq", sample=sample)
        sample = Sample()
    if now.opened(task, Role.MEMORY_IN, Role.MEMORY_OUT) != NONE or sample.is_in_reclaim():
        return Cause("memory", f"the time that {who} took to reclaim, compact or swap in memory",
                     task, sample)
    if now.opened(task, Role.LOCK_IN, Role.LOCK_OUT) != NONE or sample.is_spinning():
        return unknown(f"who held the lock for which {who} was spinning")
    if not sample and not now.recorded.interrupts:
        return unknown(f"whether {who} or an interrupt was running")
    if scene.comm(task).startswith("kworker/") and now.links[1:] and not now.recorded.work:
        return unknown(f"for whom {who} was working")
    return _code(now, task, sample)


def next_timer(now: Moment, task: int) -> int:
    """The task's next timer in a hard interrupt, unless it leaves its CPU first."""
    scene, timer = now.scene, now.around(task, Role.TIMER_IN, *SWITCHES)[1]
    is_hard = scene.role(timer) == Role.TIMER_IN and scene.text(timer, "mode") != "S"
    return timer if is_hard else NONE


def interrupts_off(now: Moment, task: int, least: int = 0) -> int:
    """The timer that shows it: one that is overdue now, and later interrupts the kernel."""
    scene, timer = now.scene, next_timer(now, task)
    due = None if timer == NONE else scene.due(timer)
    if due is None or now.before(due) or not now.recorded.interrupts:
        return NONE
    late, pause = scene.time(timer) - due, now.around(task, Role.HARD_IN)[1]
    # A timer that was set for a past time is late too, but other interrupts come before it.
    if late < least or pause == NONE or (scene.time(timer) - scene.time(pause)
                                         > max(scene.ms, late // 10)):
        return NONE
    mode = scene.text(timer, "mode")
    in_kernel = mode == "K" if mode else samples.ending(scene, task, now.time).kernel
    return timer if in_kernel else NONE


def blocker(now: Moment, task: int, what: str) -> Cause:
    sample = samples.ending(now.scene, task, now.time)
    return Cause("cpu_blocked", f"{now.scene.title(task)}, which kept {what} off", task,
                 sample if sample.kernel else Sample())
