// SPDX-License-Identifier: GPL-2.0
/*
 * The reader's side of the rings: find the whole events, count the lost ones,
 * and put each ring's events in time order. Taking a view changes nothing but
 * the view, and neither allocates nor waits, so a panic can take one while a
 * reader has another.
 */
#include <linux/overflow.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "probe/registry.h"
#include "read/snapshot.h"

#define SLOT		sizeof(struct tt_slot)
#define RELAX_EVERY	4096

/* The last emptying. Writers never notice one: it only moves the trace's start. */
static DEFINE_PER_CPU(struct tt_cut, emptied);
static struct tt_clocks emptied_clocks;
static u64 emptied_missed;

static struct tt_cut cut_now(const struct tt_ring *ring)
{
	return (struct tt_cut) {
		.head = READ_ONCE(ring->head),
		.extra = READ_ONCE(ring->extra),
		.dropped = READ_ONCE(ring->dropped),
	};
}

static long events_between(const struct tt_cut *start, const struct tt_cut *end)
{
	return (end->head - start->head) / SLOT - (end->extra - start->extra);
}

static bool has_wrapped(const struct tt_ring_view *rv)
{
	return rv->first != rv->start.head;
}

static bool slot_is_whole(const struct tt_slot *slot, unsigned long pos)
{
	return smp_load_acquire(&slot->seq) == (u32)pos; /* B: pairs with tt_commit() */
}

/* Is the slot at @pos the second or a later one of an event? */
static bool continues(const struct tt_ring *ring, unsigned long pos)
{
	const struct tt_slot *slot = tt_ring_slot(ring, pos);

	return slot_is_whole(slot, pos) && !READ_ONCE(slot->id);
}

/* The id of the event that starts at @pos, or 0 if no whole one does. */
static __always_inline u32 event_at(const struct tt_ring *ring, unsigned long pos)
{
	const struct tt_slot *slot = tt_ring_slot(ring, pos);
	unsigned int words;
	u32 id;

	if (!slot_is_whole(slot, pos))
		return 0;
	id = READ_ONCE(slot->id);
	for (words = TT_SLOT_WORDS; words < tt_id_words(id); words += TT_SLOT_WORDS) {
		pos += SLOT;
		if (!continues(ring, pos))
			return 0;
	}
	return id;
}

static void relax_sometimes(const struct tt_view *view, unsigned int *steps)
{
	if (!(++*steps % RELAX_EVERY))
		view->relax();
}

/* The time from which a ring that has wrapped is complete. */
static u64 complete_from(const struct tt_view *view, const struct tt_ring_view *rv)
{
	unsigned int steps = 0;
	unsigned long pos;

	for (pos = rv->first; pos < rv->end.head; pos += SLOT) {
		u32 id = event_at(rv->ring, pos);

		/* A backdated time says nothing of when the ring got this far. */
		if (id && !(id & TT_ID_BACKDATED))
			return tt_view_ticks(rv, pos - rv->first);
		relax_sometimes(view, &steps);
	}
	return 0;
}

struct sorting {
	const struct tt_view *view;
	const struct tt_ring_view *rv;
	unsigned int steps;
};

static int compare_entries(const void *pa, const void *pb, const void *priv)
{
	struct sorting *sorting = (struct sorting *)priv;
	u32 a = *(const u32 *)pa, b = *(const u32 *)pb;
	u64 ticks_a = tt_view_ticks(sorting->rv, a);
	u64 ticks_b = tt_view_ticks(sorting->rv, b);

	relax_sometimes(sorting->view, &sorting->steps);
	if (ticks_a != ticks_b)
		return ticks_a < ticks_b ? -1 : 1;
	return (a > b) - (a < b);
}

/* Divide what a ring was offered into shown, trimmed, torn and overwritten. */
static void count_ring(struct tt_counts *counts, const struct tt_ring_view *rv,
		       long found, long gaps)
{
	long shown = rv->nr_prompt + rv->nr_late;
	long lost = max(events_between(&rv->start, &rv->end) - found, gaps);
	long torn = has_wrapped(rv) ? gaps : lost;

	counts->shown += shown;
	counts->trimmed += found - shown;
	counts->torn += torn;
	counts->overwritten += lost - torn;
	counts->dropped += rv->end.dropped - rv->start.dropped;
}

/*
 * Nearly all events are in time order already. The rest were backdated, or
 * were interrupted between reading the time and claiming a slot, and only
 * those need sorting.
 */
static void index_ring(struct tt_view *view, struct tt_ring_view *rv)
{
	const struct tt_ring *ring = rv->ring;
	u32 *const top = rv->index + tt_ring_slots(ring);
	u32 *prompt = rv->index, *late = top;
	u64 trim = view->trim ? view->complete : 0, newest = 0;
	struct sorting sorting = { view, rv };
	unsigned long pos = rv->first;
	unsigned int steps = 0;
	long found = 0, gaps = 0;
	bool in_gap = false;

	/* The tail of an overwritten event is not a torn one. */
	while (has_wrapped(rv) && pos < rv->end.head && continues(ring, pos))
		pos += SLOT;

	for (; pos < rv->end.head; pos += SLOT) {
		u32 id = event_at(ring, pos), entry = pos - rv->first;
		u64 ticks = tt_view_ticks(rv, entry);

		relax_sometimes(view, &steps);
		gaps += !id && !in_gap;
		in_gap = !id;
		if (!id)
			continue;
		found++;
		if (tt_id_words(id) > TT_SLOT_WORDS)
			pos += (tt_id_slots(id) - 1) * SLOT;

		if (id & TT_ID_BACKDATED) {
			*--late = entry;
		} else if (ticks < trim) {
			/* Backdated events go by when they were recorded: before this one. */
			if (prompt == rv->index)
				late = top;
		} else if (ticks < newest) {
			*--late = entry;
		} else {
			*prompt++ = entry;
			newest = ticks;
		}
	}

	rv->nr_prompt = prompt - rv->index;
	rv->nr_late = top - late;
	sort_r(late, rv->nr_late, sizeof(*late), compare_entries, NULL, &sorting);
	count_ring(&view->counts, rv, found, gaps);
}

/* The caller has frozen the rings, and has drained them if it can wait. */
void tt_view_take(struct tt_view *view, bool trim)
{
	unsigned int cpu;

	view->trim = trim;
	view->complete = 0;
	view->missed = tt_probes_missed();
	view->counts = (struct tt_counts) { .missed = view->missed - emptied_missed };
	view->since = emptied_clocks;
	tt_clocks_read(&view->now);

	for_each_possible_cpu(cpu) {
		struct tt_ring_view *rv = &view->rings[cpu];

		rv->start = per_cpu(emptied, cpu);
		rv->end = cut_now(rv->ring);
		rv->first = rv->end.head - min(rv->end.head - rv->start.head, rv->ring->mask + 1);
		if (has_wrapped(rv))
			view->complete = max(view->complete, complete_from(view, rv));
	}
	for_each_possible_cpu(cpu) {
		index_ring(view, &view->rings[cpu]);
		view->relax();
	}
}

/*
 * A: a head that covers every claim whose data the caller may have just read.
 *
 * A weakly ordered writer has no barrier behind its claim, so the reader pays
 * instead, by writing the head. If a claim came after that write it has read
 * from it, and its stores, whose address depends on that read, came too late
 * to be seen. x86 keeps stores in order, and its unlocked claim would not
 * survive a write from another CPU.
 */
static unsigned long head_after_copy(const struct tt_ring *ring)
{
	if (!IS_ENABLED(CONFIG_X86))
		return atomic_long_fetch_add_release(0, (atomic_long_t *)&ring->head);
	smp_rmb(); /* A: pairs with tt_claim() */
	return READ_ONCE(ring->head);
}

/*
 * Copy out an indexed event. This fails only if a writer that could not be
 * waited for has claimed its slots since.
 */
bool tt_view_fetch(const struct tt_ring_view *rv, u32 entry, struct tt_event *event)
{
	const struct tt_ring *ring = rv->ring;
	unsigned long start = rv->first + entry, pos = start;
	unsigned int i = 0;

	event->cpu = rv->cpu;
	event->id = READ_ONCE(tt_ring_slot(ring, pos)->id);
	do {
		const struct tt_slot *slot = tt_ring_slot(ring, pos);

		if (READ_ONCE(slot->seq) != (u32)pos)
			return false;
		memcpy(&event->word[i], slot->word, sizeof(slot->word));
		i += TT_SLOT_WORDS;
		pos += SLOT;
	} while (i < tt_id_words(event->id));

	return head_after_copy(ring) - start <= ring->mask + 1;
}

/* Start the next trace where @view ends, or now if it is NULL. */
void tt_view_empty(const struct tt_view *view)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(emptied, cpu) = view ? view->rings[cpu].end :
					       cut_now(&per_cpu(tt_ring, cpu));
	emptied_missed = view ? view->missed : tt_probes_missed();
	tt_clocks_read(&emptied_clocks);
}

/* The counts since the last emptying that can be had without freezing. */
void tt_view_totals(u64 *offered, u64 *dropped, u64 *missed)
{
	unsigned int cpu;

	*offered = 0;
	*dropped = 0;
	*missed = tt_probes_missed() - emptied_missed;
	for_each_possible_cpu(cpu) {
		struct tt_cut start = per_cpu(emptied, cpu);
		struct tt_cut now = cut_now(&per_cpu(tt_ring, cpu));

		*offered += max(events_between(&start, &now), 0L);
		*dropped += now.dropped - start.dropped;
	}
	*offered += *dropped;
}

void tt_view_free(struct tt_view *view)
{
	unsigned int cpu;

	if (!view)
		return;
	for_each_possible_cpu(cpu)
		kvfree(view->rings[cpu].index);
	kvfree(view);
}

struct tt_view *tt_view_alloc(void (*relax)(void))
{
	struct tt_view *view = kvzalloc(struct_size(view, rings, nr_cpu_ids), GFP_KERNEL);
	unsigned int cpu;

	if (!view)
		return NULL;
	view->relax = relax;
	for_each_possible_cpu(cpu) {
		struct tt_ring_view *rv = &view->rings[cpu];

		rv->ring = &per_cpu(tt_ring, cpu);
		rv->cpu = cpu;
		rv->index = kvmalloc_array(tt_ring_slots(rv->ring), sizeof(*rv->index),
					   GFP_KERNEL | __GFP_NOWARN);
		if (!rv->index) {
			tt_view_free(view);
			return NULL;
		}
	}
	return view;
}
