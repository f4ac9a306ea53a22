/* SPDX-License-Identifier: GPL-2.0 */
/* Saving a recording's trace as text. */
#ifndef TT_SAVE_H
#define TT_SAVE_H

#include "added/store.h"
#include "output.h"
#include "recording.h"

#define DEFAULT_OUTPUT	"timetrace.tt"
#define FREEZE_MARK	"timetrace frozen"
#define LACKS_ADDED	"it lacks the samples and the programs' events, which only the recording's own tt had\n"

/**
 * struct text - what is saved with the text that a recording has open
 * @notes: the lines that follow the events
 * @notes_size: their size
 * @added: to be put in among the events, and freed
 * @counts: of the trace with those
 * @has_mark: set if the trace starts with, or soon has, the event FREEZE_MARK
 */
struct text {
	char *notes;
	size_t notes_size;
	struct added_event *added;
	const struct tt_counts *counts;
	bool has_mark;
};

int save_trace(struct recording *recording, struct text *text, struct output *out);

#endif
