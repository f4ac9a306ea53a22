// SPDX-License-Identifier: GPL-2.0
/*
 * Taking a snapshot: find each ring's whole events, count the lost ones, and
 * put the whole ones in time order. This changes nothing but the snapshot, and
 * neither allocates nor waits, so a panic can take one while a reader has another.
 */
#include <linux/slab.h>
#include <linux/sort.h>

#include "common/read/snapshot.h"

#define RELAX_EVERY	4096

static const struct tt_ring_bounds *bounds_of(const struct tt_snapshot *snapshot,
					      const struct tt_ring_index *index)
{
	return &snapshot->bounds.rings[index - snapshot->rings];
}

static bool has_wrapped(const struct tt_snapshot *snapshot, const struct tt_ring_index *index)
{
	return index->first != bounds_of(snapshot, index)->start.head;
}

static unsigned long end_of(const struct tt_snapshot *snapshot, const struct tt_ring_index *index)
{
	return bounds_of(snapshot, index)->end.head;
}

static struct tt_cursor start_of(const struct tt_snapshot *snapshot,
				 const struct tt_ring_index *index)
{
	struct tt_cursor cursor = tt_cursor_at(index->ring, index->first);

	/* The tail of an overwritten event is not a torn event. */
	while (has_wrapped(snapshot, index) && cursor.pos < end_of(snapshot, index) &&
	       tt_cursor_is_in_tail(cursor))
		cursor.pos += TT_SLOT;
	return cursor;
}

static void relax_sometimes(const struct tt_snapshot *snapshot, unsigned int *steps)
{
	if (!(++*steps % RELAX_EVERY))
		snapshot->relax();
}

/* The time from which a ring that has wrapped is complete. */
static u64 complete_from(const struct tt_snapshot *snapshot, const struct tt_ring_index *index)
{
	struct tt_cursor cursor = start_of(snapshot, index);
	unsigned int steps = 0;

	while (cursor.pos < end_of(snapshot, index)) {
		const struct tt_slot *slot = tt_cursor_slot(cursor);
		u32 id = tt_cursor_pass(&cursor);

		/* A backdated time says nothing of when the ring got this far. */
		if (id && !(id & TT_ID_BACKDATED))
			return READ_ONCE(slot->word[0]);
		cursor.pos += id ? 0 : TT_SLOT;
		relax_sometimes(snapshot, &steps);
	}
	return 0;
}

struct sorting {
	const struct tt_snapshot *snapshot;
	const struct tt_ring_index *index;
	unsigned int steps;
};

static int compare_offsets(const void *pa, const void *pb, const void *priv)
{
	struct sorting *sorting = (struct sorting *)priv;
	u32 a = *(const u32 *)pa, b = *(const u32 *)pb;
	u64 ticks_a = tt_index_ticks(sorting->index, a);
	u64 ticks_b = tt_index_ticks(sorting->index, b);

	relax_sometimes(sorting->snapshot, &sorting->steps);
	if (ticks_a != ticks_b)
		return ticks_a < ticks_b ? -1 : 1;
	return (a > b) - (a < b);
}

/*
 * Divide what a ring was offered into shown, trimmed, torn and overwritten.
 * The walk @found so many whole events, and so many @gaps between them.
 */
static void count_ring(struct tt_snapshot *snapshot, const struct tt_ring_index *index,
		       long found, long gaps)
{
	const struct tt_ring_bounds *bounds = bounds_of(snapshot, index);
	struct tt_counts *counts = &snapshot->counts;
	long shown = index->nr_prompt + index->nr_late;
	long lost = max(tt_events_between(&bounds->start, &bounds->end) - found, gaps);
	long torn = has_wrapped(snapshot, index) ? gaps : lost;

	counts->shown += shown;
	counts->trimmed += found - shown + tt_events_between(&bounds->emptied, &bounds->start);
	counts->torn += torn;
	counts->overwritten += lost - torn;
	counts->dropped += bounds->end.dropped - bounds->emptied.dropped;
}

/*
 * Nearly all events are in time order already. The rest were backdated, or
 * were interrupted between reading the time and claiming a slot, and only
 * those need sorting.
 */
static void index_ring(struct tt_snapshot *snapshot, struct tt_ring_index *index)
{
	struct tt_cursor cursor = start_of(snapshot, index);
	const unsigned long end = end_of(snapshot, index);
	u32 *const top = index->offsets + tt_ring_slots(index->ring);
	u32 *prompt = index->offsets, *late = top;
	u64 complete = index->borrowed ? snapshot->complete : snapshot->own_complete;
	u64 trim = snapshot->trim ? complete : 0, newest = 0;
	struct sorting sorting = { snapshot, index };
	unsigned int steps = 0;
	long found = 0, gaps = 0;
	bool in_gap = false;
	u32 sound = 0;

	while (cursor.pos < end) {
		const struct tt_slot *slot = tt_cursor_slot(cursor);
		u32 offset = cursor.pos - index->first, id = tt_cursor_pass(&cursor);
		u64 ticks = READ_ONCE(slot->word[0]);

		relax_sometimes(snapshot, &steps);
		if (id != sound) {
			if (tt_id_is_rehearsed(id))
				continue;
			id = sound = tt_id_is_sound(snapshot->schema, id) ? id : 0;
		}
		if (unlikely(!id)) {
			cursor.pos = index->first + offset + TT_SLOT;
			gaps += !in_gap;
			in_gap = true;
			continue;
		}
		in_gap = false;
		found++;

		if (id & TT_ID_BACKDATED) {
			*--late = offset;
		} else if (ticks < trim) {
			/* The backdated events so far were recorded earlier still: trim them too. */
			if (prompt == index->offsets)
				late = top;
		} else if (ticks < newest) {
			*--late = offset;
		} else {
			*prompt++ = offset;
			newest = ticks;
		}
	}

	index->nr_prompt = prompt - index->offsets;
	index->nr_late = top - late;
	sort_r(late, index->nr_late, sizeof(*late), compare_offsets, NULL, &sorting);
	count_ring(snapshot, index, found, gaps);
}

static void index_rings(struct tt_snapshot *snapshot)
{
	struct tt_ring_index *index;

	snapshot->counts = (struct tt_counts) { .missed = snapshot->bounds.missed };
	tt_for_each_ring(index, snapshot) {
		index_ring(snapshot, index);
		snapshot->relax();
	}
}

void tt_snapshot_index(struct tt_snapshot *snapshot, bool trim)
{
	struct tt_ring_index *index;

	snapshot->trim = trim;
	snapshot->complete = 0;
	snapshot->own_complete = 0;

	tt_for_each_ring(index, snapshot) {
		unsigned long end = end_of(snapshot, index), oldest = tt_ring_oldest(index->ring, end);
		u64 complete;

		index->first = max(bounds_of(snapshot, index)->start.head, oldest);
		if (snapshot->max_slots && end - index->first > snapshot->max_slots * TT_SLOT)
			index->first = end - snapshot->max_slots * TT_SLOT;
		complete = has_wrapped(snapshot, index) ? complete_from(snapshot, index) : 0;
		snapshot->complete = max(snapshot->complete, complete);
		if (!index->borrowed)
			snapshot->own_complete = max(snapshot->own_complete, complete);
	}
	index_rings(snapshot);

	/* The rings have wrapped over nothing but rehearsed events. */
	if (snapshot->complete && !snapshot->is_guessed && !snapshot->counts.overwritten &&
	    !snapshot->counts.torn) {
		snapshot->complete = 0;
		snapshot->own_complete = 0;
		index_rings(snapshot);
	}
}

struct tt_snapshot *tt_snapshot_alloc(unsigned int nr_rings, const struct tt_schema *schema,
				      void (*relax)(void))
{
	size_t size = sizeof(struct tt_snapshot) + nr_rings * sizeof(struct tt_ring_index);
	struct tt_snapshot *snapshot = kvzalloc(size + nr_rings * sizeof(struct tt_ring_bounds),
						GFP_KERNEL);

	if (snapshot) {
		snapshot->bounds.rings = (void *)snapshot + size;
		snapshot->schema = schema;
		snapshot->relax = relax;
		snapshot->nr_rings = nr_rings;
	}
	return snapshot;
}

/*
 * Make @ring the snapshot's ring @n, and take it for that CPU's. @slots is how many it
 * will have when it is indexed. Returns false for want of memory.
 */
bool tt_snapshot_add_ring(struct tt_snapshot *snapshot, unsigned int n, const struct tt_ring *ring,
			  size_t slots)
{
	struct tt_ring_index *index = &snapshot->rings[n];

	index->ring = ring;
	index->cpu = n;
	index->offsets = kvmalloc_array(slots, sizeof(u32), GFP_KERNEL | __GFP_NOWARN);
	return index->offsets;
}

void tt_snapshot_free(struct tt_snapshot *snapshot)
{
	for (unsigned int n = 0; snapshot && n < snapshot->nr_rings; n++) {
		if (snapshot->rings[n].is_joined)
			continue;
		kvfree(snapshot->rings[n].offsets);
		kvfree(snapshot->rings[n].copy.slots);
	}
	kvfree(snapshot);
}
