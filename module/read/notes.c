// SPDX-License-Identifier: GPL-2.0
/*
 * A recording knows things that no event tells: when it began, the names of the
 * older tasks, what its probes cost, and why the trace may be incomplete. Those
 * notes stay with the trace until it is emptied, so that it has them however it
 * leaves the kernel: by a read, a dump, a stream, or a copy of the machine's memory.
 *
 * For the last of these, the pages are linked by their physical addresses, and a
 * page or a note is complete before one store makes it reachable.
 */
#include <linux/io.h>
#include <linux/slab.h>

#include "lib/budget.h"
#include "lib/error.h"
#include "read/trace.h"

/* So many pages are outside the budget, or a trace could not be saved once memory is short. */
#define FREE_PAGES	256

static struct tt_note_page *page_at(u64 physical)
{
	return physical ? phys_to_virt(physical) : NULL;
}

static void forget(struct tt_trace *trace)
{
	struct tt_notes *notes = &trace->notes;
	struct tt_note_page *page = page_at(xchg(&notes->first, 0)), *next;

	lockdep_assert_held(&trace->mutex);
	for (; page; page = next) {
		next = page_at(page->next);
		kfree(page);
		if (notes->pages-- > FREE_PAGES)
			tt_budget_give(sizeof(*page));
	}
	notes->last = NULL;
	notes->oldest = notes->serial;
}

static int add_page(struct tt_notes *notes)
{
	u64 *link = notes->last ? &notes->last->next : &notes->first;
	size_t charge = notes->pages < FREE_PAGES ? 0 : sizeof(*notes->last);
	struct tt_shortage shortage;
	struct tt_note_page *page;

	if (tt_budget_take(charge, 0, &shortage))
		return tt_refuse(-ENOMEM, "the trace's notes need %s", shortage.text);
	page = kzalloc(sizeof(*page), GFP_KERNEL);
	if (!page) {
		tt_budget_give(charge);
		return tt_refuse(-ENOMEM, "out of memory");
	}
	/* Pairs with a dump of the memory. */
	smp_store_release(link, virt_to_phys(page));
	notes->last = page;
	notes->pages++;
	return 0;
}

static bool has_room_for(const struct tt_notes *notes, const struct tt_note *note)
{
	size_t size = sizeof(struct tt_record_head) + sizeof(note->word) + sizeof(u64);

	for (int i = 0; i < TT_NOTE_TEXTS && note->text[i]; i++)
		size += strnlen(note->text[i], TT_NOTE_TEXT_SIZE) + 1;
	return notes->last && notes->last->size + size <= sizeof(notes->last->records);
}

u64 *tt_notes_add(struct tt_trace *trace, const struct tt_note *note)
{
	struct tt_notes *notes = &trace->notes;
	char *record = NULL;

	mutex_lock(&trace->mutex);
	if (has_room_for(notes, note) || !add_page(notes)) {
		struct tt_note_page *page = notes->last;

		record = page->records + page->size;
		/* Pairs with a dump of the memory. */
		smp_store_release(&page->size, tt_note_pack(record, note) - page->records);
		WRITE_ONCE(notes->serial, notes->serial + 1);
	}
	mutex_unlock(&trace->mutex);
	return record ? (u64 *)(record + sizeof(struct tt_record_head)) : NULL;
}

void tt_notes_forget(struct tt_trace *trace)
{
	mutex_lock(&trace->mutex);
	forget(trace);
	mutex_unlock(&trace->mutex);
}

/* A crash takes no lock, and may be an oops that the machine survives. */
void tt_notes_count(struct tt_trace *trace)
{
	struct tt_notes *notes = &trace->notes;
	struct tt_note_keeper *keeper;

	atomic_inc(&notes->counting);
	smp_mb(); /* pairs with tt_notes_set_keeper(): it sees the count, or this sees its keeper */
	keeper = READ_ONCE(notes->keeper);
	if (keeper && keeper->count)
		keeper->count(keeper);
	smp_mb(); /* the keeper has been left alone before the count says so */
	atomic_dec(&notes->counting);
}

void tt_notes_set_keeper(struct tt_trace *trace, struct tt_note_keeper *keeper)
{
	struct tt_notes *notes = &trace->notes;

	mutex_lock(&trace->mutex);
	tt_notes_count(trace);
	smp_store_release(&notes->keeper, keeper); /* pairs with tt_notes_count() */
	smp_mb(); /* likewise */
	while (atomic_read_acquire(&notes->counting))
		cond_resched();
	mutex_unlock(&trace->mutex);
}

/* If a recording or a stream goes on, its notes still hold. */
void tt_notes_emptied(struct tt_trace *trace)
{
	if (!trace->notes.keeper && !trace->followers)
		forget(trace);
}

size_t tt_notes_read(struct tt_trace *trace, struct tt_notes_place *place, char *to, size_t size,
		     size_t (*write)(char *to, size_t size, const struct tt_note *note))
{
	const struct tt_notes *notes = &trace->notes;
	size_t done = 0;

	/* A stream asks all the time, and must not wait for a reader's snapshot in vain. */
	if (place->serial == READ_ONCE(notes->serial))
		return 0;

	mutex_lock(&trace->mutex);
	if (place->serial <= notes->oldest)
		*place = (struct tt_notes_place){ page_at(notes->first), 0, notes->oldest };
	for (; place->serial < notes->serial && size - done >= TT_NOTE_MAX; place->serial++) {
		const struct tt_record_head *head;
		struct tt_note note;

		if (place->offset == place->page->size) {
			place->page = page_at(place->page->next);
			place->offset = 0;
		}
		head = (const struct tt_record_head *)(place->page->records + place->offset);
		place->offset += head->size;
		if (tt_note_unpack(&note, head, (const char *)(head + 1)))
			done += write(to + done, size - done, &note);
	}
	mutex_unlock(&trace->mutex);
	return done;
}
