/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The events that tt adds to those of the kernel's rings. They have two sources: the samples, and
 * the programs that use timetrace_user.h. Each source has a thread that turns its events into
 * messages, and keeps those in a store. They join the others when the trace is saved as text
 * (text.h), copied by another tt (share.h) or streamed (stream.h).
 */
#ifndef TT_ADDED_ADDED_H
#define TT_ADDED_ADDED_H

#include "added/source.h"
#include "verbs.h"

enum { PROGRAMS, SAMPLES, SOURCES };

/**
 * struct added - the sources of one recording; all calls do nothing while it is zeros
 * @source: the sources
 * @recording: the module's side
 * @mutex: lets one thread at a time flush the sources, or copy or drop their events
 * @ready: for a stream: posted whenever the stores may have more
 * @is_over: the stores have all that they will get
 * @listener: for share.c
 */
struct added {
	struct source source[SOURCES];
	const struct recording *recording;
	pthread_mutex_t mutex;
	sem_t ready;
	_Atomic bool is_over;
	int listener;
};

/* Prepare what @options ask for; then start, before the command does. */
int added_open(struct added *a, const struct options *options, const struct recording *recording,
	       const struct tt_status *status);
int added_start(struct added *a);

static inline bool added_has_source(const struct added *a)
{
	return a->source[PROGRAMS].run || a->source[SAMPLES].run;
}

/* Wait until the stores have all events so far. With @stop, there are none after them. */
void added_flush(struct added *a, bool stop);

/* Add a line to *@gaps for each reason why events between those times are missing. */
void added_gaps(struct added *a, u64 since, u64 until, char **gaps);

/* A copy of the events between those times, in order. They and their losses add to @counts. */
struct added_event *added_copy(struct added *a, u64 since, u64 until, struct tt_counts *counts);

/* Call this while the trace is still frozen, if the recording goes on. */
void added_resume(struct added *a, bool saved);

#endif
