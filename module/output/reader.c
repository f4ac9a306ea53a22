// SPDX-License-Identifier: GPL-2.0
/* A part in the shared read, together with the memory that printing it takes. */
#include <linux/sched.h>
#include <linux/slab.h>

#include "output/reader.h"
#include "read/share.h"
#include "ring/freeze.h"

/* A reader of a snapshot that stays the caller's; or NULL, also if there is no snapshot. */
struct tt_reader *tt_reader_create(struct tt_trace *trace, const struct tt_snapshot *snapshot)
{
	struct tt_reader *reader = snapshot ? kvmalloc(sizeof(*reader), GFP_KERNEL) : NULL;

	if (!reader)
		return NULL;
	reader->trace = trace;
	reader->own_snapshot = NULL;
	reader->notes = (struct tt_notes_place){};
	reader->text = tt_text_alloc();
	if (!reader->text) {
		kvfree(reader);
		return NULL;
	}
	tt_text_start(reader->text, snapshot);
	return reader;
}

/*
 * The caller has taken a hold. It must give the hold up with tt_read_leave(),
 * even if this returns NULL for want of memory.
 */
struct tt_reader *tt_reader_open(struct tt_trace *trace)
{
	return tt_reader_create(trace, tt_read_join(trace));
}

/* A reader of a private snapshot, or NULL if there is none. This takes the snapshot over. */
struct tt_reader *tt_reader_open_on(struct tt_trace *trace, struct tt_snapshot *own_snapshot)
{
	struct tt_reader *reader = tt_reader_create(trace, own_snapshot);

	if (reader)
		reader->own_snapshot = own_snapshot;
	else
		tt_snapshot_free(own_snapshot);
	return reader;
}

/* Put the next lines into @reader->buf, and return their length; 0 at the end. */
size_t tt_reader_fill(struct tt_reader *reader)
{
	return tt_text_fill(reader->text, reader->buf, sizeof(reader->buf)) ?:
	       tt_notes_read(reader->trace, &reader->notes, reader->buf, sizeof(reader->buf), tt_note_line);
}

void tt_reader_free(struct tt_reader *reader)
{
	if (!reader)
		return;
	tt_text_free(reader->text);
	tt_snapshot_free(reader->own_snapshot);
	kvfree(reader);
}

/* The work of tt_get_messages(). */
int tt_reader_messages(char *buf, size_t size)
{
	const char *separator = "";
	struct tt_reader *reader;
	struct tt_text *text;
	size_t used = 0;

	if (!size)
		return 0;
	buf[0] = '\0';

	tt_freeze_hold(tt_main_rings);
	reader = tt_reader_open(tt_main_trace);
	text = reader ? reader->text : NULL;
	while (text && used < size - 1 && tt_merge_peek(text->merge, &text->event)) {
		tt_decode_message(&text->decoder, &text->event, reader->buf, TT_LINE_MAX);
		used += scnprintf(buf + used, min_t(size_t, size - used, INT_MAX), "%s%s",
				  separator, reader->buf);
		separator = "; ";
		tt_merge_step(text->merge);
		cond_resched();
	}
	tt_read_leave(tt_main_trace, false);
	tt_reader_free(reader);
	return text ? 0 : -ENOMEM;
}
