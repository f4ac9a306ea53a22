// SPDX-License-Identifier: GPL-2.0
/*
 * One seeded history of events, reads and suspends, some of which restart the
 * counter. A trace is the events of the last stretch between restarts that has any.
 */
#include "check.h"
#include "reading.h"
#include "ring/freeze.h"
#include "timetrace.h"

#define CPUS	2
#define SLOTS	64
#define STEPS	400

/* The events of that stretch, and how many came before it since the rings were emptied. */
static struct { u64 ticks; unsigned int cpu; } events[STEPS * 3 * SLOTS];
static unsigned int nr_events, earlier;

/* Restarts since the latest event. */
static unsigned int restarts;

/* In this history every event takes so many slots. */
static unsigned int width;

/* What the reads of this history have met. */
static struct { unsigned int wrapped_after, nothing_after, twice, trimmed; } met;

static void record(void)
{
	if (restarts) {
		earlier += nr_events;
		nr_events = restarts = 0;
	}
	native_cpu = below(CPUS);
	if (width == 1)
		tt_record("%u", nr_events);
	else
		tt_record("%u %llu %d", nr_events, 0ULL, 0);
	events[nr_events].ticks = native_ticks;
	events[nr_events++].cpu = native_cpu;
}

static void suspend(bool restart)
{
	msleep(20);
	check(!native_syscore->suspend(), "refused");
	native_ticks = restart ? below(1000) : native_ticks + below(1000);
	native_syscore->resume();
	restarts += restart;
}

/* What should become of the events. Those that are shown are the newest. */
static struct tt_counts expected_counts(void)
{
	struct tt_counts n = { .trimmed = earlier };
	unsigned int kept[CPUS] = { }, oldest[CPUS] = { }, complete = 0;

	for (unsigned int i = nr_events; i--;) {
		unsigned int cpu = events[i].cpu;

		if (kept[cpu] == SLOTS / width) {
			n.overwritten++;
			complete = max(complete, oldest[cpu]);
		} else {
			kept[cpu]++;
			oldest[cpu] = i;
		}
	}
	n.shown = nr_events - complete;
	n.trimmed += nr_events - n.overwritten - n.shown;
	return n;
}

static void read_trace(bool finish)
{
	struct tt_counts wanted = expected_counts(), *n;
	const struct tt_bounds *bounds;
	struct tt_reader *reader;
	struct tt_text *text;

	tt_freeze_hold(tt_main_rings);
	reader = tt_reader_open(tt_main_trace);
	text = reader->text;
	bounds = &text->snapshot->bounds;
	n = &text->counts;
	check(!memcmp(n, &wanted, sizeof(wanted)), "%llu+%llu+%llu+%llu, not %llu+%llu+%llu+0",
	      n->shown, n->overwritten, n->trimmed, n->torn,
	      wanted.shown, wanted.overwritten, wanted.trimmed);

	/* The header's two clock lines must be of the same stretch as the events. */
	check(bounds->since.ticks < bounds->until.ticks, "the clocks run backward");
	for (unsigned int i = nr_events - n->shown; i < nr_events; i++) {
		u64 ticks = events[i].ticks;

		check(tt_merge_peek(text->merge, &text->event) && text->event.word[0] == ticks,
		      "event %u of %u", i, nr_events);
		check(bounds->since.ticks < ticks && ticks < bounds->until.ticks, "%llu", ticks);
		tt_merge_step(text->merge);
	}
	check(!tt_merge_peek(text->merge, &text->event), "an event too many");

	met.wrapped_after += earlier && n->overwritten;
	met.nothing_after += restarts && n->shown;
	met.twice += restarts > 1 && earlier;
	met.trimmed += !!earlier;
	close_reader(reader, finish);
	if (finish)
		nr_events = earlier = restarts = 0;
}

/* A stream begins in the present stretch, and what it has saved leaves the rings. */
static void stream_trace(void)
{
	struct tt_ring_bounds rings[CPUS];
	struct tt_bounds bounds = { .rings = rings };

	tt_read_follow(tt_main_trace, &bounds);
	check(bounds.since.ticks < bounds.until.ticks && bounds.until.ticks <= native_ticks,
	      "the stream begins in another stretch");
	tt_read_unfollow(tt_main_trace, &bounds);
	nr_events = earlier = restarts = 0;
}

int main(int argc, char **argv)
{
	srandom(atoi(argv[1]));
	width = 1 + below(2);
	native_boot(CPUS, SLOTS);
	for (int i = 0; i < STEPS; i++) {
		if (one_in(2))
			suspend(!one_in(4));
		else
			for (int count = below(one_in(2) ? 4 : 3 * SLOTS); count--;)
				record();
		if (one_in(2))
			read_trace(one_in(4));
		else if (one_in(10))
			stream_trace();
	}
	native_unload();
	printf("wrapped_after=%u nothing_after=%u twice=%u trimmed=%u\n",
	       met.wrapped_after, met.nothing_after, met.twice, met.trimmed);
	return 0;
}
