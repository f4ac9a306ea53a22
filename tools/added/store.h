/* SPDX-License-Identifier: GPL-2.0 */
/* One source's events that wait to be saved, and an account of the missing. Any thread may call. */
#ifndef TT_ADDED_STORE_H
#define TT_ADDED_STORE_H

#include <pthread.h>

#include "common/binary.h"
#include "util.h"

#define NEVER	(~0ULL)

/**
 * struct added_event - an event, or a note that has its place among them
 * @next: in a list
 * @ticks: its time
 * @number: how many events are lost here, or the pid of a task
 * @kind: %TT_RECORD_EVENTS, %TT_RECORD_LOST or %TT_RECORD_TASK
 * @cpu: its CPU
 * @len: the bytes in @message, without the NUL
 * @message: or the task's name
 */
struct added_event {
	struct added_event *next;
	u64 ticks;
	u64 number;
	u16 kind;
	u16 cpu;
	u32 len;
	char message[];
};

enum loss_kind {
	/* of samples */
	LOST_IN_KERNEL, LOST_THROTTLED, LOST_OVERWRITTEN, LOST_NAMES, LOST_CPU,
	/* of programs */
	LOST_IN_RING, LOST_IN_STORE, LOST_TORN, LOST_UNTIMELY, LOST_FROZEN,
	LOST_THREADS, LOST_NAMESPACE, LOST_UNWATCHED, LOST_UNREACHED,
	LOSS_KINDS
};

struct stored;

/**
 * struct store - the store; it starts as zeros, but for @room and @overflow
 * @room: past this many bytes, the oldest events go
 * @overflow: the kind of loss that this is
 * @lock: guards the rest
 * @bytes: that the events take
 * @heap: the events, with the oldest at the top
 * @count: entries in @heap
 * @capacity: of @heap
 * @serial: how many events there have been; it decides between equal times
 * @untold: the lost events that have no note in @heap, and that no store_take() has told of
 * @forgotten: how often store_forget() has been called; this needs no lock
 * @losses: for each kind, how many there were, and between which times
 */
struct store {
	size_t room;
	enum loss_kind overflow;
	pthread_mutex_t lock;
	size_t bytes;
	struct stored *heap;
	size_t count;
	size_t capacity;
	u64 serial;
	u64 untold;
	_Atomic unsigned int forgotten;
	struct loss { u64 count, first, last; } losses[LOSS_KINDS];
};

/* A new event, whose message is left to the caller. */
struct added_event *added_event_new(u64 ticks, unsigned int cpu, size_t len);

/* Free the first of a list, and return the rest. */
struct added_event *added_event_free(struct added_event *event);

/* Events may come in any order. */
void store_add(struct store *store, struct added_event *event);
void store_lose(struct store *store, enum loss_kind kind, struct loss loss);

/* As store_lose(), for a program's events that leave a hole. A note at its end marks it. */
void store_hole(struct store *store, enum loss_kind kind, struct loss loss);

/*
 * The events up to the time @until, as a list in the order of time: taken out, or copied. The notes
 * in the lists that are taken add up to all that store_count() would give.
 */
struct added_event *store_take(struct store *store, u64 until);
struct added_event *store_copy(struct store *store, u64 until);

/* Add the events that were lost up to @until to @counts. Those leave out missing samples. */
void store_count(struct store *store, u64 until, struct tt_counts *counts);

/* Add a line to *@gaps for each reason why events between those times are missing. */
void store_gaps(struct store *store, u64 since, u64 until, char **gaps);

/* Drop the events, and the losses that are over. */
void store_forget(struct store *store);

#endif
