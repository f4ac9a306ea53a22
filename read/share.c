// SPDX-License-Identifier: GPL-2.0
/*
 * The rules of reading. Each reader or dump first takes a hold, which keeps the
 * trace frozen (see ring/freeze.c), and then joins the read. The first to join
 * starts the read and takes a snapshot, which all the others share. The read
 * ends with the last hold. The rings are then emptied if some reader has seen
 * the whole trace, unless a tt_freeze() or a dump came during the read.
 */
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/sched.h>

#include "read/share.h"
#include "ring/freeze.h"

static bool keep_all;
module_param(keep_all, bool, 0644);
MODULE_PARM_DESC(keep_all, "Also show events from before the point where every CPU is complete");

/* Guards the two below, the trace's bounds, and every release of a hold. */
static DEFINE_MUTEX(read_mutex);
static struct tt_snapshot *shared;
static bool read_to_end;

static void let_others_run(void)
{
	cond_resched();
}

static struct tt_snapshot *take_snapshot(bool trim)
{
	struct tt_snapshot *snapshot = tt_snapshot_alloc(let_others_run);

	if (snapshot) {
		tt_drain();
		tt_snapshot_take(snapshot, trim);
	}
	return snapshot;
}

/*
 * The caller has taken a hold. It must give the hold up with tt_read_leave(),
 * even if this returns NULL for want of memory.
 */
const struct tt_snapshot *tt_read_join(void)
{
	const struct tt_snapshot *snapshot;

	mutex_lock(&read_mutex);
	if (!shared) {
		tt_freeze_start_read();
		shared = take_snapshot(!READ_ONCE(keep_all));
	}
	snapshot = shared;
	mutex_unlock(&read_mutex);
	return snapshot;
}

/*
 * In place of tt_read_join(): a private snapshot, which the caller must free.
 * After an oops the other CPUs may have lapped their rings, and trimming would
 * then lose the last events of the CPU that oopsed.
 */
struct tt_snapshot *tt_read_untrimmed(void)
{
	return take_snapshot(false);
}

/* Give up the last hold, first emptying the rings if that is wanted and allowed. */
static void end_read(bool empty)
{
	empty = empty && tt_freeze_may_empty();
	if (empty)
		tt_bounds_empty(shared ? &shared->bounds : NULL);
	tt_freeze_release(empty);

	tt_snapshot_free(shared);
	shared = NULL;
	read_to_end = false;
}

/* @finished: a user has seen the whole trace, so it need not be kept. */
void tt_read_leave(bool finished)
{
	mutex_lock(&read_mutex);
	read_to_end |= finished;
	if (!tt_freeze_release_unless_last())
		end_read(read_to_end);
	mutex_unlock(&read_mutex);
}

/* Empty the rings unread, by a read that ends as soon as it starts. */
int tt_read_clear(void)
{
	bool busy;

	mutex_lock(&read_mutex);
	tt_freeze_hold();
	if (!shared)
		tt_freeze_start_read();
	busy = tt_freeze_release_unless_last();
	if (!busy) {
		tt_drain();
		end_read(true);
	}
	mutex_unlock(&read_mutex);
	return busy ? -EBUSY : 0;
}

void tt_read_totals(struct tt_totals *totals)
{
	mutex_lock(&read_mutex);
	tt_bounds_totals(totals);
	mutex_unlock(&read_mutex);
}
