// SPDX-License-Identifier: GPL-2.0
/*
 * Where the trace starts.
 *
 * Emptying the rings changes nothing in them, so no writer can race with an
 * emptying. The rings' counters are only noted, as the start of the next trace.
 * The events offered to a trace are the difference between two sets of counters.
 *
 * The counter can start again from 0 when the machine wakes from a suspend.
 * Times from before and after such a reset cannot be put in one order. So the
 * trace is what was recorded after the reset or, if nothing was, what came before.
 */
#include <linux/slab.h>

#include "arch/writer.h"
#include "lib/compat.h"
#include "read/trace.h"
#include "ring/schema.h"

struct tt_trace tt_trace;

static void update_mirror(void)
{
	struct tt_bounds *mirror = tt_trace.mirror;
	unsigned int cpu;

	if (!mirror)
		return;
	mirror->since = tt_trace.was_reset ? tt_trace.after_reset : tt_trace.since;
	mirror->until = (struct tt_clocks){};
	mirror->missed = 0;
	for_each_possible_cpu(cpu) {
		const struct tt_ring_start *start = &tt_trace.starts[cpu];

		mirror->rings[cpu].emptied = start->emptied;
		mirror->rings[cpu].start = tt_trace.was_reset ? start->at_reset : start->shown;
	}
}

void tt_bounds_set_mirror(struct tt_bounds *mirror)
{
	mutex_lock(&tt_trace.mutex);
	tt_trace.mirror = mirror;
	update_mirror();
	mutex_unlock(&tt_trace.mutex);
}

static u64 missed_ever(void)
{
	return tt_trace.hooks ? tt_trace.hooks->missed() : 0;
}

/* They agree with each other only if no writer is under way on @cpu. */
struct tt_counters tt_counters_now(unsigned int cpu)
{
	const struct tt_ring *ring = &per_cpu(tt_ring, cpu);

	return (struct tt_counters) {
		.head = READ_ONCE(ring->head),
		.extra = READ_ONCE(ring->extra),
		.dropped = READ_ONCE(ring->dropped),
	};
}

static bool recorded_since_reset(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		if (tt_counters_now(cpu).head != tt_trace.starts[cpu].at_reset.head)
			return true;
	return false;
}

/* A reset with events behind it, or with @expected ones, becomes the start of the trace. */
void tt_bounds_pass_reset(bool expected)
{
	unsigned int cpu;

	if (!tt_trace.was_reset || !(expected || recorded_since_reset()))
		return;
	for_each_possible_cpu(cpu)
		tt_trace.starts[cpu].shown = tt_trace.starts[cpu].at_reset;
	tt_trace.since = tt_trace.after_reset;
	tt_trace.was_reset = false;
}

void tt_bounds_take(struct tt_bounds *bounds)
{
	bool from_reset = tt_trace.was_reset && recorded_since_reset();
	unsigned int cpu;

	bounds->emptyings = tt_trace.emptyings;
	bounds->missed_ever = missed_ever();
	bounds->missed = bounds->missed_ever - tt_trace.emptied_missed;
	bounds->since = from_reset ? tt_trace.after_reset : tt_trace.since;
	if (tt_trace.was_reset && !from_reset)
		bounds->until = tt_trace.before_reset;
	else
		tt_clocks_read(&bounds->until);

	for_each_possible_cpu(cpu) {
		struct tt_ring_bounds *ring = &bounds->rings[cpu];

		ring->emptied = tt_trace.starts[cpu].emptied;
		ring->start = from_reset ? tt_trace.starts[cpu].at_reset : tt_trace.starts[cpu].shown;
		ring->end = tt_counters_now(cpu);
	}
}

void tt_snapshot_take(struct tt_snapshot *snapshot, bool trim)
{
	tt_bounds_take(&snapshot->bounds);
	tt_snapshot_index(snapshot, trim);
}

struct tt_snapshot *tt_snapshot_create(unsigned int slots, void (*relax)(void))
{
	struct tt_snapshot *snapshot = tt_snapshot_alloc(nr_cpu_ids, tt_schema, relax);
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		if (!snapshot || !tt_snapshot_add_ring(snapshot, cpu, &per_cpu(tt_ring, cpu), slots)) {
			tt_snapshot_free(snapshot);
			return NULL;
		}
	}
	return snapshot;
}

/* Start the next trace where @bounds end, or now if that is NULL. */
static void start_after(const struct tt_bounds *bounds)
{
	unsigned int cpu;

	lockdep_assert_held(&tt_trace.mutex);
	tt_notes_emptied();
	for_each_possible_cpu(cpu) {
		struct tt_counters end = bounds ? bounds->rings[cpu].end : tt_counters_now(cpu);

		tt_trace.emptied_events += tt_events_between(&tt_trace.starts[cpu].emptied, &end);
		tt_trace.starts[cpu].emptied = end;
		tt_trace.starts[cpu].shown = end;
	}
	tt_trace.emptyings++;
	tt_trace.emptied_missed = bounds ? bounds->missed_ever : missed_ever();
	tt_trace.was_reset = false;
}

/* Nothing is left after @bounds, since the rings are frozen. */
void tt_bounds_empty(const struct tt_bounds *bounds)
{
	start_after(bounds);
	tt_clocks_read(&tt_trace.since);
	update_mirror();
	tt_schema_prune();
	if (tt_trace.hooks)
		tt_trace.hooks->emptied();
}

/* Events may have followed @bounds, and those stay. */
void tt_bounds_advance(const struct tt_bounds *bounds)
{
	/* If the trace has been emptied since, or the counter reset, it starts later already. */
	if (bounds->emptyings != tt_trace.emptyings || tt_trace.was_reset)
		return;
	start_after(bounds);
	tt_trace.since = bounds->until;
	update_mirror();
}

void tt_read_totals(struct tt_totals *totals)
{
	unsigned int cpu;

	mutex_lock(&tt_trace.mutex);
	*totals = (struct tt_totals) {
		.missed = missed_ever() - tt_trace.emptied_missed,
		.emptyings = tt_trace.emptyings,
		.emptied_events = tt_trace.emptied_events,
	};
	for_each_possible_cpu(cpu) {
		struct tt_counters then = tt_trace.starts[cpu].emptied, now = tt_counters_now(cpu);

		totals->offered += max(tt_events_between(&then, &now), 0L);
		totals->dropped += now.dropped - then.dropped;
	}
	totals->offered += totals->dropped;
	mutex_unlock(&tt_trace.mutex);
}

/* Both run with one CPU online and its interrupts off. */
static int on_suspend(TT_SYSCORE_PARAMETER)
{
	tt_clocks_read(&tt_trace.at_suspend);
	return 0;
}

static void on_resume(TT_SYSCORE_PARAMETER)
{
	unsigned int cpu;

	if (tt_arch_counter() >= tt_trace.at_suspend.ticks)
		return;

	tt_bounds_pass_reset(false);
	if (!tt_trace.was_reset)
		tt_trace.before_reset = tt_trace.at_suspend;
	tt_clocks_read(&tt_trace.after_reset);
	for_each_possible_cpu(cpu)
		tt_trace.starts[cpu].at_reset = tt_counters_now(cpu);
	tt_trace.was_reset = true;
	update_mirror();
}

TT_DEFINE_SYSCORE(syscore, .suspend = on_suspend, .resume = on_resume);

int tt_trace_init(void)
{
	tt_trace = (struct tt_trace){
		.starts = kvcalloc(nr_cpu_ids, sizeof(*tt_trace.starts), GFP_KERNEL),
	};
	if (!tt_trace.starts)
		return -ENOMEM;
	mutex_init(&tt_trace.mutex);
	mutex_lock(&tt_trace.mutex);
	tt_bounds_empty(NULL);
	mutex_unlock(&tt_trace.mutex);
	register_syscore(&syscore);
	return 0;
}

void tt_trace_exit(void)
{
	unregister_syscore(&syscore);
	tt_notes_forget();
	kvfree(tt_trace.starts);
}
