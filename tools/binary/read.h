/* SPDX-License-Identifier: GPL-2.0 */
/* The one reader of binary traces, of any version. It needs neither root nor the module. */
#ifndef TT_BINARY_READ_H
#define TT_BINARY_READ_H

#include "common/decode/decode.h"
#include "common/decode/note.h"

/**
 * struct sink - who gets a trace's contents, in time order and in this machine's byte order
 * @event: the decoder has its entry, and names its addresses until the call returns
 * @note: any but a symbol. %TT_RECORD_COUNTS is the last. Version 1 has
 *	%TT_RECORD_COMMENT for all but the losses, late events and counts.
 * @horizon: optional. All that is older than @ticks has been handed on, and the stream has
 *	told of these losses so far.
 * @ignores_late: it does not matter if an event is out of its place, so the user is not told
 */
struct sink {
	void (*event)(struct sink *sink, const struct tt_decoder *decoder, const struct tt_event *event);
	void (*note)(struct sink *sink, const struct tt_note *note);
	void (*horizon)(struct sink *sink, u64 ticks, const struct tt_binary_counts *counts);
	bool ignores_late;
};

/*
 * Read the trace in @fd, until its end or until standard output has an error.
 * A damaged one is read up to the damage, and fails.
 */
int binary_read(int fd, const char *name, struct sink *sink);

#endif
