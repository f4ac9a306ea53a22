/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A snapshot is an index of the frozen rings: which events to show, in what
 * order, and how many of the others were lost in each way.
 */
#ifndef _TT_COMMON_SNAPSHOT_H
#define _TT_COMMON_SNAPSHOT_H

#include "common/read/bounds.h"
#include "common/read/cursor.h"
#include "common/schema.h"

/**
 * struct tt_ring_index - the events to show from one ring
 * @ring: the ring; NULL for a CPU that cannot exist
 * @cpu: its CPU
 * @stuck: the CPU could not be waited for
 * @borrowed: it is one of the main rings, in a recording's trace
 * @is_joined: another snapshot owns it; see parts.h
 * @copy: what @ring points to, if the real one is not frozen; the snapshot owns its slots
 * @first: position of the oldest slot that has not been overwritten
 * @offsets: each event's distance from @first; the array has an element for each slot
 * @nr_prompt: how many events were found in time order; they start @offsets
 * @nr_late: how many other events there are; they end @offsets, sorted by time
 */
struct tt_ring_index {
	const struct tt_ring *ring;
	unsigned int cpu;
	bool stuck;
	bool borrowed;
	bool is_joined;
	struct tt_ring copy;
	unsigned long first;
	u32 *offsets;
	unsigned int nr_prompt;
	unsigned int nr_late;
};

/**
 * struct tt_snapshot - the frozen rings, counted and indexed for the merge
 * @bounds: the stretch of the rings that it covers
 * @schema: which tells a sound id from a spoilt one
 * @name: in a crash, that of its recording; otherwise NULL
 * @is_named: the user has given that name
 * @borrows: its recording has the main rings' events too
 * @gap: for a header without notes, why events may be missing; or NULL or empty
 * @counts: what became of the events offered since the rings were emptied
 * @complete: no ring has lost an event from this time on; 0 if none has wrapped
 * @own_complete: the same without the borrowed rings, which are not to cut the others short
 * @trim: events before those times are left out
 * @is_guessed: so are the rings' counters, and no overwritten event is counted
 * @any_stuck: some ring's @stuck is set
 * @max_slots: unless 0, only so many of each ring's slots are looked at; older events
 *	count as overwritten
 * @relax: called now and then during long work
 * @nr_rings: entries in @rings
 * @rings: indexed by CPU; and then once more, for those that are borrowed
 *
 * A ring that has no copy must stay frozen while the snapshot is used.
 */
struct tt_snapshot {
	struct tt_bounds bounds;
	const struct tt_schema *schema;
	const char *name;
	bool is_named;
	bool borrows;
	const char *gap;
	struct tt_counts counts;
	u64 complete;
	u64 own_complete;
	bool trim;
	bool is_guessed;
	bool any_stuck;
	unsigned long max_slots;
	void (*relax)(void);
	unsigned int nr_rings;
	struct tt_ring_index rings[];
};

static inline u64 tt_index_ticks(const struct tt_ring_index *index, u32 offset)
{
	return READ_ONCE(tt_ring_slot(index->ring, index->first + offset)->word[0]);
}

#define tt_for_each_ring(index, snapshot) \
	for (index = (snapshot)->rings; index < (snapshot)->rings + (snapshot)->nr_rings; index++) \
		if (index->ring)

/* Once it has been given its rings, a snapshot needs no more memory, however often it is used. */
struct tt_snapshot *tt_snapshot_alloc(unsigned int nr_rings, const struct tt_schema *schema,
				      void (*relax)(void));
bool tt_snapshot_add_ring(struct tt_snapshot *snapshot, unsigned int n, const struct tt_ring *ring,
			  size_t slots);
void tt_snapshot_free(struct tt_snapshot *snapshot);

/* Index the events within @snapshot->bounds, which the caller has filled in. */
void tt_snapshot_index(struct tt_snapshot *snapshot, bool trim);

#endif /* _TT_COMMON_SNAPSHOT_H */
