// SPDX-License-Identifier: GPL-2.0
/*
 * The rules of reading. Each reader or dump first takes a hold, which keeps the
 * trace frozen (see ring/freeze.c), and then joins the read. The first to join
 * starts the read and takes a snapshot, which all the others share. The read
 * ends with the last hold. The rings are then emptied if some reader has seen
 * the whole trace, unless a tt_freeze() or a dump came during the read.
 *
 * A stream *follows* the rings instead, and "tt save" copies them. Neither takes a
 * hold or is part of a read. The lanes that a recording borrows are never held for it.
 */
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/sched.h>

#include "read/copy.h"
#include "read/share.h"
#include "ring/freeze.h"
#include "ring/quiesce.h"
#include "ring/schema.h"

static bool keep_all;
module_param(keep_all, bool, 0644);
MODULE_PARM_DESC(keep_all, "Also show events from before the point where every CPU is complete");

static void let_others_run(void)
{
	cond_resched();
}

static void note_stuck(struct tt_snapshot *snapshot)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		snapshot->rings[cpu].stuck |= tt_cpu_is_stuck(cpu);
		snapshot->any_stuck |= snapshot->rings[cpu].stuck;
	}
}

/* Fill in the bounds, and copy the rings that are not frozen. Returns 0 or an error. */
static int take_lanes(struct tt_trace *trace, struct tt_snapshot *snapshot, bool held)
{
	bool stopped = tt_is_stopped(trace->rings);
	int stuck = held || stopped ? tt_quiesce_briefly() : 0;

	if (stuck > 0)
		note_stuck(snapshot);
	tt_bounds_take(trace, &snapshot->bounds);
	if (stuck < 0 || trace == tt_main_trace)
		return min(stuck, 0);

	mutex_lock(&tt_main_trace->mutex);
	if (stopped) {
		tt_bounds_widen(trace, &snapshot->bounds);
		tt_bounds_end_at_stop(trace, &snapshot->bounds);
	}
	stuck = tt_copy_lanes(trace, snapshot, !held);
	mutex_unlock(&tt_main_trace->mutex);
	if (stuck > 0)
		note_stuck(snapshot);
	return min(stuck, 0);
}

/* A stuck CPU's last events are old, and trimming would lose just those. */
static struct tt_snapshot *take_snapshot(struct tt_trace *trace, bool held)
{
	struct tt_snapshot *snapshot = held ? tt_snapshot_create(trace, trace->rings->slots, let_others_run) :
					      tt_snapshot_alloc(trace->nlanes, tt_schema, let_others_run);

	lockdep_assert_held(&trace->mutex);
	if (!snapshot || take_lanes(trace, snapshot, held)) {
		tt_snapshot_free(snapshot);
		return NULL;
	}
	tt_snapshot_index(snapshot, !READ_ONCE(keep_all) && !snapshot->any_stuck);
	tt_notes_count(trace);
	return snapshot;
}

/*
 * The caller has taken a hold. It must give the hold up with tt_read_leave(),
 * even if this returns NULL, for want of memory or because the task was killed.
 */
const struct tt_snapshot *tt_read_join(struct tt_trace *trace)
{
	const struct tt_snapshot *snapshot;

	if (mutex_lock_killable(&trace->mutex))
		return NULL;
	if (!trace->shared) {
		tt_freeze_start_read(trace->rings);
		trace->shared = take_snapshot(trace, true);
	}
	snapshot = trace->shared;
	mutex_unlock(&trace->mutex);
	return snapshot;
}

/* In place of tt_read_join(): a private snapshot for tt_parts_index(), which the caller must free. */
struct tt_snapshot *tt_read_part(struct tt_trace *trace)
{
	struct tt_snapshot *snapshot;

	mutex_lock(&trace->mutex);
	snapshot = tt_snapshot_for_part(trace, let_others_run);
	if (snapshot) {
		if (tt_quiesce_briefly() > 0)
			note_stuck(snapshot);
		tt_bounds_take_part(trace, &snapshot->bounds);
		tt_notes_count(trace);
	}
	mutex_unlock(&trace->mutex);
	return snapshot;
}

/* Does a stream or a recording have events of @trace from before an emptying? */
static bool is_outlasted(const struct tt_trace *trace)
{
	tt_for_each_recordings_rings(rings)
		if (trace == tt_main_trace && READ_ONCE(rings->slots))
			return true;
	return trace->followers && trace == tt_main_trace;
}

/* Give up the last hold, first emptying the rings if that is wanted and allowed. */
static void end_read(struct tt_trace *trace, bool empty)
{
	lockdep_assert_held(&trace->mutex);
	empty = empty && tt_freeze_may_empty(trace->rings);
	if (empty)
		tt_bounds_empty(trace, trace->shared ? &trace->shared->bounds : NULL);
	tt_freeze_release(trace->rings, empty && !is_outlasted(trace));

	tt_snapshot_free(trace->shared);
	trace->shared = NULL;
	trace->read_to_end = false;
}

/* @finished: a user has seen the whole trace, so it need not be kept. */
void tt_read_leave(struct tt_trace *trace, bool finished)
{
	mutex_lock(&trace->mutex);
	trace->read_to_end |= finished;
	if (!tt_freeze_release_unless_last(trace->rings))
		end_read(trace, trace->read_to_end);
	mutex_unlock(&trace->mutex);
}

/*
 * Start a read that nobody shares, which the caller must end. Returns -EBUSY if
 * somebody else has a hold, and otherwise as tt_quiesce_briefly().
 */
static int start_alone(struct tt_trace *trace)
{
	int stuck;

	lockdep_assert_held(&trace->mutex);
	tt_freeze_hold(trace->rings);
	if (!trace->shared)
		tt_freeze_start_read(trace->rings);
	if (tt_freeze_release_unless_last(trace->rings))
		return -EBUSY;
	stuck = tt_quiesce_briefly();
	if (stuck < 0)
		end_read(trace, false);
	return stuck;
}

/* Empty the rings unread, by a read that ends as soon as it starts. */
int tt_read_clear(struct tt_trace *trace)
{
	int stuck;

	mutex_lock(&trace->mutex);
	stuck = start_alone(trace);
	if (stuck >= 0)
		end_read(trace, true);
	mutex_unlock(&trace->mutex);
	return min(stuck, 0);
}

/* Call @function while the main rings have no writer, reader or stream. -ETIMEDOUT: a CPU is stuck. */
int tt_read_exclusively(void (*function)(void *data), void *data)
{
	struct tt_trace *trace = tt_main_trace;
	int stuck;

	mutex_lock(&trace->mutex);
	stuck = trace->followers ? -EBUSY : start_alone(trace);
	if (!stuck)
		function(data);
	if (stuck >= 0)
		end_read(trace, false);
	mutex_unlock(&trace->mutex);
	return stuck > 0 ? -ETIMEDOUT : stuck;
}

/*
 * A recording's trace has been saved. If a tt_freeze() had ended it, lift that, unless another
 * recording that it ended, or the main trace's own, is yet to save. The main rings keep their events.
 * @has_older: the file has theirs from before the recording too, so the next need not.
 */
void tt_read_lift_main(struct tt_trace *trace, bool has_older)
{
	struct tt_trace *main = tt_main_trace;
	bool lifts;
	u64 since;

	if (trace == main)
		return;
	mutex_lock(&main->mutex);
	since = tt_freeze_stopped_at(main->rings);
	lifts = xchg(&trace->rings->stopped_by, 0) == TT_AT_FREEZE && trace->rings->stopped_at >= since;
	tt_for_each_recordings_rings(other)
		lifts &= READ_ONCE(other->stopped_by) != TT_AT_FREEZE || other->stopped_at < since;
	if (lifts && READ_ONCE(main->state) != TT_TRACE_CLAIMED) {
		tt_for_each_lane(lane, main)
			if (has_older)
				main->starts[lane].lifted = tt_counters_now(tt_lane_ring(main, lane));
		tt_freeze_lift(main->rings);
	}
	mutex_unlock(&main->mutex);
}

/* A private snapshot of a recording that goes on; or NULL. Free it, and call tt_read_uncopy(). */
struct tt_snapshot *tt_read_copy(struct tt_trace *trace)
{
	struct tt_snapshot *snapshot;

	if (mutex_lock_killable(&trace->mutex))
		return NULL;
	snapshot = take_snapshot(trace, false);
	trace->followers += !!snapshot;
	mutex_unlock(&trace->mutex);
	return snapshot;
}

static void add_followers(struct tt_trace *trace, int more)
{
	mutex_lock(&trace->mutex);
	trace->followers += more;
	mutex_unlock(&trace->mutex);
}

void tt_read_uncopy(struct tt_trace *trace)
{
	add_followers(trace, -1);
}

/* Begin to follow the lanes from the start of @bounds, which this fills in. */
void tt_read_follow(struct tt_trace *trace, struct tt_bounds *bounds)
{
	if (tt_trace_borrows(trace))
		add_followers(tt_main_trace, 1);
	mutex_lock(&trace->mutex);
	trace->followers++;
	tt_bounds_pass_reset(trace, !tt_is_stopped(trace->rings));
	tt_bounds_take(trace, bounds);
	mutex_unlock(&trace->mutex);
}

/* Unless @saved is NULL, the events up to its end need not be kept. A freeze still keeps them. */
void tt_read_unfollow(struct tt_trace *trace, const struct tt_bounds *saved)
{
	mutex_lock(&trace->mutex);
	trace->followers--;
	if (saved && !tt_freeze_state(trace->rings))
		tt_bounds_advance(trace, saved);
	mutex_unlock(&trace->mutex);
	if (tt_trace_borrows(trace))
		add_followers(tt_main_trace, -1);
}
