/* SPDX-License-Identifier: GPL-2.0 */
/* A source of added events: a thread that works in rounds, and the store that it fills. */
#ifndef TT_ADDED_SOURCE_H
#define TT_ADDED_SOURCE_H

#include <semaphore.h>

#include "added/clocks.h"
#include "added/store.h"
#include "recording.h"

/* Why there is a round. After FLUSH, the store has all events so far; after STOP, all. */
enum errand { ROUTINE, FLUSH, STOP };

/**
 * struct source - a source; all calls do nothing while @run is NULL
 * @recording: that its events belong to
 * @key: that another tt must show to get them; 0 without the module
 * @start: called just before the thread starts, or NULL
 * @run: the thread's function
 * @data: for those
 * @store: its events
 * @began: when the thread was started
 * @wake: an eventfd that the thread polls; it is readable when there is an errand
 * @done: posted when the errand is done
 * @ready: posted after every round, or NULL
 * @horizon: the time before which no more events will come into the store
 * @progress: the thread adds to this for as long as it is not stuck
 * @is_stopping: the errand is, or was, STOP
 * @is_stuck: the thread has been given up
 */
struct source {
	const struct recording *recording;
	u64 key;
	void (*start)(void *data);
	void *(*run)(void *data);
	void *data;
	struct store store;
	struct tt_clocks began;
	int wake;
	sem_t done;
	sem_t *ready;
	_Atomic u64 horizon;
	_Atomic unsigned long progress;
	_Atomic bool is_stopping;
	_Atomic bool is_stuck;
};

int source_start(struct source *s);

/* There will be events. Whoever else saves the recording's trace then knows that it lacks them. */
void source_announce(struct source *s);

/* Have the thread do an errand, and wait for it. One thread at a time may call. */
void source_flush(struct source *s, bool stop);

/* For the thread: once @wake is readable; and after each round. */
enum errand source_errand(struct source *s);
void source_end_round(struct source *s, enum errand done, u64 horizon);

#endif
