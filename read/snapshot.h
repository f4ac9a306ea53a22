/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_VIEW_H
#define _TT_VIEW_H

#include "ring/clock.h"
#include "ring/event.h"

/* The header's counts. The first five add up to the events offered. */
struct tt_counts {
	u64 shown;
	u64 overwritten;
	u64 trimmed;
	u64 dropped;
	u64 torn;
	u64 missed;
};

/* A ring's counters at one moment; see &struct tt_ring. */
struct tt_cut {
	unsigned long head;
	unsigned long extra;
	unsigned long dropped;
};

/**
 * struct tt_ring_view - the events to show from one ring
 * @ring: the ring
 * @cpu: its CPU
 * @start: where the ring was last emptied
 * @end: where the view ends
 * @first: position of the oldest slot that has not been overwritten
 * @index: room for an entry a slot; an entry is a distance in bytes from @first
 * @nr_prompt: entries at the start of @index: events found in time order
 * @nr_late: entries at the end of @index: the others, sorted
 */
struct tt_ring_view {
	const struct tt_ring *ring;
	unsigned int cpu;
	struct tt_cut start;
	struct tt_cut end;
	unsigned long first;
	u32 *index;
	unsigned int nr_prompt;
	unsigned int nr_late;
};

/**
 * struct tt_view - the frozen rings, counted and ready to merge
 * @counts: what became of the events offered since the rings were emptied
 * @complete: no ring has lost an event from this time on; 0 if none has wrapped
 * @trim: events before @complete are left out
 * @relax: called now and then during long work
 * @missed: tt_probes_missed() when the view was taken
 * @since: the clocks when the rings were last emptied
 * @now: the clocks when the view was taken
 * @rings: indexed by CPU, up to nr_cpu_ids
 */
struct tt_view {
	struct tt_counts counts;
	u64 complete;
	bool trim;
	void (*relax)(void);
	u64 missed;
	struct tt_clocks since;
	struct tt_clocks now;
	struct tt_ring_view rings[];
};

static inline unsigned long tt_ring_slots(const struct tt_ring *ring)
{
	return (ring->mask + 1) / sizeof(struct tt_slot);
}

/* The time of the event that an entry of the index names. */
static inline u64 tt_view_ticks(const struct tt_ring_view *rv, u32 entry)
{
	return READ_ONCE(tt_ring_slot(rv->ring, rv->first + entry)->word[0]);
}

struct tt_view *tt_view_alloc(void (*relax)(void));
void tt_view_free(struct tt_view *view);
void tt_view_take(struct tt_view *view, bool trim);
bool tt_view_fetch(const struct tt_ring_view *rv, u32 entry, struct tt_event *event);
void tt_view_empty(const struct tt_view *view);
void tt_view_totals(u64 *offered, u64 *dropped, u64 *missed);

#endif /* _TT_VIEW_H */
