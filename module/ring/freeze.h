/* SPDX-License-Identifier: GPL-2.0 */
/* Freezing the trace. freeze.c has the states, and what each call does to them. */
#ifndef _TT_RING_FREEZE_H
#define _TT_RING_FREEZE_H

#include <linux/wait.h>

#include "ring/ring.h"

#define TT_STOPPED	BIT_ULL(32)
#define TT_KEEP		BIT_ULL(33)
#define TT_LIFTED	BIT_ULL(34)
#define TT_HOLD		BIT_ULL(35)	/* the unit of the count of holds */

/* What can stop a recording's rings from outside. The kinds of the kernel's reports follow. */
#define TT_AT_FREEZE	BIT(0)		/* a stop of the main rings */
#define TT_AT_CRASH	BIT(1)
#define TT_AT_PROGRAM	BIT(2)		/* a tt_freeze() in a program that it watches */
#define TT_AT_REPORTS	3

static __always_inline u64 tt_state_in(s64 freeze_word)
{
	return (u32)freeze_word - freeze_word;
}

/* 0 while the trace is being recorded. */
static __always_inline u64 tt_freeze_state(const struct tt_rings *rings)
{
	return tt_state_in(atomic64_read(&rings->freeze_word));
}

static inline bool tt_is_stopped(const struct tt_rings *rings)
{
	return tt_freeze_state(rings) & TT_STOPPED;
}

/* Woken soon after TT_STOPPED is set in any word. */
extern wait_queue_head_t tt_stopped_queue;

/* These are safe in any context. */
bool tt_freeze_stop_for(struct tt_rings *rings, unsigned int cause);
#define tt_freeze_stop(rings) tt_freeze_stop_for(rings, 0)
void tt_freeze_stop_recordings(unsigned int cause, const char *mark);
void tt_freeze_lift(struct tt_rings *rings);
void tt_freeze_mark_hole(void);
void tt_freeze_hold(struct tt_rings *rings);
void tt_freeze_hold_and_keep(struct tt_rings *rings);
unsigned int tt_freeze_pauses(const struct tt_rings *rings);
u64 tt_freeze_stopped_at(const struct tt_rings *rings);

/* These are for read/share.c alone, which calls them under the trace's mutex. */
void tt_freeze_start_read(struct tt_rings *rings);
bool tt_freeze_release_unless_last(struct tt_rings *rings);
bool tt_freeze_may_empty(struct tt_rings *rings);
void tt_freeze_release(struct tt_rings *rings, bool emptied);

void tt_freeze_exit(void);

#endif /* _TT_RING_FREEZE_H */
