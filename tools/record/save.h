/* SPDX-License-Identifier: GPL-2.0 */
/* Saving a recording's trace as text. */
#ifndef TT_SAVE_H
#define TT_SAVE_H

#include "output.h"
#include "recording.h"
#include "sample/store.h"

#define DEFAULT_OUTPUT	"timetrace.tt"
#define FREEZE_MARK	"timetrace frozen"

/**
 * struct text - what is saved with the text that a recording has open
 * @notes: the lines that follow the events
 * @notes_size: their size
 * @samples: to be put in among the events, and freed
 * @shown: how many events there are with those
 * @has_mark: set if the trace starts with, or soon has, the event FREEZE_MARK
 */
struct text {
	char *notes;
	size_t notes_size;
	struct sample *samples;
	u64 shown;
	bool has_mark;
};

int save_trace(struct recording *recording, struct text *text, struct output *out);

#endif
