/* SPDX-License-Identifier: GPL-2.0 */
/* What timetrace.c offers the rest of the module: recording and freezing. */
#ifndef _TT_RECORDER_H
#define _TT_RECORDER_H

#include "lib/version.h"
#include "ring/event.h"

/* The parts of the freeze count. */
#define TT_STOPPED	BIT_ULL(32)	/* tt_freeze() stands */
#define TT_KEEP		BIT_ULL(33)	/* the read under way must not empty */
#define TT_UNFROZEN	BIT_ULL(34)	/* tt_unfreeze() has yet to be marked */
#define TT_HOLD		BIT_ULL(35)	/* one reader or dump; counts upwards */

extern unsigned int tt_events_per_cpu;

static __always_inline bool tt_is_on(void)
{
	return static_branch_likely(&tt_enabled);
}

static __always_inline u64 tt_count_in(s64 gate)
{
	return (u32)gate - gate;
}

static __always_inline u64 tt_freeze_count(void)
{
	return tt_count_in(atomic64_read(&tt_gate));
}

static __always_inline bool tt_is_frozen(void)
{
	return atomic64_read(&tt_gate) < 0;
}

static __always_inline void tt_count_drop(void)
{
	tt_ring_add(tt_this_ring(&tt_ring), dropped, 1);
}

/*
 * Step 1 for an event of the module's own. Preemption must be off from here
 * to the end of the tt_put() or tt_write() that a true answer allows.
 */
static __always_inline bool tt_admit(void)
{
	if (!tt_is_on())
		return false;
	if (likely(!tt_is_frozen()))
		return true;
	tt_count_drop();
	return false;
}

/* Record an event that fills one slot. */
static __always_inline void tt_put(enum tt_type type, u64 ticks, u64 a, u64 b)
{
	const struct tt_layout two_words = { .nargs = 2, .wide = true };
	struct tt_ring *ring = tt_this_ring(&tt_ring);

	tt_put_args(ring, tt_ring_read(ring, mask), TT_ID(type, TT_SLOT_WORDS), two_words,
		    ticks, a, b, 0, 0);
}

void tt_write(u32 id, const u64 *words, unsigned int nwords,
	      const char *text, unsigned int len);
int tt_mark(const char *text);

void tt_hold(void);
void tt_hold_and_keep(void);
void tt_drain(void);
void tt_read_started(void);
bool tt_release_unless_last(void);
bool tt_may_empty(void);
void tt_release(bool emptied);

#endif /* _TT_RECORDER_H */
