/* SPDX-License-Identifier: GPL-2.0 */
/* A follower is a cursor in a ring that is not frozen. See follower.c. */
#ifndef _TT_READ_FOLLOWER_H
#define _TT_READ_FOLLOWER_H

#include <linux/workqueue.h>

#include "ring/ring.h"

/**
 * struct tt_follower - how far one ring has been read
 * @ring: the ring
 * @pos: its place, which is always the start of an event
 * @end: where it is to stop for now
 * @cpu: the ring's CPU
 * @passed: how many events come before @pos, since the ring was made
 * @asked: @work has been queued, and its answer not yet used
 * @answered: @work has run
 * @settled: the ring's counters at a moment when no writer was under way
 * @work: notes @settled, on the ring's own CPU
 * @wake: called once @work has run, or NULL
 * @data: for @wake
 */
struct tt_follower {
	const struct tt_ring *ring;
	unsigned long pos;
	unsigned long end;
	unsigned int cpu;
	u64 passed;
	bool asked;
	bool answered;
	struct tt_counters settled;
	struct work_struct work;
	void (*wake)(void *data);
	void *data;
};

/* Has a writer claimed the slot at @pos again? If not, what was copied from @pos on is right. */
static __always_inline bool tt_follower_is_lapped(const struct tt_follower *f, unsigned long pos)
{
	return pos < tt_ring_oldest(f->ring, head_after_copy(f->ring));
}

/* The ring's counters as they were at @f->pos, but for @dropped. */
static inline void tt_follower_counters(const struct tt_follower *f, struct tt_counters *counters)
{
	counters->head = f->pos;
	counters->extra = f->pos / TT_SLOT - f->passed;
}

void tt_follower_start(struct tt_follower *f, const struct tt_ring *ring, unsigned int cpu,
		       const struct tt_counters *at, void (*wake)(void *data), void *data);
void tt_follower_stop(struct tt_follower *f);
u64 tt_follower_catch_up(struct tt_follower *f);
bool tt_follower_confirm(struct tt_follower *f, struct tt_counters *at);

#endif /* _TT_READ_FOLLOWER_H */
