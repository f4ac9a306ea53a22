/* SPDX-License-Identifier: GPL-2.0 */
/* The samples that wait to be saved, and an account of the missing ones. Any thread may call. */
#ifndef TT_SAMPLE_STORE_H
#define TT_SAMPLE_STORE_H

#include <pthread.h>

#include "util.h"

/* @message is the event's, and has @len bytes and a NUL. */
struct sample {
	struct sample *next;
	u64 ticks;
	unsigned int cpu;
	unsigned int len;
	char message[];
};

enum loss_kind {
	LOST_IN_KERNEL, LOST_THROTTLED, LOST_OVERWRITTEN, LOST_NAMES, LOST_CPU, LOSS_KINDS
};

/**
 * struct store - the store; it starts as zeros, but for @room
 * @room: past this many bytes, the oldest samples go
 * @lock: guards the rest
 * @bytes: that the samples take
 * @oldest: the list of samples, in the order of time
 * @newest: its last
 * @losses: for each kind, how many there were, and between which times
 */
struct store {
	size_t room;
	pthread_mutex_t lock;
	size_t bytes;
	struct sample *oldest;
	struct sample *newest;
	struct loss { u64 count, first, last; } losses[LOSS_KINDS];
};

/* @sample is from malloc(). */
void store_add(struct store *store, struct sample *sample);
void store_lose(struct store *store, enum loss_kind kind, struct loss loss);

/* Take out the samples up to the time @until, as a list of those from @since on. */
struct sample *store_take(struct store *store, u64 since, u64 until);

/* Free the first of a list, and return the rest. */
struct sample *sample_free(struct sample *sample);

/* Add a line to *@gaps for each reason why samples between those times are missing. */
void store_gaps(struct store *store, u64 since, u64 until, char **gaps);

#endif
