// SPDX-License-Identifier: GPL-2.0
/*
 * Where a trace starts.
 *
 * Emptying the rings changes nothing in them, so no writer can race with an
 * emptying. The rings' counters are only noted, as the start of the next trace.
 * The events offered to a trace are the difference between two sets of counters.
 * So a recording has a start of its own in the main rings, whoever empties those.
 *
 * The counter can start again from 0 when the machine wakes from a suspend.
 * Times from before and after such a reset cannot be put in one order. So the
 * trace is what was recorded after the reset or, if nothing was, what came before.
 */
#include <linux/slab.h>

#include "arch/writer.h"
#include "lib/compat.h"
#include "read/copy.h"
#include "ring/freeze.h"
#include "ring/schema.h"

void tt_bounds_start(const struct tt_trace *trace, unsigned int lane, struct tt_ring_bounds *bounds)
{
	const struct tt_ring_start *start = &trace->starts[lane];

	bounds->emptied = start->emptied;
	bounds->start = trace->was_reset ? start->at_reset : start->shown;
}

static void moved(struct tt_trace *trace)
{
	if (tt_trace_watcher)
		tt_trace_watcher->moved(trace);
}

static u64 missed_ever(struct tt_trace *trace)
{
	return tt_trace_hooks ? tt_trace_hooks->missed(trace) : 0;
}

static struct tt_counters counters_of(const struct tt_trace *trace, unsigned int lane)
{
	return tt_counters_now(tt_lane_ring(trace, lane));
}

static bool recorded_since_reset(const struct tt_trace *trace)
{
	const struct tt_rings *rings = trace->rings;

	tt_for_each_lane(lane, trace) {
		/* What the main rings get after a recording's stop is not that recording's. */
		bool has_ended = tt_lane_is_borrowed(lane) && tt_is_stopped(rings);
		unsigned long head = has_ended ? rings->main_at_stop[tt_lane_cpu(lane)].head :
						 counters_of(trace, lane).head;

		if (head > trace->starts[lane].at_reset.head)
			return true;
	}
	return false;
}

/* A reset with events behind it, or with @expected ones, becomes the start of the trace. */
void tt_bounds_pass_reset(struct tt_trace *trace, bool expected)
{
	if (!trace->was_reset || !(expected || recorded_since_reset(trace)))
		return;
	tt_for_each_lane(lane, trace)
		trace->starts[lane].shown = trace->starts[lane].at_reset;
	trace->since = trace->after_reset;
	trace->was_reset = false;
}

void tt_bounds_take(struct tt_trace *trace, struct tt_bounds *bounds)
{
	bool from_reset = trace->was_reset && recorded_since_reset(trace);

	bounds->emptyings = trace->emptyings;
	bounds->missed_ever = missed_ever(trace);
	bounds->missed = bounds->missed_ever - trace->emptied_missed;
	bounds->since = from_reset ? trace->after_reset : trace->since;
	if (trace->was_reset && !from_reset)
		bounds->until = trace->before_reset;
	else
		tt_clocks_read(&bounds->until);

	tt_for_each_lane(lane, trace) {
		struct tt_ring_bounds *ring = &bounds->rings[lane];

		ring->emptied = trace->starts[lane].emptied;
		ring->start = from_reset ? trace->starts[lane].at_reset : trace->starts[lane].shown;
		ring->end = counters_of(trace, lane);
	}
}

void tt_bounds_take_part(struct tt_trace *trace, struct tt_bounds *bounds)
{
	tt_bounds_take(trace, bounds);
	if (trace != tt_main_trace)
		bounds->missed = atomic64_read(&trace->missed) - trace->emptied_own_missed;
}

void tt_bounds_end_at_stop(const struct tt_trace *trace, struct tt_bounds *bounds)
{
	tt_for_each_lane(lane, trace) {
		struct tt_ring_bounds *ring = &bounds->rings[lane];

		if (tt_lane_is_borrowed(lane))
			ring->end = trace->rings->main_at_stop[tt_lane_cpu(lane)];
		if (ring->end.head < ring->start.head || ring->end.dropped < ring->start.dropped)
			ring->end = ring->start;
	}
}

/*
 * A tt_freeze() is meant to keep all that the main rings have, and the recording that it has
 * ended will lift it. So that recording also gets their older events that no such one has had.
 */
void tt_bounds_widen(const struct tt_trace *trace, struct tt_bounds *bounds)
{
	const struct tt_trace *main = tt_main_trace;
	unsigned int cpu;

	lockdep_assert_held(&main->mutex);
	if (trace->rings->stopped_by != TT_AT_FREEZE || main->was_reset || trace->was_reset)
		return;
	for_each_possible_cpu(cpu) {
		const struct tt_ring_start *start = &main->starts[cpu];
		struct tt_counters from = start->lifted.head > start->shown.head ? start->lifted : start->shown;
		struct tt_ring_bounds *ring = &bounds->rings[nr_cpu_ids + cpu];

		if (from.head >= ring->emptied.head || ring->start.head != ring->emptied.head)
			continue;
		from.dropped = ring->emptied.dropped;
		ring->emptied = from;
		ring->start = from;
		if (main->since.ticks < bounds->since.ticks)
			bounds->since = main->since;
	}
}

struct tt_snapshot *tt_snapshot_create(const struct tt_trace *trace, unsigned int slots,
				       void (*relax)(void))
{
	struct tt_snapshot *snapshot = tt_snapshot_alloc((trace == tt_main_trace ? 1 : 2) * nr_cpu_ids,
							 tt_schema, relax);
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		if (!snapshot || !tt_snapshot_add_ring(snapshot, cpu, tt_lane_ring(trace, cpu), slots)) {
			tt_snapshot_free(snapshot);
			return NULL;
		}
	}
	return snapshot;
}

struct tt_snapshot *tt_snapshot_for_part(const struct tt_trace *trace, void (*relax)(void))
{
	struct tt_snapshot *snapshot = tt_snapshot_create(trace, trace->rings->slots, relax);

	if (snapshot && trace != tt_main_trace) {
		snapshot->name = trace->name;
		snapshot->is_named = trace->is_named;
		snapshot->borrows = tt_trace_borrows(trace);
	}
	return snapshot;
}

/* Start the next trace where @bounds end, or now if that is NULL. */
static void start_after(struct tt_trace *trace, const struct tt_bounds *bounds)
{
	unsigned int cpu;

	lockdep_assert_held(&trace->mutex);
	tt_notes_emptied(trace);
	for_each_possible_cpu(cpu) {
		struct tt_counters end = bounds ? bounds->rings[cpu].end : counters_of(trace, cpu);

		trace->emptied_events += tt_events_between(&trace->starts[cpu].emptied, &end);
		trace->starts[cpu].emptied = end;
		trace->starts[cpu].shown = end;
	}
	trace->emptyings++;
	trace->emptied_missed = bounds ? bounds->missed_ever : missed_ever(trace);
	trace->emptied_own_missed = atomic64_read(&trace->missed);
	trace->was_reset = false;
}

/* Nothing is left after @bounds, since the rings are frozen. */
void tt_bounds_empty(struct tt_trace *trace, const struct tt_bounds *bounds)
{
	start_after(trace, bounds);
	tt_clocks_read(&trace->since);
	if (trace != tt_main_trace)
		tt_borrow_from_now(trace);
	moved(trace);
	if (!trace->followers)
		tt_schema_prune(trace->rings);
	if (tt_trace_hooks)
		tt_trace_hooks->emptied(trace);
}

/* Events may have followed @bounds, and those stay. */
void tt_bounds_advance(struct tt_trace *trace, const struct tt_bounds *bounds)
{
	/* If the trace has been emptied since, or the counter reset, it starts later already. */
	if (bounds->emptyings != trace->emptyings || trace->was_reset)
		return;
	start_after(trace, bounds);
	trace->since = bounds->until;
	moved(trace);
}

void tt_read_totals(struct tt_trace *trace, struct tt_totals *totals)
{
	unsigned int cpu;

	mutex_lock(&trace->mutex);
	*totals = (struct tt_totals) {
		.missed = missed_ever(trace) - trace->emptied_missed,
		.emptyings = trace->emptyings,
		.emptied_events = trace->emptied_events,
	};
	for_each_possible_cpu(cpu) {
		struct tt_counters then = trace->starts[cpu].emptied, now = counters_of(trace, cpu);

		totals->offered += max(tt_events_between(&then, &now), 0L);
		totals->dropped += now.dropped - then.dropped;
	}
	totals->offered += totals->dropped;
	mutex_unlock(&trace->mutex);
}

static struct tt_clocks at_suspend;

static void note_reset(struct tt_trace *trace)
{
	tt_bounds_pass_reset(trace, false);
	if (!trace->was_reset)
		trace->before_reset = at_suspend;
	tt_clocks_read(&trace->after_reset);
	tt_for_each_lane(lane, trace)
		trace->starts[lane].at_reset = counters_of(trace, lane);
	trace->was_reset = true;
	moved(trace);
}

/* Both run with one CPU online and its interrupts off. */
static int on_suspend(TT_SYSCORE_PARAMETER)
{
	tt_clocks_read(&at_suspend);
	return 0;
}

static void on_resume(TT_SYSCORE_PARAMETER)
{
	if (tt_arch_counter() >= at_suspend.ticks)
		return;
	tt_for_each_trace(trace)
		if (atomic_read(&trace->users))
			note_reset(trace);
}

TT_DEFINE_SYSCORE(syscore, .suspend = on_suspend, .resume = on_resume);

void tt_bounds_init(void)
{
	register_syscore(&syscore);
}

void tt_bounds_exit(void)
{
	unregister_syscore(&syscore);
}
