/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The drain of tt record --stream: a thread that copies the module's records to
 * the output, so that nothing else that tt has to do holds them up.
 */
#ifndef TT_DRAIN_H
#define TT_DRAIN_H

#include <pthread.h>
#include <stdatomic.h>

#include "added/stream.h"
#include "output.h"

/**
 * struct drain - the drain; it starts with @ended at -1
 * @added: writes the added events among the module's
 * @mutex: held for each write
 * @output: where the records go
 * @recording: where they come from
 * @running: one end of a pipe, which the thread closes when it ends
 * @ended: the other end, for poll()
 * @thread: the thread
 * @buffer: for its reads
 * @bytes: written so far
 * @counts: what those hold
 * @is_quiet: it is to show no progress
 * @shows_progress: on standard error
 * @read_error: why the thread could not read, or 0
 * @write_error: why it could not write, or 0
 */
struct drain {
	struct added_stream added;
	pthread_mutex_t mutex;
	struct output *output;
	struct recording *recording;
	int running;
	int ended;
	pthread_t thread;
	char *buffer;
	atomic_uint_least64_t bytes;
	struct tt_counts counts;
	bool is_quiet;
	bool shows_progress;
	int read_error;
	int write_error;
};

int drain_start(struct drain *d, struct recording *recording, struct output *output,
		struct added *added);

/* Drain what the rings hold now, and end the trace. */
int drain_finish(struct drain *d);

/* End a drain that has not been finished, or has failed. The rings keep their events. */
void drain_end(struct drain *d);

#endif
