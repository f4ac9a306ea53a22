// SPDX-License-Identifier: GPL-2.0
/* The table of traces: the main one, and one for each recording. */
#include <linux/err.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "lib/error.h"
#include "read/trace.h"
#include "ring/freeze.h"
#include "ring/quiesce.h"
#include "ring/schema.h"

struct tt_trace tt_traces[TT_ALL_RINGS];
const struct tt_trace_hooks *tt_trace_hooks;
const struct tt_trace_watcher *tt_trace_watcher;

/* Guards which entries are taken, and the taking of a kept trace. */
static DEFINE_MUTEX(traces_mutex);

/* The caller has set up @trace->mutex, since the main trace's is of a class of its own. */
static int start(struct tt_trace *trace, unsigned int nlanes)
{
	trace->rings = &tt_all_rings[trace - tt_traces];
	trace->nlanes = nlanes;
	trace->starts = kvcalloc(nlanes, sizeof(*trace->starts), GFP_KERNEL);
	if (!trace->starts)
		return -ENOMEM;
	if (tt_trace_watcher && tt_trace_watcher->comes(trace)) {
		kvfree(trace->starts);
		return -ENOMEM;
	}
	mutex_lock(&trace->mutex);
	tt_bounds_empty(trace, NULL);
	mutex_unlock(&trace->mutex);
	atomic_set_release(&trace->users, 1); /* pairs with tt_trace_get() */
	return 0;
}

static void end(struct tt_trace *trace)
{
	if (tt_trace_watcher)
		tt_trace_watcher->goes(trace);
	tt_notes_forget(trace);
	tt_snapshot_free(trace->shared);
	kvfree(trace->starts);
}

static bool is_in(const struct tt_trace *trace, enum tt_trace_state state, const char *name)
{
	return trace != tt_main_trace && atomic_read(&trace->users) &&
	       READ_ONCE(trace->state) == state && (!name || !strcmp(trace->name, name));
}

static struct tt_trace *first_in(enum tt_trace_state state, const char *name)
{
	lockdep_assert_held(&traces_mutex);
	tt_for_each_trace(trace)
		if (is_in(trace, state, name))
			return trace;
	return NULL;
}

static int create(struct tt_trace *trace, const char *name, unsigned int slots, bool borrows)
{
	struct tt_rings *rings = &tt_all_rings[trace - tt_traces];
	struct tt_ring_memory memory;
	int err = tt_rings_alloc(&memory, slots, 0);

	if (err)
		tt_refuse(err, "%u %s", slots, memory.why);
	err = err ?: tt_rings_open(rings, &memory);
	tt_rings_free(&memory);
	if (err)
		return err;

	*trace = (struct tt_trace){ .is_named = *name };
	if (trace->is_named)
		snprintf(trace->name, sizeof(trace->name), "%s", name);
	else
		snprintf(trace->name, sizeof(trace->name), "tt-%d", current->tgid);
	mutex_init(&trace->mutex);
	err = start(trace, (1 + borrows) * nr_cpu_ids);
	if (err)
		tt_rings_close(rings);
	return err;
}

struct tt_trace *tt_trace_create(const char *name, unsigned int slots, bool borrows)
{
	struct tt_trace *trace = NULL;
	int err;

	if (mutex_lock_killable(&traces_mutex))
		return ERR_PTR(-EINTR);
	tt_for_each_recordings_rings(rings)
		if (!trace && !rings->slots)
			trace = tt_trace_of(rings);

	if (*name && first_in(TT_TRACE_CLAIMED, name))
		err = tt_refuse(-EEXIST, "a recording named %s is running already", name);
	else if (!trace)
		err = tt_refuse(-EBUSY, "there are %d recordings already, which is the limit; \"tt status\" lists them",
				TT_MAX_RECORDINGS);
	else
		err = create(trace, name, slots, borrows);
	mutex_unlock(&traces_mutex);
	return err ? ERR_PTR(err) : trace;
}

struct tt_trace *tt_trace_find(const char *name)
{
	struct tt_trace *trace;

	if (mutex_lock_killable(&traces_mutex))
		return ERR_PTR(-EINTR);
	trace = first_in(TT_TRACE_CLAIMED, name) ?: first_in(TT_TRACE_KEPT, name);
	if (!trace || !tt_trace_get(trace))
		trace = ERR_PTR(tt_refuse(-ENOENT, "there is no recording named %s; \"tt status\" lists those that there are",
					  name));
	mutex_unlock(&traces_mutex);
	return trace;
}

struct tt_trace *tt_trace_claim_main(void)
{
	if (xchg(&tt_main_trace->state, TT_TRACE_CLAIMED) == TT_TRACE_CLAIMED)
		return ERR_PTR(-EBUSY);
	return tt_main_trace;
}

/* A kept trace has a user that stands for nobody, and the caller becomes that one. */
struct tt_trace *tt_trace_claim_kept(void)
{
	struct tt_trace *trace;

	if (mutex_lock_killable(&traces_mutex))
		return ERR_PTR(-EINTR);
	trace = first_in(TT_TRACE_KEPT, NULL);
	if (trace)
		WRITE_ONCE(trace->state, TT_TRACE_ENDING);
	mutex_unlock(&traces_mutex);
	return trace ?: ERR_PTR(-ENOENT);
}

void tt_trace_unclaim(struct tt_trace *trace, bool keep)
{
	if (trace != tt_main_trace)
		tt_trace_stop_at(trace, 0);
	keep = trace == tt_main_trace || (keep && tt_is_stopped(trace->rings));
	mutex_lock(&traces_mutex);
	WRITE_ONCE(trace->state, keep ? TT_TRACE_KEPT : TT_TRACE_ENDING);
	mutex_unlock(&traces_mutex);
	if (!keep)
		tt_trace_put(trace);
}

unsigned int tt_traces_kept(void)
{
	unsigned int count = 0;

	tt_for_each_trace(trace)
		count += is_in(trace, TT_TRACE_KEPT, NULL);
	return count;
}

bool tt_trace_get(struct tt_trace *trace)
{
	return atomic_inc_not_zero(&trace->users);
}

void tt_trace_put(struct tt_trace *trace)
{
	if (!atomic_dec_and_test(&trace->users))
		return;
	mutex_lock(&traces_mutex);
	end(trace);
	tt_rings_close(trace->rings);
	tt_schema_prune(trace->rings);
	mutex_unlock(&traces_mutex);
}

void tt_trace_stop_at(struct tt_trace *trace, unsigned int causes)
{
	/* Fully ordered, so whoever sees a cause sees the rings. */
	if (xchg(&trace->rings->stops_at, causes) && !causes)
		tt_quiesce();
}

int tt_traces_init(void)
{
	int err;

	*tt_main_trace = (struct tt_trace){ .state = TT_TRACE_KEPT };
	mutex_init(&tt_main_trace->mutex);
	err = start(tt_main_trace, nr_cpu_ids);
	if (!err)
		tt_bounds_init();
	return err;
}

/* An open file pins the module, so only kept traces are left. */
void tt_traces_exit(void)
{
	tt_bounds_exit();
	tt_for_each_trace(trace)
		if (is_in(trace, TT_TRACE_KEPT, NULL))
			tt_trace_put(trace);
	end(tt_main_trace);
}
