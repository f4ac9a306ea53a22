/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A snapshot is an index of the frozen rings: which events to show, in what
 * order, and how many of the others were lost in each way.
 */
#ifndef _TT_READ_SNAPSHOT_H
#define _TT_READ_SNAPSHOT_H

#include "read/bounds.h"

/**
 * struct tt_ring_index - the events to show from one ring
 * @ring: the ring
 * @cpu: its CPU
 * @stuck: the CPU could not be waited for
 * @first: position of the oldest slot that has not been overwritten
 * @offsets: each event's distance from @first; the array has an element for each slot
 * @nr_prompt: how many events were found in time order; they start @offsets
 * @nr_late: how many other events there are; they end @offsets, sorted by time
 */
struct tt_ring_index {
	const struct tt_ring *ring;
	unsigned int cpu;
	bool stuck;
	unsigned long first;
	u32 *offsets;
	unsigned int nr_prompt;
	unsigned int nr_late;
};

/**
 * struct tt_snapshot - the frozen rings, counted and indexed for the merge
 * @bounds: the stretch of the rings that it covers
 * @counts: what became of the events offered since the rings were emptied
 * @complete: no ring has lost an event from this time on; 0 if none has wrapped
 * @trim: events before @complete are left out
 * @any_stuck: some ring's @stuck is set
 * @max_slots: unless 0, only so many of each ring's slots are looked at; older events
 *	count as overwritten
 * @relax: called now and then during long work
 * @rings: indexed by CPU, up to nr_cpu_ids
 *
 * A snapshot holds no copy of the events, so the rings must stay frozen while it is used.
 */
struct tt_snapshot {
	struct tt_bounds bounds;
	struct tt_counts counts;
	u64 complete;
	bool trim;
	bool any_stuck;
	unsigned long max_slots;
	void (*relax)(void);
	struct tt_ring_index rings[];
};

static inline u64 tt_index_ticks(const struct tt_ring_index *index, u32 offset)
{
	return READ_ONCE(tt_ring_slot(index->ring, index->first + offset)->word[0]);
}

struct tt_snapshot *tt_snapshot_alloc(unsigned int slots, void (*relax)(void));
void tt_snapshot_free(struct tt_snapshot *snapshot);
void tt_snapshot_take(struct tt_snapshot *snapshot, bool trim);

#endif /* _TT_READ_SNAPSHOT_H */
