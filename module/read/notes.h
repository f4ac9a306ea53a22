/* SPDX-License-Identifier: GPL-2.0 */
/* The notes that are kept with a trace. See notes.c. */
#ifndef _TT_READ_NOTES_H
#define _TT_READ_NOTES_H

#include <linux/atomic.h>

#include "common/atlas.h"
#include "common/decode/note.h"

struct tt_trace;

/* The recording that is under way. Its call, if any, updates the counts in its notes. */
struct tt_note_keeper {
	void (*count)(struct tt_note_keeper *keeper);
};

/**
 * struct tt_notes - the notes
 * @first: the physical address of the first page, or 0
 * @last: the last page
 * @pages: how many there are
 * @serial: of the next note
 * @oldest: the serial number of the first note
 * @keeper: or NULL
 * @counting: calls of tt_notes_count() that are under way
 */
struct tt_notes {
	u64 first;
	struct tt_note_page *last;
	size_t pages;
	u64 serial;
	u64 oldest;
	struct tt_note_keeper *keeper;
	atomic_t counting;
};

/* A reader's place among the notes. It starts as zeros. */
struct tt_notes_place {
	const struct tt_note_page *page;
	size_t offset;
	u64 serial;
};

/*
 * Returns the note's words, or NULL after tt_refuse(). Only a keeper may use
 * them, and only until tt_notes_forget() or until it ceases to be the keeper.
 */
u64 *tt_notes_add(struct tt_trace *trace, const struct tt_note *note);
void tt_notes_forget(struct tt_trace *trace);

/* The old keeper, if any, counts for the last time. */
void tt_notes_set_keeper(struct tt_trace *trace, struct tt_note_keeper *keeper);

/*
 * Have @write turn the next notes into at most @size bytes at @to, and return how many.
 * It is always given room for %TT_NOTE_MAX. The result is 0 only after the last note.
 */
size_t tt_notes_read(struct tt_trace *trace, struct tt_notes_place *place, char *to, size_t size,
		     size_t (*write)(char *to, size_t size, const struct tt_note *note));

/* These need the trace's mutex, or for the first, a crash. */
void tt_notes_count(struct tt_trace *trace);
void tt_notes_emptied(struct tt_trace *trace);

#endif /* _TT_READ_NOTES_H */
