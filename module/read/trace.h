/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that the module knows about a trace, besides its events.
 *
 * The main trace is what the main rings hold. A recording's trace is what its own
 * rings hold, and also the stretch of the main rings that lies in its time, which it
 * *borrows*. Each ring of a trace is a *lane*: first its own by CPU, then the borrowed.
 */
#ifndef _TT_READ_TRACE_H
#define _TT_READ_TRACE_H

#include <linux/mutex.h>

#include "common/read/snapshot.h"
#include "common/request.h"
#include "read/follower.h"
#include "read/notes.h"
#include "ring/clock.h"
#include "ring/ring.h"

/**
 * struct tt_trace_hooks - how the probes, which are a layer above, take part
 * @missed: returns the hits that a trace has lost since it was made. Never
 *	decreases; safe in a panic.
 * @emptied: called when the rings have been emptied and are still frozen. May sleep.
 */
struct tt_trace_hooks {
	u64 (*missed)(struct tt_trace *trace);
	void (*emptied)(struct tt_trace *trace);
};

/**
 * struct tt_trace_watcher - how a crash, which is a layer above, stays ready for every trace
 * @comes: a recording's trace is about to be used, unless this fails
 * @moved: a trace's start has. Called under its mutex, or in a suspend.
 * @goes: a recording's trace is about to be freed
 */
struct tt_trace_watcher {
	int (*comes)(struct tt_trace *trace);
	void (*moved)(struct tt_trace *trace);
	void (*goes)(struct tt_trace *trace);
};

/**
 * struct tt_ring_start - where a trace starts in one lane
 * @emptied: its counters at the last emptying
 * @shown: the start of what can be shown; only a reset of the counter moves it on from there
 * @at_reset: its counters at the latest reset
 * @lifted: in the main trace, its counters at the latest stop that a recording has saved
 */
struct tt_ring_start {
	struct tt_counters emptied;
	struct tt_counters shown;
	struct tt_counters at_reset;
	struct tt_counters lifted;
};

enum tt_trace_state {
	TT_TRACE_CLAIMED,	/* by a recording that is under way */
	TT_TRACE_KEPT,		/* for nobody: it is the main one, or was left frozen and unsaved */
	TT_TRACE_ENDING,	/* it goes with its last user */
};

/**
 * struct tt_trace - a trace
 * @users: who has it; 0 if it is not in use. The structure itself is never freed.
 * @rings: its own
 * @nlanes: how many lanes it would have if every CPU could exist
 * @name: the recording's, or one made of its process id
 * @is_named: the user has given that name
 * @names_all: it is to have the name of every task
 * @added_by: as in &struct tt_report
 * @added_key: likewise
 * @some_cpus: the note that says which CPUs its probes listen to; empty for all
 * @state: whose it is
 * @missed: the hits that its own probes have missed, as far as the registry has added them up
 * @at_start: the counts of interference since the load, when its recording started
 * @dropped_at_start: the events that its own rings had dropped by then
 * @mutex: guards the rest, the rings' size, and every release of a hold. A panic
 *	and a suspend, in which nothing else runs, do without it.
 * @shared: the snapshot of the read that is under way, or NULL
 * @read_to_end: a user has seen all of that
 * @followers: the streams and copies that are being read
 * @settler: for copy.c
 * @starts: indexed by lane
 * @since: the clocks at the start
 * @emptyings: how often the rings have been emptied
 * @emptied_events: how many recorded events that has removed
 * @emptied_missed: the hits that had been missed at the last emptying
 * @emptied_own_missed: @missed then
 * @was_reset: a suspend has reset the counter since; see bounds.c
 * @before_reset: the clocks at the suspend that reset the counter
 * @after_reset: the clocks at its end
 * @notes: see notes.c
 */
struct tt_trace {
	atomic_t users;
	struct tt_rings *rings;
	unsigned int nlanes;
	char name[TT_RECORDING_NAME_LEN + 1];
	bool is_named;
	bool names_all;
	pid_t added_by;
	u64 added_key;
	char some_cpus[TT_NOTE_TEXT_SIZE];
	enum tt_trace_state state;
	atomic64_t missed;
	struct tt_interference at_start;
	unsigned long dropped_at_start;

	struct mutex mutex;
	struct tt_snapshot *shared;
	bool read_to_end;
	unsigned int followers;
	struct tt_follower settler;

	struct tt_ring_start *starts;
	struct tt_clocks since;
	u64 emptyings;
	u64 emptied_events;
	u64 emptied_missed;
	u64 emptied_own_missed;
	bool was_reset;
	struct tt_clocks before_reset;
	struct tt_clocks after_reset;

	struct tt_notes notes;
};

extern struct tt_trace tt_traces[TT_ALL_RINGS];
extern const struct tt_trace_hooks *tt_trace_hooks;	/* set once, before anything can read */
extern const struct tt_trace_watcher *tt_trace_watcher;	/* likewise; NULL again at the end */

#define tt_main_trace		(&tt_traces[0])
#define tt_trace_of(rings)	(&tt_traces[(rings) - tt_all_rings])

/* Whether in use or not. */
#define tt_for_each_trace(trace) \
	for (struct tt_trace *trace = tt_traces; trace < tt_traces + TT_ALL_RINGS; trace++)

#define tt_trace_borrows(trace)	((trace)->nlanes > nr_cpu_ids)
#define tt_lane_cpu(lane)	((lane) % nr_cpu_ids)
#define tt_lane_is_borrowed(lane) ((lane) >= nr_cpu_ids)

#define tt_for_each_lane(lane, trace)						\
	for (unsigned int lane = 0; lane < (trace)->nlanes; lane++)		\
		if (cpu_possible(tt_lane_cpu(lane)))

static inline const struct tt_ring *tt_lane_ring(const struct tt_trace *trace, unsigned int lane)
{
	return per_cpu_ptr(tt_lane_is_borrowed(lane) ? &tt_ring : trace->rings->ring, tt_lane_cpu(lane));
}

/**
 * struct tt_totals - what can be counted without a freeze
 * @offered: events since the rings were last emptied
 * @dropped: those of them that came while the trace was frozen
 * @missed: hits of probes that were missed in the same time
 * @emptyings: how often the rings have been emptied
 * @emptied_events: how many recorded events those emptyings have removed
 */
struct tt_totals {
	u64 offered;
	u64 dropped;
	u64 missed;
	u64 emptyings;
	u64 emptied_events;
};

/* trace.c */

/* Claim a new trace, whose @name may be empty. An error has been through tt_refuse(). */
struct tt_trace *tt_trace_create(const char *name, unsigned int slots, bool borrows);

/* Claim the main trace, or -EBUSY; and one that was kept, or -ENOENT. */
struct tt_trace *tt_trace_claim_main(void);
struct tt_trace *tt_trace_claim_kept(void);

/* No probe records into @trace any more. With @keep, it stays if it is stopped. */
void tt_trace_unclaim(struct tt_trace *trace, bool keep);
unsigned int tt_traces_kept(void);

/* The recording of that name, for the caller to put. An error has been through tt_refuse(). */
struct tt_trace *tt_trace_find(const char *name);

/* Returns false if @trace is not in use. Safe in any context. */
bool tt_trace_get(struct tt_trace *trace);
void tt_trace_put(struct tt_trace *trace);

/* Have the TT_AT_* @causes stop a recording's rings, for as long as they are claimed. */
void tt_trace_stop_at(struct tt_trace *trace, unsigned int causes);

int tt_traces_init(void);
void tt_traces_exit(void);

/* bounds.c */

/* Fill in where the trace starts in one lane, and when. These are for the watcher's @moved. */
void tt_bounds_start(const struct tt_trace *trace, unsigned int lane, struct tt_ring_bounds *bounds);

static inline const struct tt_clocks *tt_bounds_since(const struct tt_trace *trace)
{
	return trace->was_reset ? &trace->after_reset : &trace->since;
}

void tt_read_totals(struct tt_trace *trace, struct tt_totals *totals);

/* This takes no lock, so that a panic can call it. */
void tt_bounds_take(struct tt_trace *trace, struct tt_bounds *bounds);

/* The same for a part of a crash's dump, where only the first has the misses that are shared. */
void tt_bounds_take_part(struct tt_trace *trace, struct tt_bounds *bounds);

/* The trace has been stopped and quiesced. End the borrowed lanes where they were at the stop. */
void tt_bounds_end_at_stop(const struct tt_trace *trace, struct tt_bounds *bounds);

/* A snapshot with room for every lane, and with the trace's own rings at @slots; or NULL. */
struct tt_snapshot *tt_snapshot_create(const struct tt_trace *trace, unsigned int slots,
				       void (*relax)(void));

/* The same for a part of a crash's dump, at the rings' present size. */
struct tt_snapshot *tt_snapshot_for_part(const struct tt_trace *trace, void (*relax)(void));

/* These need the trace's mutex. */
void tt_bounds_widen(const struct tt_trace *trace, struct tt_bounds *bounds);
void tt_bounds_pass_reset(struct tt_trace *trace, bool expected);
void tt_bounds_empty(struct tt_trace *trace, const struct tt_bounds *bounds);
void tt_bounds_advance(struct tt_trace *trace, const struct tt_bounds *bounds);

void tt_bounds_init(void);
void tt_bounds_exit(void);

#endif /* _TT_READ_TRACE_H */
