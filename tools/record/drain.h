/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The drain of tt record --stream: a thread that copies the module's records to
 * the output, so that nothing else that tt has to do holds them up.
 */
#ifndef TT_DRAIN_H
#define TT_DRAIN_H

#include <pthread.h>
#include <stdatomic.h>

#include "record/save.h"

/**
 * struct drain - the drain; it starts with @stream and @ended at -1
 * @output: where the records go
 * @stream: the module's file
 * @running: one end of a pipe, which the thread closes when it ends
 * @ended: the other end, for poll()
 * @thread: the thread
 * @buffer: for its reads
 * @mutex: guards @notes and @notes_size
 * @notes: records of tt's own that wait to be written
 * @notes_size: their size
 * @bytes: written so far
 * @counts: what those hold
 * @shows_progress: on standard error
 * @read_error: why the thread could not read, or 0
 * @write_error: why it could not write, or 0
 */
struct drain {
	struct output *output;
	int stream;
	int running;
	int ended;
	pthread_t thread;
	char *buffer;
	pthread_mutex_t mutex;
	char *notes;
	size_t notes_size;
	atomic_uint_least64_t bytes;
	struct counts counts;
	bool shows_progress;
	int read_error;
	int write_error;
};

int drain_start(struct drain *d, struct output *output);

/* Add comment lines to the trace: at once, or behind all its events. */
void drain_note(struct drain *d, const char *lines, bool at_end);

/* Drain what the rings hold now, and end the trace. Once it is safe, they need not keep it. */
int drain_finish(struct drain *d);

/* End a drain that has not been finished, or has failed. The rings keep their events. */
void drain_close(struct drain *d);

#endif
