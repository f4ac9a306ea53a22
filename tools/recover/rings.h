/* SPDX-License-Identifier: GPL-2.0 */
/* Taking the whole events out of a dump's rings, and counting the others, as a snapshot does. */
#ifndef TT_RECOVER_RINGS_H
#define TT_RECOVER_RINGS_H

#include "print/queue.h"
#include "recover/atlas.h"

/**
 * struct harvest - what the rings have given; it starts as zeros, but for the queue's own fields
 * @queue: the events
 * @counts: what became of the events that were offered
 * @complete: no ring has lost an event from this time on; 0 if none has wrapped
 * @newest: the time of the latest event
 * @missing_slots: slots in use that are not in the dump
 * @miscounted_rings: rings whose counters are not in the dump, or make no sense
 */
struct harvest {
	struct queue queue;
	struct tt_counts counts;
	u64 complete;
	u64 newest;
	u64 missing_slots;
	unsigned int miscounted_rings;
};

void harvest_ring(struct harvest *harvest, const struct atlas *atlas, unsigned int cpu);

#endif
