/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading one thread's ring into a store. The thread goes on writing, and is not trusted. So each
 * of its words is read once, into a copy, and no read takes more than a ring's worth of work.
 */
#ifndef TT_USER_RING_H
#define TT_USER_RING_H

#include "user/message.h"

/**
 * struct user_ring - a ring, and how far it has been read; from @pos on, it starts as zeros
 * @shared: the ring
 * @size: of its slots in bytes, which is a power of two
 * @board: has its formats
 * @tid: its thread, as tt knows it
 * @name: the thread's
 * @pos: the position of the next slot to read
 * @stalled_at: one more than the position of a slot that the last read has waited for
 * @accounted: how many events have been stored, or counted as lost
 * @latest: the latest time among those that have been stored
 * @in_trace: one more than &store.forgotten as of the last of those
 * @has_lapped: events have been overwritten
 */
struct user_ring {
	struct tt_user_ring *shared;
	u64 size;
	const struct tt_user_board *board;
	pid_t tid;
	char name[16];
	u64 pos;
	u64 stalled_at;
	u64 accounted;
	u64 latest;
	unsigned int in_trace;
	bool has_lapped;
};

/**
 * struct ring_reader - what all the rings of a recording share
 * @store: where their events go
 * @began: an older event is from outside the recording
 * @frozen_at: the time of a freeze, once all that came before it has been read; or %NEVER
 * @size: of a larger ring, only this many bytes of the newest slots are read
 * @copy: room for that, and for one slot more
 */
struct ring_reader {
	struct store *store;
	u64 began;
	u64 frozen_at;
	u64 size;
	struct tt_slot *copy;
};

/* What becomes of an event that is not whole. */
enum patience {
	WAIT_ONCE,	/* it gets until the next read, even if a signal handler's events follow it */
	WAIT_FOR_LAST,	/* it is torn, unless it is the last */
	WAIT_FOR_NONE,	/* it is torn, for the writer has gone */
};

/* Returns how many bytes of slots were new. */
u64 user_ring_read(struct user_ring *r, const struct ring_reader *reader, enum patience patience);

#endif
