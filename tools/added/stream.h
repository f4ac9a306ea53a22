/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Added events as the records of a binary trace. A thread writes them as they come, for the module
 * may have nothing to say for a second at a time.
 */
#ifndef TT_ADDED_STREAM_H
#define TT_ADDED_STREAM_H

#include "added/added.h"

/**
 * struct added_stream - the stream
 * @write: writes whole records, and is called by the thread
 * @added: the events, or NULL until the start
 * @thread: the thread, if @is_running
 * @is_running: it has been started, and not joined
 * @horizon: the time before which all events have been written
 */
struct added_stream {
	void (*write)(struct added_stream *stream, const char *records, size_t size);
	struct added *added;
	pthread_t thread;
	bool is_running;
	_Atomic u64 horizon;
};

int added_stream_start(struct added_stream *s, struct added *added);

/* Stop the sources, and wait until their last events have been written. */
void added_stream_end(struct added_stream *s);

/*
 * Call this before writing the @size bytes of the module's @records. It holds their horizons back for
 * the added events that are yet to come. If they end the trace, it ends the stream.
 */
void added_stream_before(struct added_stream *s, char *records, size_t size);

#endif
