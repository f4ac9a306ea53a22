// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: The freeze word
 *
 * One word decides whether events are recorded, and whether a read may empty
 * the rings. Every change to the word is a single atomic operation, so even an
 * NMI can make one.
 *
 * Two things freeze the trace. A *stop* is a call of tt_freeze(), and lasts
 * until the trace has been read to its end or tt_unfreeze() is called. A *hold*
 * belongs to a reader or a pending dump, and lasts until its owner is done.
 * Readers and dumps that overlap share one *read*; see read/share.c.
 *
 * The word is the rings' mask minus the *state*, so it is negative unless the
 * state is 0. The state has four parts:
 *
 * =======  ==================================================================
 * STOPPED  There is a stop.
 * holds    The number of holds.
 * KEEP     A stop or a dump came after the current read had started. Whoever
 *          asked for that stop or dump expects the events to stay, so this
 *          read must not empty the rings.
 * LIFTED   tt_unfreeze() ended a stop during a hold, so its "timetrace
 *          resumed" is still to be recorded.
 * =======  ==================================================================
 *
 * Events are recorded while the state is 0. A change that leaves neither a stop
 * nor a hold also clears KEEP and LIFTED, and is said to *resume* recording.
 *
 * ===================  =======================  ===========================
 * tt_freeze_...()      Called for               Change
 * ===================  =======================  ===========================
 * stop                 tt_freeze()              Unless STOPPED: set STOPPED
 *                                               and KEEP.
 * lift                 tt_unfreeze()            If STOPPED: clear STOPPED,
 *                                               set LIFTED. May resume.
 * hold                 a new reader             One more hold.
 * hold_and_keep        a new dump               One more hold; set KEEP.
 * start_read           the start of a read      Clear KEEP.
 * release_unless_last  any holder's end         If there are other holds:
 *                                               one hold fewer.
 * may_empty            the last holder's end,   Unless KEEP: clear STOPPED
 *                      if a reader has seen     and LIFTED; the caller then
 *                      the whole trace          empties the rings.
 * release              the last holder's end    One hold fewer. May resume.
 * ===================  =======================  ===========================
 *
 * Two events, the *marks*, show a freeze in the trace:
 *
 * - A stop records "timetrace frozen". During a hold this mark is dropped, like
 *   any other event.
 * - A change that resumes records "timetrace resumed" if LIFTED was set or
 *   events were dropped, unless the rings have just been emptied and no stream
 *   has the earlier events.
 *
 * The caller that made the change writes the mark, without checking the word
 * again. That is safe because preemption is off from before the change to the
 * end of the mark, so tt_quiesce() waits for this caller as for any other writer.
 *
 * test/model/freeze.pml is a SPIN model of this table.
 */
#include <linux/export.h>
#include <linux/irq_work.h>
#include <linux/kprobes.h>

#include "ring/freeze.h"

#define HOLDS	(~(TT_HOLD - 1))

/* Every event reads this word, so it is kept apart from data that is often written. */
atomic64_t tt_freeze_word __read_mostly;
EXPORT_SYMBOL_GPL(tt_freeze_word);

DECLARE_WAIT_QUEUE_HEAD(tt_stopped_queue);

static atomic_t pauses;
static u64 stopped_at;

static void wake_waiters(struct irq_work *work)
{
	wake_up_interruptible_all(&tt_stopped_queue);
}

/* A probe's handler or an NMI may not wake a task itself. */
static DEFINE_IRQ_WORK(wake_work, wake_waiters);

/* try_cmpxchg() on the state. Fully ordered if it succeeds. */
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
	while (!(old & TT_STOPPED)) {
		WRITE_ONCE(stopped_at, tt_arch_counter());
		if (try_change(&old, old | TT_STOPPED | TT_KEEP))
			break;
	}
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

/* When the stop that stands began, or all ones if there is none. */
u64 tt_freeze_stopped_at(void)
{
	if (!(tt_freeze_state() & TT_STOPPED))
		return U64_MAX;
	smp_rmb(); /* pairs with the change in tt_freeze_stop(), which comes after its time is stored */
	return READ_ONCE(stopped_at);
}

#define RESUMED "timetrace resumed"
static struct tt_callsite resumed_site = { .literal = true };

/* Were events dropped since the last call? */
static bool any_new_drops(void)
{
	static unsigned long seen;
	unsigned long dropped = tt_rings_dropped();

	return xchg(&seen, dropped) != dropped;
}

/*
 * Take @part, which is TT_STOPPED or one TT_HOLD, out of the state. If that
 * resumes recording, write the mark that the DOC block describes.
 */
static void let_go(u64 part, bool emptied)
{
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
		__tt_record_slow_at(&resumed_site, RESUMED, 0, 0, 0, 0, ticks);
out:
	preempt_enable_notrace();
}

/* Recording is off, and about to go on after earlier events. If frozen, the thaw will mark that. */
void tt_freeze_mark_hole(void)
{
	preempt_disable_notrace();
	if (tt_admit())
		__tt_record_slow(&resumed_site, RESUMED, 0, 0, 0, 0);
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

/*
 * Counts the freezes that can leave a hole between two events: each stop that
 * tt_unfreeze() has ended, and each hold that was taken while there was no stop.
 */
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

/* @emptied: no trace goes on from before this hold, so there is no hole to mark. */
void tt_freeze_release(bool emptied)
{
	let_go(TT_HOLD, emptied);
}

void tt_freeze_exit(void)
{
	irq_work_sync(&wake_work);
}
