// SPDX-License-Identifier: GPL-2.0
#include <linux/ktime.h>

#include "lib/compat.h"
#include "output/dump.h"
#include "probe/action.h"
#include "ring/freeze.h"

static void freeze(struct tt_actions *actions)
{
	if (tt_freeze_stop(actions->rings))
		WRITE_ONCE(actions->froze, true);
}

static enum hrtimer_restart freeze_if_due(struct hrtimer *timer)
{
	struct tt_actions *actions = container_of(timer, struct tt_actions, timer);
	s64 deadline = atomic64_read(&actions->deadline);

	/* The freeze may have been cancelled, and a later one asked for. */
	if (deadline && deadline <= ktime_get_ns() &&
	    atomic64_try_cmpxchg(&actions->deadline, &deadline, 0))
		freeze(actions);
	return HRTIMER_NORESTART;
}

static void start_timer(struct irq_work *work)
{
	struct tt_actions *actions = container_of(work, struct tt_actions, work);

	hrtimer_start(&actions->timer, atomic64_read(&actions->deadline), HRTIMER_MODE_ABS_HARD);
}

/* Both run in hard interrupts even on PREEMPT_RT, so that the freeze is on time. */
void tt_actions_init(struct tt_actions *actions, struct tt_rings *rings)
{
	actions->rings = rings;
	actions->work = IRQ_WORK_INIT_HARD(start_timer);
	hrtimer_setup(&actions->timer, freeze_if_due, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_HARD);
}

/* The first hit sets the time; later ones do not put it off. */
static void freeze_after(struct tt_actions *actions, u64 delay)
{
	s64 deadline;

	if (atomic64_read(&actions->deadline))
		return;
	deadline = clamp_t(u64, ktime_get_mono_fast_ns() + delay, 1, KTIME_MAX);
	if (!atomic64_cmpxchg(&actions->deadline, 0, deadline))
		irq_work_queue(&actions->work);
}

static bool spend(struct tt_actions *actions, const struct tt_def *def, int action)
{
	return def->actions & action & ~atomic_read(&actions->spent) &&
	       !(atomic_fetch_or(action, &actions->spent) & action);
}

void tt_actions_fire(struct tt_actions *actions, const struct tt_def *def)
{
	if (def->actions & TT_DO_FREEZE_AFTER)
		freeze_after(actions, def->freeze_after);
	if (def->actions & TT_DO_FREEZE)
		freeze(actions);

	/* A dump that finds another one pending has not fired, and is left for the next hit. */
	if (spend(actions, def, TT_DO_PRINTK) && tt_dump_log_later(tt_trace_of(actions->rings)))
		atomic_andnot(TT_DO_PRINTK, &actions->spent);
	if (spend(actions, def, TT_DO_DUMP) && tt_dump_file_later(tt_trace_of(actions->rings), def->path))
		atomic_andnot(TT_DO_DUMP, &actions->spent);
}

void tt_actions_cancel_freeze(struct tt_actions *actions)
{
	atomic64_set(&actions->deadline, 0);
}

void tt_actions_stop(struct tt_actions *actions)
{
	irq_work_sync(&actions->work);
	hrtimer_cancel(&actions->timer);
}
