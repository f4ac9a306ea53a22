// SPDX-License-Identifier: GPL-2.0
/*
 * One seeded history of events and of rehearsals, into which NMIs record and freezes
 * fall. A read must show the newest real events, and count no other.
 */
#include "check.h"
#include "reading.h"
#include "ring/freeze.h"
#include "ring/rehearsal.h"
#include "timetrace.h"

#define CPUS	2
#define SLOTS	64
#define STEPS	400

/* The real events since the rings were emptied. */
static struct { unsigned int cpu; unsigned long pos; } events[STEPS * SLOTS];
static unsigned int nr_events;
static bool nmis_come;

static struct { unsigned int nmis, frozen, lapped, overwritten, only_wrapped; } met;

static void record(void)
{
	events[nr_events].cpu = native_cpu;
	events[nr_events].pos = per_cpu(tt_ring, native_cpu).head;
	tt_record("%u", nr_events++);
}

void native_before_commit(void)
{
	if (!nmis_come || !one_in(10))
		return;
	nmis_come = false;
	record();
	nmis_come = true;
	met.nmis++;
}

static u64 any_word(void *unused, unsigned int n)
{
	return native_counter();
}

static void rehearse(void)
{
	unsigned int slots = 1 + below(12), freeze_at = one_in(8) ? below(8) : 8;
	struct tt_rehearsal rehearsal;

	check(tt_rehearsal_begin(&rehearsal, tt_main_rings), "refused");
	for (unsigned int i = 0; i < 8; i++) {
		if (i == freeze_at)
			tt_freeze_hold(tt_main_rings);
		nmis_come = freeze_at == 8;
		if (tt_admit(tt_main_rings))
			tt_write(tt_main_rings, TT_ID(TT_TYPE_REHEARSED, slots * TT_SLOT_WORDS), slots,
				 any_word, NULL);
	}
	nmis_come = false;
	check(tt_rehearsal_end(&rehearsal, 8) == (freeze_at == 8), "frozen at %u", freeze_at);
	met.frozen += freeze_at < 8;
	met.lapped += freeze_at * slots > SLOTS;
}

static bool is_kept(unsigned int i)
{
	return per_cpu(tt_ring, events[i].cpu).head - events[i].pos <= SLOTS * sizeof(struct tt_slot);
}

static void read_trace(void)
{
	struct tt_reader *reader = tt_reader_open(tt_main_trace);
	struct tt_text *text = reader->text;
	const struct tt_counts *n = &text->counts;
	const struct tt_ring_bounds *ring = text->snapshot->bounds.rings;
	unsigned int kept = 0, left;

	for (unsigned int i = 0; i < nr_events; i++)
		kept += is_kept(i);
	check(n->overwritten == nr_events - kept && n->shown + n->trimmed == kept && !n->torn &&
	      !n->dropped, "%llu+%llu+%llu+%llu+%llu, with %u of %u kept", n->shown, n->trimmed,
	      n->overwritten, n->torn, n->dropped, kept, nr_events);
	check(n->overwritten || !(n->trimmed || text->snapshot->complete), "trimmed for nothing");

	left = n->trimmed;
	for (unsigned int i = 0; i < nr_events; i++) {
		if (!is_kept(i) || (left && left--))
			continue;
		check(tt_merge_peek(text->merge, &text->event) && text->event.half[2] == i, "%u", i);
		tt_merge_step(text->merge);
	}
	check(!tt_merge_peek(text->merge, &text->event), "an event too many");

	met.overwritten += !!n->overwritten;
	met.only_wrapped += kept && !n->overwritten &&
			    ring->end.head - ring->start.head > SLOTS * sizeof(struct tt_slot);
	close_reader(reader, true);
	nr_events = 0;
}

int main(int argc, char **argv)
{
	srandom(atoi(argv[1]));
	native_boot(CPUS, SLOTS);
	for (int i = 0; i < STEPS; i++) {
		native_cpu = below(CPUS);
		if (one_in(2))
			rehearse();
		else
			for (int count = below(20); count--;)
				record();
		if (!tt_freeze_state(tt_main_rings) && one_in(3))
			tt_freeze_hold(tt_main_rings);
		if (tt_freeze_state(tt_main_rings))
			read_trace();
	}
	native_unload();
	printf("nmis=%u frozen=%u lapped=%u overwritten=%u only_wrapped=%u\n", met.nmis, met.frozen,
	       met.lapped, met.overwritten, met.only_wrapped);
	return 0;
}
