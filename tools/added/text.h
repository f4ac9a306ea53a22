/* SPDX-License-Identifier: GPL-2.0 */
/* Added events as the lines of a text trace. */
#ifndef TT_ADDED_TEXT_H
#define TT_ADDED_TEXT_H

#include "added/store.h"

/* Write the events of a list up to the time @ticks, and free them. */
void added_put(FILE *file, struct added_event **list, u64 ticks);

/* Write the whole lines of a trace from @text to @end, with those events and with new @counts. */
void added_put_among(FILE *file, char *text, char *end, struct added_event **list,
		     const struct tt_counts *counts);

#endif
