// SPDX-License-Identifier: GPL-2.0
/* The tracepoints that show why a task was held up: timers, quotas, locks and memory. */
#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/rtmutex.h>
#include <linux/sched/task_stack.h>
#include <linux/swap.h>
#include <linux/uaccess.h>
#include <asm/irq_regs.h>
#include <asm/syscall.h>

struct compact_control;		/* private to mm/, but named in a tracepoint's type */

#include <trace/events/compaction.h>
#include <trace/events/lock.h>
#include <trace/events/sched.h>
#include <trace/events/timer.h>
#include <trace/events/vmscan.h>

#include "lib/compat.h"
#include "probe/source/known.h"

/* Timers */

/* What a hard interrupt has interrupted: user mode or the kernel. A softirq cannot tell. */
static __always_inline u64 interrupted_mode(void)
{
	struct pt_regs *regs = in_hardirq() ? get_irq_regs() : NULL;

	return !regs ? 'S' : user_mode(regs) ? 'U' : 'K';
}

/*
 * The tracepoint's own time is from before the timers that ran ahead of this one. A timer is
 * not late within its slack. "resched" shows a task that has been asked for its CPU, and keeps it.
 */
FIELDS(on_hrtimer, SYMBOL("function"), INT("late"), CHAR("mode"), INT("resched"));
static __always_inline void on_hrtimer(void *probe, struct hrtimer *timer)
{
	u64 mode, resched;
	s64 late;

	if (!tt_probe_listens(probe))
		return;
	late = max_t(s64, -hrtimer_expires_remaining(timer) - hrtimer_resolution, 0);
	mode = interrupted_mode();
	resched = tif_need_resched();
	HIT(probe, (u64)tt_hrtimer_function(timer), late, mode, resched);
}

static __maybe_unused void on_hrtimer_at(void *probe, struct hrtimer *timer, ktime_t now)
{
	on_hrtimer(probe, timer);
}

static __maybe_unused void on_hrtimer_by(void *probe, struct hrtimer *timer, ktime_t *now)
{
	on_hrtimer(probe, timer);
}

/* The wheel rounds a timer up to @due, and a deferrable one may wait for as long as it likes. */
FIELDS(on_timer, SYMBOL("function"), INT("late"));
static void on_timer(void *probe, struct timer_list *timer, unsigned long due)
{
	long late = timer->flags & TIMER_DEFERRABLE ? 0 : max_t(long, jiffies - due, 0);

	if (tt_probe_listens(probe))
		HIT(probe, (u64)timer->function, late * TICK_NSEC);
}

/* The timer may be freed by now. */
FIELDS(on_timer_done, HEX("timer"));
static __always_inline void on_timer_done(void *probe, struct timer_list *timer)
{
	if (tt_probe_listens(probe))
		HIT(probe, (u64)timer);
}

FIELDS(on_hrtimer_done, HEX("hrtimer"));
static void on_hrtimer_done(void *probe, struct hrtimer *timer)
{
	on_timer_done(probe, (void *)timer);
}

/* What a switch does not say about the task that leaves */

/* The root group has no quota. */
static __always_inline u64 group_of(const struct task_struct *task)
{
#ifdef CONFIG_CFS_BANDWIDTH
	if (task->se.parent)
		return (u64)task->sched_task_group;
#endif
	return 0;
}

/* M is a stall for memory, as PSI counts them. F is a wait for I/O in a fault from user mode. */
static __always_inline u64 stall_of(struct task_struct *task)
{
	/* Before its exec, a helper that the kernel has started has none on older ppc64 kernels. */
	struct pt_regs *regs = task_pt_regs(task);

#ifdef CONFIG_PSI
	if (task->in_memstall)
		return 'M';
#endif
	if (task->in_iowait && task->mm && regs && syscall_get_nr(task, regs) == -1 &&
	    !(task->flags & (PF_KTHREAD | PF_IO_WORKER | PF_EXITING | PF_DUMPCORE)))
		return 'F';
	return '-';
}

/* A task may have become a real-time one since the switch to it. */
FIELDS(on_leave, HEX("group"), CHAR("stall"), INT("prio"));
static void on_leave(void *probe, bool preempt, struct task_struct *prev, struct task_struct *next,
		     unsigned int state)
{
	u64 group = group_of(prev), stall = stall_of(prev);
	bool is_put_aside = prev->prio < MAX_RT_PRIO && (preempt || state == TASK_RUNNING);

	if ((group || stall != '-' || is_put_aside) && tt_probe_listens(probe))
		HIT(probe, group, stall, prev->prio);
}

/* Locks */

#define OWNER_FLAGS	7UL	/* in the low bits of either kind of mutex's owner */

/* The pid of a mutex's holder, or 0. A waiter that spins gets no wake-up to show that. */
static __always_inline pid_t owner_of(void *lock, unsigned int flags)
{
	unsigned long owner = 0;
	pid_t pid;

#ifndef CONFIG_PREEMPT_RT
	if (flags & LCB_F_MUTEX)
		owner = atomic_long_read(&((struct mutex *)lock)->owner);
#endif
	if (flags == LCB_F_RT)
		owner = (unsigned long)READ_ONCE(((struct rt_mutex_base *)lock)->owner);
	owner &= ~OWNER_FLAGS;
	return !owner || get_kernel_nofault(pid, &((struct task_struct *)owner)->pid) ? 0 : pid;
}

FIELDS(on_contention, HEX("lock"), HEX("flags"), INT("owner"));
static void on_contention(void *probe, void *lock, unsigned int flags)
{
	u64 owner;

	if (!tt_probe_listens(probe))
		return;
	owner = owner_of(lock, flags);
	HIT(probe, (u64)lock, flags, owner);
}

FIELDS(on_acquired, HEX("lock"));
static void on_acquired(void *probe, void *lock, int ret)
{
	if (tt_probe_listens(probe))
		HIT(probe, (u64)lock);
}

/* Memory */

FIELDS(on_reclaim, INT("order"));
static __always_inline void on_reclaim(void *probe, int order, gfp_t flags)
{
	if (tt_probe_listens(probe))
		HIT(probe, order);
}

static __maybe_unused void on_reclaim_for(void *probe, gfp_t flags, int order,
					  struct mem_cgroup *memcg)
{
	on_reclaim(probe, order, flags);
}

static void on_node_reclaim(void *probe, int node, int order, gfp_t flags)
{
	on_reclaim(probe, order, flags);
}

FIELDS(on_reclaimed, INT("nr_reclaimed"));
static __always_inline void on_reclaimed(void *probe, unsigned long pages)
{
	if (tt_probe_listens(probe))
		HIT(probe, pages);
}

static __maybe_unused void on_reclaimed_for(void *probe, unsigned long pages,
					    struct mem_cgroup *memcg)
{
	on_reclaimed(probe, pages);
}

FIELDS(on_compaction, INT("sync"));
static __always_inline void on_compaction(void *probe, struct compact_control *control,
					  unsigned long start, unsigned long end, bool sync)
{
	if (tt_probe_listens(probe))
		HIT(probe, sync);
}

static __maybe_unused void on_compacted(void *probe, struct compact_control *control,
					unsigned long start, unsigned long end, bool sync, int status)
{
	on_compaction(probe, control, start, end, sync);
}

#define RECLAIM_IF(exists, stem)							\
	ROW(exists, stem##_begin, on_reclaim, TT_CHOICE(on_reclaim), TT_CHOICE(on_reclaim_for),	\
	    TT_CHOICE(on_node_reclaim)),						\
	ROW(exists, stem##_end, on_reclaimed, TT_CHOICE(on_reclaimed), TT_CHOICE(on_reclaimed_for))

const struct tt_known_tracepoint tt_delay_tracepoints[] = {
	ROW(1, hrtimer_expire_entry, on_hrtimer, TT_CHOICE(on_hrtimer_at), TT_CHOICE(on_hrtimer_by)),
	KNOWN(hrtimer_expire_exit, on_hrtimer_done),
	KNOWN(timer_expire_entry, on_timer),
	KNOWN(timer_expire_exit, on_timer_done),

	ROW_AS(1, sched_leave, sched_switch, on_leave, TT_CHOICE(on_leave)),

	KNOWN(contention_begin, on_contention),
	KNOWN(contention_end, on_acquired),

	RECLAIM_IF(1, mm_vmscan_direct_reclaim),
	RECLAIM_IF(IS_ENABLED(CONFIG_MEMCG), mm_vmscan_memcg_reclaim),
	RECLAIM_IF(1, mm_vmscan_node_reclaim),
	KNOWN_IF(IS_ENABLED(CONFIG_COMPACTION), mm_compaction_begin, on_compaction),
	ROW(IS_ENABLED(CONFIG_COMPACTION), mm_compaction_end, on_compaction, TT_CHOICE(on_compacted)),
	{ }
};
