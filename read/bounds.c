// SPDX-License-Identifier: GPL-2.0
/*
 * Where the trace starts.
 *
 * Emptying the rings changes nothing in them, so no writer can race with an
 * emptying. The rings' counters are only noted, as the start of the next trace.
 * The events offered to a trace are the difference between two sets of counters.
 */
#include "arch/writer.h"
#include "lib/compat.h"
#include "read/bounds.h"
#include "ring/schema.h"

static const struct tt_producer *producer;
static struct tt_bounds *mirror;

/* The last emptying. */
static DEFINE_PER_CPU(struct tt_counters, emptied);
static u64 emptied_missed, emptyings, emptied_events;

/* The start of what can be shown. Only a reset of the counter moves it past the emptying. */
static DEFINE_PER_CPU(struct tt_counters, start);
static struct tt_clocks start_clocks;

/*
 * The counter can start again from 0 when the machine wakes from a suspend.
 * Times from before and after such a reset cannot be put in one order. So the
 * trace is what was recorded after the reset or, if nothing was, what came before.
 */
static bool counter_was_reset;
static DEFINE_PER_CPU(struct tt_counters, at_reset);
static struct tt_clocks at_suspend, before_reset, after_reset;

void tt_bounds_set_producer(const struct tt_producer *new)
{
	producer = new;
}

static void update_mirror(void)
{
	unsigned int cpu;

	if (!mirror)
		return;
	mirror->since = counter_was_reset ? after_reset : start_clocks;
	mirror->until = (struct tt_clocks){};
	mirror->missed = 0;
	for_each_possible_cpu(cpu) {
		mirror->rings[cpu].emptied = per_cpu(emptied, cpu);
		mirror->rings[cpu].start = counter_was_reset ? per_cpu(at_reset, cpu) :
							       per_cpu(start, cpu);
	}
}

void tt_bounds_set_mirror(struct tt_bounds *new)
{
	mirror = new;
	update_mirror();
}

static u64 missed_ever(void)
{
	return producer ? producer->missed() : 0;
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
		if (tt_counters_now(cpu).head != per_cpu(at_reset, cpu).head)
			return true;
	return false;
}

void tt_bounds_take(struct tt_bounds *bounds)
{
	bool from_reset = counter_was_reset && recorded_since_reset();
	unsigned int cpu;

	bounds->emptyings = emptyings;
	bounds->missed_ever = missed_ever();
	bounds->missed = bounds->missed_ever - emptied_missed;
	bounds->since = from_reset ? after_reset : start_clocks;
	if (counter_was_reset && !from_reset)
		bounds->until = before_reset;
	else
		tt_clocks_read(&bounds->until);

	for_each_possible_cpu(cpu) {
		struct tt_ring_bounds *ring = &bounds->rings[cpu];

		ring->emptied = per_cpu(emptied, cpu);
		ring->start = from_reset ? per_cpu(at_reset, cpu) : per_cpu(start, cpu);
		ring->end = tt_counters_now(cpu);
	}
}

/* Start the next trace where @bounds end, or now if that is NULL. */
static void start_after(const struct tt_bounds *bounds)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct tt_counters end = bounds ? bounds->rings[cpu].end : tt_counters_now(cpu);

		emptied_events += tt_events_between(&per_cpu(emptied, cpu), &end);
		per_cpu(emptied, cpu) = end;
		per_cpu(start, cpu) = end;
	}
	emptyings++;
	emptied_missed = bounds ? bounds->missed_ever : missed_ever();
	counter_was_reset = false;
}

/* Nothing is left after @bounds, since the rings are frozen. */
void tt_bounds_empty(const struct tt_bounds *bounds)
{
	start_after(bounds);
	tt_clocks_read(&start_clocks);
	update_mirror();
	tt_schema_prune();
	if (producer)
		producer->emptied();
}

/* Events may have followed @bounds, and those stay. */
void tt_bounds_advance(const struct tt_bounds *bounds)
{
	/* If the trace has been emptied since, or the counter reset, it starts later already. */
	if (bounds->emptyings != emptyings || counter_was_reset)
		return;
	start_after(bounds);
	start_clocks = bounds->until;
	update_mirror();
}

void tt_bounds_totals(struct tt_totals *totals)
{
	unsigned int cpu;

	*totals = (struct tt_totals) {
		.missed = missed_ever() - emptied_missed,
		.emptyings = emptyings,
		.emptied_events = emptied_events,
	};
	for_each_possible_cpu(cpu) {
		struct tt_counters then = per_cpu(emptied, cpu), now = tt_counters_now(cpu);

		totals->offered += max(tt_events_between(&then, &now), 0L);
		totals->dropped += now.dropped - then.dropped;
	}
	totals->offered += totals->dropped;
}

/* Both run with one CPU online and its interrupts off. */
static int on_suspend(TT_SYSCORE_PARAMETER)
{
	tt_clocks_read(&at_suspend);
	return 0;
}

static void on_resume(TT_SYSCORE_PARAMETER)
{
	unsigned int cpu;

	if (tt_arch_counter() >= at_suspend.ticks)
		return;

	/* An earlier reset with events behind it has become the start of the trace. */
	if (counter_was_reset && recorded_since_reset()) {
		for_each_possible_cpu(cpu)
			per_cpu(start, cpu) = per_cpu(at_reset, cpu);
		start_clocks = after_reset;
		counter_was_reset = false;
	}
	if (!counter_was_reset)
		before_reset = at_suspend;
	tt_clocks_read(&after_reset);
	for_each_possible_cpu(cpu)
		per_cpu(at_reset, cpu) = tt_counters_now(cpu);
	counter_was_reset = true;
	update_mirror();
}

TT_DEFINE_SYSCORE(syscore, .suspend = on_suspend, .resume = on_resume);

int tt_bounds_init(void)
{
	tt_bounds_empty(NULL);
	register_syscore(&syscore);
	return 0;
}

void tt_bounds_exit(void)
{
	unregister_syscore(&syscore);
}
