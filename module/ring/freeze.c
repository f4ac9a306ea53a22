// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: The freeze word
 *
 * In each set of rings, one word decides whether events are recorded, and whether
 * a read may empty the rings. Every change to the word is a single atomic
 * operation, so even an NMI can make one.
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
 * A recording's rings are stopped by its own probes, and by whatever else it has
 * asked for. If that is a stop of the main rings, their mark serves for both.
 *
 * test/model/freeze.pml is a SPIN model of this table.
 */
#include <linux/irq_work.h>
#include <linux/kprobes.h>

#include "ring/freeze.h"

#define HOLDS	(~(TT_HOLD - 1))

DECLARE_WAIT_QUEUE_HEAD(tt_stopped_queue);

static void wake_waiters(struct irq_work *work)
{
	wake_up_interruptible_all(&tt_stopped_queue);
}

/* A probe's handler or an NMI may not wake a task itself. */
static DEFINE_IRQ_WORK(wake_work, wake_waiters);

/* try_cmpxchg() on the state. Fully ordered if it succeeds. */
static __always_inline bool try_change(struct tt_rings *rings, u64 *old, u64 new)
{
	s64 mask = (u32)atomic64_read(&rings->freeze_word), word = mask - *old;

	if (atomic64_try_cmpxchg(&rings->freeze_word, &word, mask - new))
		return true;
	*old = tt_state_in(word);
	return false;
}

/* Returns the state before. If that has TT_STOPPED, nothing has changed. */
static __always_inline u64 set_stopped(struct tt_rings *rings, unsigned int cause)
{
	u64 old = tt_freeze_state(rings);

	while (!(old & TT_STOPPED)) {
		/* Counted first, since what the stop itself makes others drop is no loss. */
		unsigned long dropped = tt_rings_dropped(rings);

		WRITE_ONCE(rings->stopped_at, tt_arch_counter());
		if (try_change(rings, &old, old | TT_STOPPED | TT_KEEP)) {
			WRITE_ONCE(rings->dropped_at_stop, dropped);
			WRITE_ONCE(rings->stopped_by, cause);
			break;
		}
	}
	return old;
}

/* The main rings may go on, but the recording's share in them ends here. */
static __always_inline void note_main(struct tt_rings *rings)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		rings->main_at_stop[cpu] = tt_counters_now(&per_cpu(tt_ring, cpu));
}

static __always_inline bool stops_at(const struct tt_rings *rings, unsigned int cause)
{
	return smp_load_acquire(&rings->stops_at) & cause; /* pairs with tt_trace_stop_at() */
}

/* Returns false if the trace was stopped already. */
bool tt_freeze_stop_for(struct tt_rings *rings, unsigned int cause)
{
	static struct tt_callsite site = { .literal = true };
	unsigned long along = 0;
	u64 old;

	preempt_disable_notrace();
	old = set_stopped(rings, cause);
	if (old & TT_STOPPED)
		goto out;

	/* The mark is to be the last event of those recordings too. */
	tt_for_each_recordings_rings(other)
		if (rings == tt_main_rings && stops_at(other, TT_AT_FREEZE) &&
		    !(set_stopped(other, TT_AT_FREEZE) & TT_STOPPED))
			along |= BIT(other - tt_all_rings);
	if (rings != tt_main_rings)
		note_main(rings);

	if (tt_rings_are_on(rings) && old)
		tt_count_drop(rings);
	else if (tt_rings_are_on(rings))
		tt_write_slowly(rings, &site, "timetrace frozen",
				&(struct tt_copy){ tt_arch_counter() });

	tt_for_each_recordings_rings(other)
		if (along & BIT(other - tt_all_rings))
			note_main(other);
	/* The change of the word is the barrier that this lockless test needs. */
	if (waitqueue_active(&tt_stopped_queue))
		irq_work_queue(&wake_work);
out:
	preempt_enable_notrace();
	return !(old & TT_STOPPED);
}
NOKPROBE_SYMBOL(tt_freeze_stop_for);

/* Stop the recordings that have asked for that at @cause. They record @mark first, if any. */
void tt_freeze_stop_recordings(unsigned int cause, const char *mark)
{
	preempt_disable_notrace();
	tt_for_each_recordings_rings(rings) {
		if (!stops_at(rings, cause) || tt_is_stopped(rings))
			continue;
		if (mark)
			tt_mark(rings, mark);
		tt_freeze_stop_for(rings, cause);
	}
	preempt_enable_notrace();
}
NOKPROBE_SYMBOL(tt_freeze_stop_recordings);

/* When the stop that stands began, or all ones if there is none. */
u64 tt_freeze_stopped_at(const struct tt_rings *rings)
{
	if (!tt_is_stopped(rings))
		return U64_MAX;
	smp_rmb(); /* pairs with the change in set_stopped(), which comes after its time is stored */
	return READ_ONCE(rings->stopped_at);
}

static void mark_resumption(struct tt_rings *rings, u64 ticks)
{
	static struct tt_callsite site = { .literal = true };

	tt_write_slowly(rings, &site, "timetrace resumed", &(struct tt_copy){ ticks });
}

/* Were events dropped since the last call? */
static bool any_new_drops(struct tt_rings *rings)
{
	unsigned long dropped = tt_rings_dropped(rings);

	return xchg(&rings->drops_marked, dropped) != dropped;
}

/*
 * Take @part, which is TT_STOPPED or one TT_HOLD, out of the state. If that
 * resumes recording, write the mark that the DOC block describes.
 */
static void let_go(struct tt_rings *rings, u64 part, bool emptied)
{
	u64 old = tt_freeze_state(rings), left, ticks;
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
	} while (!try_change(rings, &old, resumes ? 0 : left)); /* E */

	if (part == TT_STOPPED)
		atomic_inc(&rings->pauses);
	if (resumes && (any_new_drops(rings) || left & TT_LIFTED) && !emptied && tt_rings_are_on(rings))
		mark_resumption(rings, ticks);
out:
	preempt_enable_notrace();
}

/* The main rings are off, and about to go on after earlier events. If frozen, the thaw marks that. */
void tt_freeze_mark_hole(void)
{
	preempt_disable_notrace();
	if (tt_admit(tt_main_rings))
		mark_resumption(tt_main_rings, tt_arch_counter());
	preempt_enable_notrace();
}

void tt_freeze_lift(struct tt_rings *rings)
{
	let_go(rings, TT_STOPPED, false);
}
NOKPROBE_SYMBOL(tt_freeze_lift);

static void hold(struct tt_rings *rings, u64 flags)
{
	u64 old = tt_freeze_state(rings);

	while (!try_change(rings, &old, (old + TT_HOLD) | flags))
		;
	if (!(old & TT_STOPPED))
		atomic_inc(&rings->pauses);
}

void tt_freeze_hold(struct tt_rings *rings)
{
	hold(rings, 0);
}

void tt_freeze_hold_and_keep(struct tt_rings *rings)
{
	hold(rings, TT_KEEP);
}

/*
 * Counts the freezes that can leave a hole between two events: each stop that
 * tt_unfreeze() has ended, and each hold that was taken while there was no stop.
 */
unsigned int tt_freeze_pauses(const struct tt_rings *rings)
{
	return atomic_read(&rings->pauses);
}

void tt_freeze_start_read(struct tt_rings *rings)
{
	u64 old = tt_freeze_state(rings);

	while (!try_change(rings, &old, old & ~TT_KEEP))
		;
}

/* Returns false, with nothing changed, if the caller's hold is the last. */
bool tt_freeze_release_unless_last(struct tt_rings *rings)
{
	u64 old = tt_freeze_state(rings);

	do {
		if ((old & HOLDS) == TT_HOLD)
			return false;
	} while (!try_change(rings, &old, old - TT_HOLD));
	return true;
}

bool tt_freeze_may_empty(struct tt_rings *rings)
{
	u64 old = tt_freeze_state(rings);

	do {
		if (old & TT_KEEP)
			return false;
	} while (!try_change(rings, &old, old & HOLDS));
	return true;
}

/* @emptied: no trace goes on from before this hold, so there is no hole to mark. */
void tt_freeze_release(struct tt_rings *rings, bool emptied)
{
	let_go(rings, TT_HOLD, emptied);
}

void tt_freeze_exit(void)
{
	irq_work_sync(&wake_work);
}
