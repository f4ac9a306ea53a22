/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The calls in programs that return probes are following. The kernel keeps no room for
 * them, and tells nobody when longjmp() or an exit leaves one. So they share one table,
 * where a call that finds no free place takes that of the oldest.
 *
 * A place is taken by exchanging its key for %TT_CALL_BUSY, and then belongs to one task.
 */
#ifndef _TT_PROBE_USER_CALLS_H
#define _TT_PROBE_USER_CALLS_H

#include <linux/hash.h>

#include "probe/hit.h"

#define TT_USER_CALL_BITS	13
#define TT_USER_CALL_WAYS	8	/* a call is in one of so many places in a row */

enum { TT_CALL_FREE, TT_CALL_BUSY, TT_CALL_KEYED };

/**
 * struct tt_user_call - a place in the table
 * @key: of the call that is here
 * @evicted: a bit for each of the keys that are at home here and have lost their place
 * @room: for a &struct tt_call of any size
 */
struct tt_user_call {
	u64 key;
	unsigned long evicted;
	u64 room[sizeof(struct tt_call) / sizeof(u64) + TT_PROBE_MAX_ARGS + TT_SLOT_WORDS];
};

#define TT_USER_CALLS_SIZE \
	((BIT(TT_USER_CALL_BITS) + TT_USER_CALL_WAYS) * sizeof(struct tt_user_call))

extern struct tt_user_call *tt_user_calls;

/* The table lasts while it has users. Call these under the registry's mutex. */
int tt_user_calls_get(void);
void tt_user_calls_put(void);

/* Of the current task's call that began at @sp. @salt is odd, random, and the probe's own. */
static __always_inline u64 tt_user_call_key(u64 salt, unsigned long sp)
{
	u64 task = current->pid * salt;

	/* Pids and stacks both come in even steps, which some salts would map to few places. */
	return (sp + (task ^ task >> 32)) * GOLDEN_RATIO_64 | TT_CALL_KEYED;
}

static __always_inline struct tt_user_call *tt_user_call_home(u64 key)
{
	return &tt_user_calls[key >> (64 - TT_USER_CALL_BITS)];
}

static __always_inline bool tt_user_call_take(struct tt_user_call *place, u64 key)
{
	return cmpxchg_acquire(&place->key, key, TT_CALL_BUSY) == key;
}

/* Give a place back, with a call's key or as %TT_CALL_FREE. */
static __always_inline void tt_user_call_leave(struct tt_user_call *place, u64 key)
{
	smp_store_release(&place->key, key); /* pairs with tt_user_call_take() */
}

/* Take the place of the call with @key, or return NULL. */
static __always_inline struct tt_user_call *tt_user_call_find(u64 key)
{
	struct tt_user_call *place = tt_user_call_home(key), *end = place + TT_USER_CALL_WAYS;

	for (; place < end; place++)
		if (likely(READ_ONCE(place->key) == key) && tt_user_call_take(place, key))
			return place;
	return NULL;
}

/* Take a place for a new call with @key. Returns NULL if other tasks have been quicker. */
struct tt_user_call *tt_user_call_make_room(u64 key);

/* May the call with @key have lost its place to a newer one? */
bool tt_user_call_was_evicted(u64 key);

#endif /* _TT_PROBE_USER_CALLS_H */
