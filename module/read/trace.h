/* SPDX-License-Identifier: GPL-2.0 */
/* All that the module knows about the trace in the rings, besides its events. */
#ifndef _TT_READ_TRACE_H
#define _TT_READ_TRACE_H

#include <linux/mutex.h>

#include "common/read/snapshot.h"
#include "read/notes.h"
#include "ring/clock.h"
#include "ring/ring.h"

/**
 * struct tt_trace_hooks - how the probes, which are a layer above, take part
 * @missed: returns the hits lost since the load. Never decreases; safe in a panic.
 * @emptied: called when the rings have been emptied and are still frozen. May sleep.
 */
struct tt_trace_hooks {
	u64 (*missed)(void);
	void (*emptied)(void);
};

/**
 * struct tt_ring_start - where the trace starts in one ring
 * @emptied: its counters at the last emptying
 * @shown: the start of what can be shown; only a reset of the counter moves it on from there
 * @at_reset: its counters at the latest reset
 */
struct tt_ring_start {
	struct tt_counters emptied;
	struct tt_counters shown;
	struct tt_counters at_reset;
};

/**
 * struct tt_trace - the trace
 * @mutex: guards the rest, the rings' size, and every release of a hold. A panic
 *	and a suspend, in which nothing else runs, do without it.
 * @shared: the snapshot of the read that is under way, or NULL
 * @read_to_end: a user has seen all of that
 * @followed: a stream is open
 * @starts: indexed by CPU
 * @since: the clocks at the start
 * @emptyings: how often the rings have been emptied
 * @emptied_events: how many recorded events that has removed
 * @emptied_missed: the hits that had been missed at the last emptying
 * @was_reset: a suspend has reset the counter since; see bounds.c
 * @at_suspend: the clocks at the latest suspend
 * @before_reset: the clocks at the suspend that reset the counter
 * @after_reset: the clocks at its end
 * @notes: see notes.c
 * @hooks: set once, before anything can read
 * @mirror: a copy of the start for memory dumps, or NULL
 */
struct tt_trace {
	struct mutex mutex;
	struct tt_snapshot *shared;
	bool read_to_end;
	bool followed;

	struct tt_ring_start *starts;
	struct tt_clocks since;
	u64 emptyings;
	u64 emptied_events;
	u64 emptied_missed;
	bool was_reset;
	struct tt_clocks at_suspend;
	struct tt_clocks before_reset;
	struct tt_clocks after_reset;

	struct tt_notes notes;
	const struct tt_trace_hooks *hooks;
	struct tt_bounds *mirror;
};

extern struct tt_trace tt_trace;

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

/* Whenever the trace's start moves, put it into @mirror, and clear that one's end. */
void tt_bounds_set_mirror(struct tt_bounds *mirror);

struct tt_counters tt_counters_now(unsigned int cpu);
void tt_read_totals(struct tt_totals *totals);

/* These two take no lock, so that a panic can call them. A snapshot needs frozen rings. */
void tt_bounds_take(struct tt_bounds *bounds);
void tt_snapshot_take(struct tt_snapshot *snapshot, bool trim);

/* A snapshot for rings of @slots, or NULL. */
struct tt_snapshot *tt_snapshot_create(unsigned int slots, void (*relax)(void));

/* These are for share.c, and need the mutex. */
void tt_bounds_pass_reset(bool expected);
void tt_bounds_empty(const struct tt_bounds *bounds);
void tt_bounds_advance(const struct tt_bounds *bounds);

int tt_trace_init(void);
void tt_trace_exit(void);

#endif /* _TT_READ_TRACE_H */
