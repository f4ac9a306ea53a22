// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: The freeze word
 *
 * One word decides whether events are recorded, and whether a read may empty
 * the rings. Every change to it is a single atomic operation, so an NMI can take
 * part. The word holds the rings' mask minus the *state*, which has four parts:
 *
 * =======  ==================================================================
 * STOPPED  tt_freeze() was called, and nobody has read the trace to its end or
 *          called tt_unfreeze() since.
 * holds    How many readers and pending dumps there are. Each *holds* the
 *          trace frozen until it is done.
 * KEEP     A tt_freeze() or a dump came after the current read had started.
 *          Whoever asked for it has not had the trace, so the read must not
 *          empty the rings.
 * LIFTED   tt_unfreeze() was called during a hold. Its "timetrace resumed"
 *          is still to be recorded.
 * =======  ==================================================================
 *
 * The trace is recorded while the state is 0. KEEP and LIFTED never stand
 * alone: the step that leaves neither STOPPED nor a hold clears them too, and
 * that step is said to *resume*.
 *
 * ===================  =======================  ===========================
 * tt_freeze_...()      Called for               Change
 * ===================  =======================  ===========================
 * stop                 tt_freeze()              Unless STOPPED: set STOPPED
 *                                               and KEEP.
 * lift                 tt_unfreeze()            If STOPPED: clear it, and
 *                                               set LIFTED. May resume.
 * hold                 a new reader             One more hold.
 * hold_and_keep        a new dump               One more hold; set KEEP.
 * start_read           the first reader         Clear KEEP.
 * release_unless_last  any reader's end         If there are other holds:
 *                                               one fewer.
 * may_empty            the last reader's end,   Unless KEEP: clear STOPPED
 *                      if all has been read     and LIFTED.
 * release              the last reader's end    One hold fewer. May resume.
 * ===================  =======================  ===========================
 *
 * The caller that stops a running trace records "timetrace frozen" just after
 * its change, and the caller that resumes records "timetrace resumed". Neither
 * checks the word again. That is safe because preemption is off from before the
 * change to the end of the event, so tt_drain() waits as for any other writer.
 *
 * test/model/freeze.pml is a SPIN model of this table.
 */
#include <linux/export.h>
#include <linux/irq_work.h>
#include <linux/kprobes.h>

#include "ring/freeze.h"

#define HOLDS	(~(TT_HOLD - 1))

/* Every event reads it, so it shares its cache line with nothing that is written. */
atomic64_t tt_freeze_word __read_mostly;
EXPORT_SYMBOL_GPL(tt_freeze_word);

DECLARE_WAIT_QUEUE_HEAD(tt_stopped_queue);

static atomic_t pauses;

static void wake_waiters(struct irq_work *work)
{
	wake_up_interruptible_all(&tt_stopped_queue);
}

/* A probe's handler or an NMI may not wake a task itself. */
static DEFINE_IRQ_WORK(wake_work, wake_waiters);

/* As try_cmpxchg(), and as fully ordered. */
static __always_inline bool try_change(u64 *old, u64 new)
{
	s64 mask = (u32)atomic64_read(&tt_freeze_word), word = mask - *old;

	if (atomic64_try_cmpxchg(&tt_freeze_word, &word, mask - new))
		return true;
	*old = tt_state_in(word);
	return false;
}

/* Returns false if the trace was stopped already. */
bool tt_freeze_stop(void)
{
	static struct tt_callsite site = { .literal = true };
	u64 old = tt_freeze_state();

	preempt_disable_notrace();
	while (!(old & TT_STOPPED) && !try_change(&old, old | TT_STOPPED | TT_KEEP))
		;
	if (!(old & TT_STOPPED)) {
		if (tt_is_on() && old)
			tt_count_drop();
		else if (tt_is_on())
			__tt_record_slow(&site, "timetrace frozen", 0, 0, 0, 0);
		/* The change above is the barrier that this lockless test needs. */
		if (waitqueue_active(&tt_stopped_queue))
			irq_work_queue(&wake_work);
	}
	preempt_enable_notrace();
	return !(old & TT_STOPPED);
}
NOKPROBE_SYMBOL(tt_freeze_stop);

/* Were events dropped since the last call? */
static bool any_new_drops(void)
{
	static unsigned long seen;
	unsigned long dropped = tt_rings_dropped();

	return xchg(&seen, dropped) != dropped;
}

/*
 * Give up @part, which is TT_STOPPED or one TT_HOLD. A trace that resumes gets a
 * mark where it has a hole, and where tt_unfreeze() asked for one.
 */
static void let_go(u64 part, bool emptied)
{
	static struct tt_callsite site = { .literal = true };
	u64 old = tt_freeze_state(), left, ticks;
	bool resumes;

	preempt_disable_notrace();
	do {
		left = old - part;
		if (part == TT_STOPPED) {
			if (!(old & TT_STOPPED))
				goto out;
			left |= TT_LIFTED;
		}
		resumes = !(left & (HOLDS | TT_STOPPED));
		ticks = tt_arch_counter(); /* so that the mark is older than what follows it */
	} while (!try_change(&old, resumes ? 0 : left)); /* E */

	if (part == TT_STOPPED)
		atomic_inc(&pauses);
	if (resumes && (any_new_drops() || left & TT_LIFTED) && !emptied && tt_is_on())
		__tt_record_slow_at(&site, "timetrace resumed", 0, 0, 0, 0, ticks);
out:
	preempt_enable_notrace();
}

void tt_freeze_lift(void)
{
	let_go(TT_STOPPED, false);
}
NOKPROBE_SYMBOL(tt_freeze_lift);

static void hold(u64 flags)
{
	u64 old = tt_freeze_state();

	while (!try_change(&old, (old + TT_HOLD) | flags))
		;
	if (!(old & TT_STOPPED))
		atomic_inc(&pauses);
}

void tt_freeze_hold(void)
{
	hold(0);
}

void tt_freeze_hold_and_keep(void)
{
	hold(TT_KEEP);
}

/* How often the trace has been frozen in a way that can leave a hole between two events. */
unsigned int tt_freeze_pauses(void)
{
	return atomic_read(&pauses);
}

void tt_freeze_start_read(void)
{
	u64 old = tt_freeze_state();

	while (!try_change(&old, old & ~TT_KEEP))
		;
}

/* Returns false, with nothing changed, if the caller's hold is the last. */
bool tt_freeze_release_unless_last(void)
{
	u64 old = tt_freeze_state();

	do {
		if ((old & HOLDS) == TT_HOLD)
			return false;
	} while (!try_change(&old, old - TT_HOLD));
	return true;
}

bool tt_freeze_may_empty(void)
{
	u64 old = tt_freeze_state();

	do {
		if (old & TT_KEEP)
			return false;
	} while (!try_change(&old, old & HOLDS));
	return true;
}

/* @emptied: the rings have just been emptied, so there is no hole to mark. */
void tt_freeze_release(bool emptied)
{
	let_go(TT_HOLD, emptied);
}

void tt_freeze_exit(void)
{
	irq_work_sync(&wake_work);
}
