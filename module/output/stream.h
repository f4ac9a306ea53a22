/* SPDX-License-Identifier: GPL-2.0 */
/* A stream drains the rings into a binary trace while recording goes on. */
#ifndef _TT_OUTPUT_STREAM_H
#define _TT_OUTPUT_STREAM_H

#include "common/binary.h"

/* The room that one call of tt_stream_next() needs. */
#define TT_STREAM_ROOM	(TT_RECORD_MAX + 1024)

#define TT_STREAM_FULL	1024

struct tt_stream;
struct tt_trace;

/* @wake is called when a ring that had to wait can be drained again. NULL for want of memory. */
struct tt_stream *tt_stream_open(struct tt_trace *trace, void (*wake)(void *data), void *data);

/* If @saved, the events that a stream has delivered up to its end need not be kept. */
void tt_stream_close(struct tt_stream *s, bool saved);

/*
 * A *round* drains what the rings held when it began. This begins one, and
 * returns the most that it has to take from one ring, where all of it is %TT_STREAM_FULL.
 */
unsigned long tt_stream_round(struct tt_stream *s);

/* Make the round's next records at @to, and return their size; 0 when the round is over. */
size_t tt_stream_next(struct tt_stream *s, char *to);

/* An address may have changed hands. This needs no lock. */
void tt_stream_code_changed(struct tt_stream *s);

/* Have the stream end with what the rings hold now. That may take more rounds. */
void tt_stream_finish(struct tt_stream *s);

enum tt_stream_state {
	TT_STREAM_RUNNING,
	TT_STREAM_FINISHING,	/* the last events are to come */
	TT_STREAM_CLOSING,	/* the last notes are to come */
	TT_STREAM_FINISHED,
	TT_STREAM_CUT_SHORT,	/* a suspend has reset the counter */
};

enum tt_stream_state tt_stream_state(const struct tt_stream *s);

#endif /* _TT_OUTPUT_STREAM_H */
