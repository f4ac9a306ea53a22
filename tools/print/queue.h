/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The lines of a binary trace or a dump that wait for their turn. Both have each CPU's
 * events in batches, and nearly in time order. The queue merges them.
 */
#ifndef TT_PRINT_QUEUE_H
#define TT_PRINT_QUEUE_H

#include "output/decode/decode.h"
#include "util.h"

#define QUEUE_CPUS	(1 << 16)

struct run;

/**
 * struct queue - the queue; it starts as zeros, but for the first two
 * @out: where the lines go
 * @decoder: turns events into lines
 * @heap: the runs, with the one that comes next at the top
 * @count: entries in @heap
 * @room: in @heap
 * @serial: how many runs there have been
 * @bytes: the memory that the runs hold
 * @cpus: how many CPUs have had events
 * @printed: the time of the latest event that has been printed
 * @shown: how many events have been printed
 * @late: how many of those came too late for their place
 * @newest: for each CPU, the latest time that it has read so far
 */
struct queue {
	FILE *out;
	struct tt_decoder decoder;
	struct run *heap;
	size_t count;
	size_t room;
	u64 serial;
	size_t bytes;
	size_t cpus;
	u64 printed;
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

/* The kernel's names are plain ASCII. In a damaged file, put "?" for whatever else they have. */
void make_plain(char *names, size_t len);

/* The events must have been checked, and be in this machine's byte order. */
void queue_events(struct queue *q, unsigned int cpu, const char *events, size_t size);

/* Lines that are to follow what @cpu has recorded up to @ticks. */
void queue_comment(struct queue *q, unsigned int cpu, u64 ticks, const char *text, size_t len);

/* Print all that is older than @horizon; and more, if the queue has grown too large. */
void queue_print_before(struct queue *q, u64 horizon);

/* Print all, and free the queue's memory. */
void queue_print_rest(struct queue *q);

#endif
