/* SPDX-License-Identifier: GPL-2.0 */
/* What a task needs to print the trace: a part in the shared read, and buffers. */
#ifndef _TT_OUTPUT_READER_H
#define _TT_OUTPUT_READER_H

#include <linux/sizes.h>

#include "output/text.h"

/**
 * struct tt_reader - one pass through a trace as text, in process context
 * @trace: the trace
 * @text: the place in the trace, at its start after tt_reader_open()
 * @own_snapshot: a private snapshot, or NULL if this reader uses the shared one
 * @notes: the place among the notes, which follow the events
 * @buf: room for the caller to format lines in
 */
struct tt_reader {
	struct tt_trace *trace;
	struct tt_text *text;
	struct tt_snapshot *own_snapshot;
	struct tt_notes_place notes;
	char buf[SZ_32K - 64];
};

struct tt_reader *tt_reader_create(struct tt_trace *trace, const struct tt_snapshot *snapshot);
struct tt_reader *tt_reader_open(struct tt_trace *trace);
struct tt_reader *tt_reader_open_on(struct tt_trace *trace, struct tt_snapshot *own_snapshot);
size_t tt_reader_fill(struct tt_reader *reader);
void tt_reader_free(struct tt_reader *reader);
int tt_reader_messages(char *buf, size_t size);

#endif /* _TT_OUTPUT_READER_H */
