/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The trace's bounds: where it starts and ends in each ring. The trace starts
 * where the rings were last emptied, and ends where they were frozen.
 * tt recover finds each ring's bounds in memory dumps, so their layout never changes.
 */
#ifndef _TT_COMMON_BOUNDS_H
#define _TT_COMMON_BOUNDS_H

#include "common/event.h"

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
 * @rings: indexed by CPU, up to the highest that can exist; in a recording's trace,
 *	the main rings follow in the same way
 */
struct tt_bounds {
	struct tt_clocks since;
	struct tt_clocks until;
	u64 missed;
	u64 missed_ever;
	u64 emptyings;
	struct tt_ring_bounds *rings;
};

static inline long tt_events_between(const struct tt_counters *from, const struct tt_counters *to)
{
	return (to->head - from->head) / sizeof(struct tt_slot) - (to->extra - from->extra);
}

#endif /* _TT_COMMON_BOUNDS_H */
