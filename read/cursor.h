/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The reader's side of one ring: walking its whole events in the order of
 * their claims, and copying them out. Snapshots and the merge are built on this.
 * A cursor changes no slot and waits for nothing, so it works in a panic.
 * ring/writer.h explains claims, positions, whole slots and the barriers A to E.
 */
#ifndef _TT_READ_CURSOR_H
#define _TT_READ_CURSOR_H

#include "arch/machine.h"
#include "ring/ring.h"

#define TT_SLOT	sizeof(struct tt_slot)

/**
 * struct tt_cursor - a place in a ring
 * @ring: the ring
 * @pos: the position of the slot that comes next
 * @end: the position at which to stop
 */
struct tt_cursor {
	const struct tt_ring *ring;
	unsigned long pos;
	unsigned long end;
};

static __always_inline bool tt_slot_is_whole(const struct tt_slot *slot, unsigned long pos)
{
	return smp_load_acquire(&slot->seq) == (u32)pos; /* B: pairs with tt_commit() */
}

/* Is the slot at @pos the second or a later one of an event? */
static inline bool tt_slot_continues(const struct tt_ring *ring, unsigned long pos)
{
	const struct tt_slot *slot = tt_ring_slot(ring, pos);

	return tt_slot_is_whole(slot, pos) && !READ_ONCE(slot->id);
}

/* The id of the event at the cursor, or 0 if no whole event starts there. */
static __always_inline u32 tt_cursor_id(const struct tt_cursor *cursor)
{
	unsigned long pos = cursor->pos;
	const struct tt_slot *slot = tt_ring_slot(cursor->ring, pos);
	unsigned int words;
	u32 id;

	if (!tt_slot_is_whole(slot, pos))
		return 0;
	id = READ_ONCE(slot->id);
	for (words = TT_SLOT_WORDS; words < tt_id_words(id); words += TT_SLOT_WORDS) {
		pos += TT_SLOT;
		if (words == TT_MAX_WORDS || !tt_slot_continues(cursor->ring, pos))
			return 0;
	}
	return id;
}

static __always_inline u64 tt_cursor_ticks(const struct tt_cursor *cursor)
{
	return READ_ONCE(tt_ring_slot(cursor->ring, cursor->pos)->word[0]);
}

/* Pass the event that tt_cursor_id() found or, if @id is 0, one slot. */
static __always_inline void tt_cursor_step(struct tt_cursor *cursor, u32 id)
{
	cursor->pos += tt_id_words(id) > TT_SLOT_WORDS ? tt_id_slots(id) * TT_SLOT : TT_SLOT;
}

/* After a jump over slots that were overwritten: pass what is left of the last such event. */
static inline void tt_cursor_skip_tail(struct tt_cursor *cursor)
{
	while (cursor->pos < cursor->end && tt_slot_continues(cursor->ring, cursor->pos))
		cursor->pos += TT_SLOT;
}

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

/*
 * Copy out the id and the words of the event that a cursor has found whole at
 * @start. This fails only if a writer has claimed the event's slots since.
 */
static __always_inline bool tt_copy_event(const struct tt_ring *ring, unsigned long start,
					  struct tt_event *event)
{
	unsigned long pos = start;
	unsigned int i = 0;

	event->id = READ_ONCE(tt_ring_slot(ring, pos)->id);
	for (;;) {
		const struct tt_slot *slot = tt_ring_slot(ring, pos);

		if (READ_ONCE(slot->seq) != (u32)pos)
			return false;
		memcpy(&event->word[i], slot->word, sizeof(slot->word));
		i += TT_SLOT_WORDS;
		if (i >= tt_id_words(event->id))
			return tt_copy_is_good(ring, start);
		if (i == TT_MAX_WORDS)
			return false;
		pos += TT_SLOT;
	}
}

#endif /* _TT_READ_CURSOR_H */
