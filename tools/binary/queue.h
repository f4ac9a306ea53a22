/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The events and notes of a binary trace that wait for their turn. The file has each
 * CPU's events in batches, and nearly in time order. The queue merges them.
 */
#ifndef TT_BINARY_QUEUE_H
#define TT_BINARY_QUEUE_H

#include "binary/read.h"
#include "binary/symbols.h"

#define QUEUE_CPUS	(1 << 16)

struct run;

/**
 * struct queue - the queue; it starts as zeros
 * @decoder: for the sink
 * @sink: where the events and notes go
 * @errors: what %pe prints
 * @symbols: for the events that are queued from now on
 * @naming: the run whose event is being handed on
 * @event: that event
 * @heap: the runs, with the one that comes next at the top
 * @count: entries in @heap
 * @room: in @heap
 * @serial: how many runs there have been
 * @bytes: the memory that the runs hold
 * @cpus: how many CPUs have had events
 * @latest: the time of the latest event that has been handed on
 * @shown: how many events have been handed on
 * @late: how many of those came too late for their place
 * @newest: for each CPU, the latest time that it has read so far
 */
struct queue {
	struct tt_decoder decoder;
	struct sink *sink;
	char errors[TT_ERROR_NAMES][TT_ERROR_NAME_SIZE];
	struct told_symbols *symbols;
	const struct run *naming;
	struct tt_event event;
	struct run *heap;
	size_t count;
	size_t room;
	u64 serial;
	size_t bytes;
	size_t cpus;
	u64 latest;
	u64 shown;
	u64 late;
	u64 newest[QUEUE_CPUS];
};

/* An event in a record is its id, and then its words. */
static inline u32 packed_id(const char *event)
{
	u32 id;

	__builtin_memcpy(&id, event, sizeof(id));
	return id;
}

static inline size_t packed_size(u32 id)
{
	return sizeof(id) + tt_id_words(id) * sizeof(u64);
}

void queue_start(struct queue *q, const struct tt_schema *schema, struct sink *sink);

/* The events must have been checked, and be in this machine's byte order. */
void queue_events(struct queue *q, unsigned int cpu, const char *events, size_t size);

/* A note that is to follow what @cpu has recorded up to @ticks; or with 0, to go at once. */
void queue_note(struct queue *q, unsigned int cpu, u64 ticks, const struct tt_note *note);

/* Hand on all that is older than @horizon; and more, if the queue has grown too large. */
void queue_hand_on(struct queue *q, u64 horizon);

/* Hand on all, and free the queue's memory. */
void queue_hand_on_rest(struct queue *q);

#endif
