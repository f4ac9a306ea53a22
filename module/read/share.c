// SPDX-License-Identifier: GPL-2.0
/*
 * The rules of reading. Each reader or dump first takes a hold, which keeps the
 * trace frozen (see ring/freeze.c), and then joins the read. The first to join
 * starts the read and takes a snapshot, which all the others share. The read
 * ends with the last hold. The rings are then emptied if some reader has seen
 * the whole trace, unless a tt_freeze() or a dump came during the read.
 *
 * A stream *follows* the rings instead. It takes no hold and is no part of a read.
 */
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/sched.h>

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

/* A stuck CPU's last events are old, and trimming would lose just those. */
static struct tt_snapshot *take_snapshot(bool trim)
{
	struct tt_snapshot *snapshot = tt_snapshot_create(tt_events_per_cpu, let_others_run);
	int stuck = snapshot ? tt_quiesce_briefly() : -ENOMEM;
	unsigned int cpu;

	lockdep_assert_held(&tt_trace.mutex);
	if (stuck < 0) {
		tt_snapshot_free(snapshot);
		return NULL;
	}
	for_each_possible_cpu(cpu) {
		snapshot->rings[cpu].stuck = stuck && tt_cpu_is_stuck(cpu);
		snapshot->any_stuck |= snapshot->rings[cpu].stuck;
	}
	tt_snapshot_take(snapshot, trim && !stuck);
	tt_notes_count();
	return snapshot;
}

/*
 * The caller has taken a hold. It must give the hold up with tt_read_leave(),
 * even if this returns NULL, for want of memory or because the task was killed.
 */
const struct tt_snapshot *tt_read_join(void)
{
	const struct tt_snapshot *snapshot;

	if (mutex_lock_killable(&tt_trace.mutex))
		return NULL;
	if (!tt_trace.shared) {
		tt_freeze_start_read();
		tt_trace.shared = take_snapshot(!READ_ONCE(keep_all));
	}
	snapshot = tt_trace.shared;
	mutex_unlock(&tt_trace.mutex);
	return snapshot;
}

/*
 * In place of tt_read_join(): a private snapshot, which the caller must free.
 * After an oops the other CPUs may have lapped their rings, and trimming would
 * then lose the last events of the CPU that oopsed.
 */
struct tt_snapshot *tt_read_untrimmed(void)
{
	struct tt_snapshot *snapshot;

	mutex_lock(&tt_trace.mutex);
	snapshot = take_snapshot(false);
	mutex_unlock(&tt_trace.mutex);
	return snapshot;
}

/* Give up the last hold, first emptying the rings if that is wanted and allowed. */
static void end_read(bool empty)
{
	lockdep_assert_held(&tt_trace.mutex);
	empty = empty && tt_freeze_may_empty();
	if (empty)
		tt_bounds_empty(tt_trace.shared ? &tt_trace.shared->bounds : NULL);
	tt_freeze_release(empty && !tt_trace.followed);

	tt_snapshot_free(tt_trace.shared);
	tt_trace.shared = NULL;
	tt_trace.read_to_end = false;
}

/* @finished: a user has seen the whole trace, so it need not be kept. */
void tt_read_leave(bool finished)
{
	mutex_lock(&tt_trace.mutex);
	tt_trace.read_to_end |= finished;
	if (!tt_freeze_release_unless_last())
		end_read(tt_trace.read_to_end);
	mutex_unlock(&tt_trace.mutex);
}

/*
 * Start a read that nobody shares, which the caller must end. Returns -EBUSY if
 * somebody else has a hold, and otherwise as tt_quiesce_briefly().
 */
static int start_alone(void)
{
	int stuck;

	lockdep_assert_held(&tt_trace.mutex);
	tt_freeze_hold();
	if (!tt_trace.shared)
		tt_freeze_start_read();
	if (tt_freeze_release_unless_last())
		return -EBUSY;
	stuck = tt_quiesce_briefly();
	if (stuck < 0)
		end_read(false);
	return stuck;
}

/* Empty the rings unread, by a read that ends as soon as it starts. */
int tt_read_clear(void)
{
	int stuck;

	mutex_lock(&tt_trace.mutex);
	stuck = start_alone();
	if (stuck >= 0)
		end_read(true);
	mutex_unlock(&tt_trace.mutex);
	return min(stuck, 0);
}

/* Call @function while the rings have no writer, reader or stream. -ETIMEDOUT: a CPU is stuck. */
int tt_read_exclusively(void (*function)(void *data), void *data)
{
	int stuck;

	mutex_lock(&tt_trace.mutex);
	stuck = tt_trace.followed ? -EBUSY : start_alone();
	if (!stuck)
		function(data);
	if (stuck >= 0)
		end_read(false);
	mutex_unlock(&tt_trace.mutex);
	return stuck > 0 ? -ETIMEDOUT : stuck;
}

/* Begin to follow the rings from the start of @bounds, which this fills in. */
int tt_read_follow(struct tt_bounds *bounds)
{
	bool busy;

	mutex_lock(&tt_trace.mutex);
	busy = tt_trace.followed;
	if (!busy) {
		tt_trace.followed = true;
		tt_schema_pin(true);
		tt_bounds_pass_reset(!(tt_freeze_state() & TT_STOPPED));
		tt_bounds_take(bounds);
	}
	mutex_unlock(&tt_trace.mutex);
	return busy ? -EBUSY : 0;
}

/* Unless @saved is NULL, the events up to its end need not be kept. A freeze still keeps them. */
void tt_read_unfollow(const struct tt_bounds *saved)
{
	mutex_lock(&tt_trace.mutex);
	tt_trace.followed = false;
	tt_schema_pin(false);
	if (saved && !tt_freeze_state())
		tt_bounds_advance(saved);
	mutex_unlock(&tt_trace.mutex);
}
