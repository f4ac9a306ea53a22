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

static __always_inline u64 tt_state_in(s64 freeze_word)
{
	return (u32)freeze_word - freeze_word;
}

/* 0 while the trace is being recorded. */
static __always_inline u64 tt_freeze_state(void)
{
	return tt_state_in(atomic64_read(&tt_freeze_word));
}

/* Woken soon after TT_STOPPED is set. */
extern wait_queue_head_t tt_stopped_queue;

/* These are safe in any context. */
bool tt_freeze_stop(void);
void tt_freeze_lift(void);
void tt_freeze_mark_hole(void);
void tt_freeze_hold(void);
void tt_freeze_hold_and_keep(void);
unsigned int tt_freeze_pauses(void);
u64 tt_freeze_stopped_at(void);

/* These are for read/share.c alone, which calls them under the trace's mutex. */
void tt_freeze_start_read(void);
bool tt_freeze_release_unless_last(void);
bool tt_freeze_may_empty(void);
void tt_freeze_release(bool emptied);

void tt_freeze_exit(void);

#endif /* _TT_RING_FREEZE_H */
