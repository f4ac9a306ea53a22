/* SPDX-License-Identifier: GPL-2.0 */
/* A follower is a cursor in a ring that is not frozen. See follower.c. */
#ifndef _TT_READ_FOLLOWER_H
#define _TT_READ_FOLLOWER_H

#include <linux/workqueue.h>

#include "read/bounds.h"
#include "read/cursor.h"

/**
 * struct tt_follower - how far one ring has been read
 * @cursor: its place, which is always the start of an event
 * @cpu: the ring's CPU
 * @passed: how many events come before @cursor, since the load
 * @asked: @work has been queued, and its answer not yet used
 * @answered: @work has run
 * @settled: the ring's counters at a moment when no writer was under way
 * @work: notes @settled, on the ring's own CPU
 * @wake: called once @work has run
 */
struct tt_follower {
	struct tt_cursor cursor;
	unsigned int cpu;
	u64 passed;
	bool asked;
	bool answered;
	struct tt_counters settled;
	struct work_struct work;
	void (*wake)(void);
};

/* Has a writer claimed the slot at @pos again? If not, what was copied from @pos on is right. */
static __always_inline bool tt_follower_is_lapped(const struct tt_follower *f, unsigned long pos)
{
	return pos < tt_ring_oldest(f->cursor.ring, head_after_copy(f->cursor.ring));
}

/* The ring's counters as they were at the cursor, but for @dropped. */
static inline void tt_follower_counters(const struct tt_follower *f, struct tt_counters *counters)
{
	counters->head = f->cursor.pos;
	counters->extra = f->cursor.pos / TT_SLOT - f->passed;
}

void tt_follower_start(struct tt_follower *f, unsigned int cpu, const struct tt_counters *at,
		       void (*wake)(void));
void tt_follower_stop(struct tt_follower *f);
u64 tt_follower_catch_up(struct tt_follower *f);

#endif /* _TT_READ_FOLLOWER_H */
