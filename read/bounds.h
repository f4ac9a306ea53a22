/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The trace's bounds: where it starts and ends in each ring. The trace starts
 * where the rings were last emptied, and ends where they were frozen.
 */
#ifndef _TT_READ_BOUNDS_H
#define _TT_READ_BOUNDS_H

#include "ring/clock.h"
#include "ring/ring.h"

/* A ring's counters at one moment; see &struct tt_ring. */
struct tt_counters {
	unsigned long head;
	unsigned long extra;
	unsigned long dropped;
};

/**
 * struct tt_ring_bounds - one ring's part of the trace
 * @emptied: the ring's counters when the rings were last emptied
 * @start: equal to @emptied, unless a suspend has since restarted the clock's
 *	counter. The events between the two cannot be shown, and count as trimmed.
 * @end: the ring's counters at the trace's end
 */
struct tt_ring_bounds {
	struct tt_counters emptied;
	struct tt_counters start;
	struct tt_counters end;
};

/**
 * struct tt_bounds - the trace as it stands at one moment
 * @since: the clocks at the trace's start
 * @until: the clocks at the trace's end
 * @missed: the hits that probes have missed since the rings were last emptied
 * @missed_ever: the hits that probes have missed since the module was loaded
 * @emptyings: how often the rings had been emptied by then
 * @rings: indexed by CPU, up to nr_cpu_ids
 */
struct tt_bounds {
	struct tt_clocks since;
	struct tt_clocks until;
	u64 missed;
	u64 missed_ever;
	u64 emptyings;
	struct tt_ring_bounds *rings;
};

/**
 * struct tt_totals - what can be counted without a freeze
 * @offered: events since the rings were last emptied
 * @dropped: those of them that came while the trace was frozen
 * @missed: hits of probes that were missed in the same time
 * @emptyings: how often the rings have been emptied since the load
 * @emptied_events: how many recorded events those emptyings have removed
 */
struct tt_totals {
	u64 offered;
	u64 dropped;
	u64 missed;
	u64 emptyings;
	u64 emptied_events;
};

/**
 * struct tt_producer - a layer above that records events and can lose some
 * @missed: returns the events lost since the load. Never decreases; safe in a panic.
 * @emptied: called when the rings have been emptied and are still frozen. May sleep.
 */
struct tt_producer {
	u64 (*missed)(void);
	void (*emptied)(void);
};

/* To be called at most once, before anything can read. */
void tt_bounds_set_producer(const struct tt_producer *producer);

/* Whenever the trace's start moves, put it into @mirror, and clear that one's end. */
void tt_bounds_set_mirror(struct tt_bounds *mirror);

struct tt_counters tt_counters_now(unsigned int cpu);

static inline long tt_events_between(const struct tt_counters *from, const struct tt_counters *to)
{
	return (to->head - from->head) / sizeof(struct tt_slot) - (to->extra - from->extra);
}

/* Takes no lock, so that a panic can call it. */
void tt_bounds_take(struct tt_bounds *bounds);

/* These are for read/share.c, which calls them under its mutex. */
void tt_bounds_empty(const struct tt_bounds *bounds);
void tt_bounds_advance(const struct tt_bounds *bounds);
void tt_bounds_totals(struct tt_totals *totals);

int tt_bounds_init(void);
void tt_bounds_exit(void);

#endif /* _TT_READ_BOUNDS_H */
