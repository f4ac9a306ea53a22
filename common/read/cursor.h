/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The one walker of a ring: snapshots, the merge, streams and tt recover all find
 * their events with it. A cursor changes no slot and waits for nothing, so it works
 * in a panic. module/ring/writer.h explains positions, whole slots and the barriers.
 */
#ifndef _TT_COMMON_CURSOR_H
#define _TT_COMMON_CURSOR_H

#include <linux/atomic.h>

#include "arch/machine.h"
#include "common/event.h"

#define TT_SLOT	sizeof(struct tt_slot)

/**
 * struct tt_cursor - a place in a ring. It is small, so that a loop keeps it in registers.
 * @slots: the ring's
 * @mask: the ring's
 * @pos: the position of the slot that comes next
 */
struct tt_cursor {
	const void *slots;
	unsigned long mask;
	unsigned long pos;
};

static __always_inline struct tt_cursor tt_cursor_at(const struct tt_ring *ring, unsigned long pos)
{
	return (struct tt_cursor){ ring->slots, ring->mask, pos };
}

static __always_inline const struct tt_slot *tt_cursor_slot(struct tt_cursor cursor)
{
	return cursor.slots + (cursor.pos & cursor.mask);
}

static __always_inline bool tt_slot_is_whole(const struct tt_slot *slot, unsigned long pos)
{
	return smp_load_acquire(&slot->seq) == (u32)pos; /* B: pairs with tt_commit() */
}

/* Is the cursor at the second or a later slot of an event? */
static __always_inline bool tt_cursor_is_in_tail(struct tt_cursor cursor)
{
	const struct tt_slot *slot = tt_cursor_slot(cursor);

	return tt_slot_is_whole(slot, cursor.pos) && !READ_ONCE(slot->id);
}

/* Word by word, since a call of memcpy() would cost more than all the rest. */
static __always_inline void tt_copy_slot(void *to, const struct tt_slot *slot)
{
#pragma GCC unroll 3
	for (int i = 0; i < TT_SLOT_WORDS; i++)
		__builtin_memcpy(to + i * sizeof(u64), &(u64){ READ_ONCE(slot->word[i]) }, sizeof(u64));
}

/*
 * The cursor is at a whole slot, in which an event of @size bytes starts. If the rest
 * is whole too, move past it. With @copy, its slots' words go to @to, which need not
 * be aligned. They count only if tt_copy_is_good() says so afterwards.
 */
static __always_inline bool tt_cursor_take(struct tt_cursor *cursor, size_t size, bool copy, void *to)
{
	const size_t step = TT_SLOT_WORDS * sizeof(u64);
	struct tt_cursor at = *cursor;

	if (copy)
		tt_copy_slot(to, tt_cursor_slot(at));
	at.pos += TT_SLOT;
	for (size_t done = step; unlikely(done < size); done += step, at.pos += TT_SLOT) {
		if (!tt_cursor_is_in_tail(at))
			return false;
		if (copy)
			tt_copy_slot(to + done, tt_cursor_slot(at));
	}
	cursor->pos = at.pos;
	return true;
}

/* If a whole event starts at the cursor, take it and return its id. Otherwise stay, and return 0. */
static __always_inline u32 __tt_cursor_next(struct tt_cursor *cursor, bool copy, u64 *to)
{
	const struct tt_slot *slot = tt_cursor_slot(*cursor);
	u32 id = tt_slot_is_whole(slot, cursor->pos) ? READ_ONCE(slot->id) : 0;

	return id && tt_id_words(id) <= TT_MAX_WORDS &&
	       tt_cursor_take(cursor, tt_id_words(id) * sizeof(u64), copy, to) ? id : 0;
}

#define tt_cursor_pass(cursor)		__tt_cursor_next(cursor, false, NULL)
#define tt_cursor_copy(cursor, to)	__tt_cursor_next(cursor, true, to)

/*
 * The head, new enough to include every claim whose data the caller may have
 * just copied (barrier A).
 *
 * To stay cheap, a writer has no barrier between its claim and its stores. On a
 * weakly ordered CPU the reader makes up for that by writing the head, with a
 * release. A claim that is missing from the result came after this write, and
 * read the head from it. The writer's stores depend on that read, so the
 * caller's copy cannot have seen them.
 *
 * x86 keeps stores in order, so there a plain read will do. A write would even
 * do harm: the x86 claim is not locked, and could be undone by another CPU.
 */
static __always_inline unsigned long head_after_copy(const struct tt_ring *ring)
{
	if (!TT_ARCH_ORDERS_STORES)
		return atomic_long_fetch_add_release(0, (atomic_long_t *)&ring->head);
	smp_rmb(); /* A: pairs with tt_claim() */
	return READ_ONCE(ring->head);
}

/* Is what the caller has just copied from the slots at @start still that event's? */
static __always_inline bool tt_copy_is_good(const struct tt_ring *ring, unsigned long start)
{
	return head_after_copy(ring) - start <= ring->mask + 1;
}

#endif /* _TT_COMMON_CURSOR_H */
