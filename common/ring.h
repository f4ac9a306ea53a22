/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A ring in memory. module/ring/writer.h explains how it is written and read.
 * tt recover finds these in memory dumps, so their layout never changes.
 */
#ifndef _TT_COMMON_RING_H
#define _TT_COMMON_RING_H

#include <linux/minmax.h>
#include <linux/types.h>

#define TT_SLOT_WORDS	3

/**
 * struct tt_slot - the unit of a ring
 * @seq: low half of the position at which the slot was last committed
 * @id: the event's id (see common/event.h); 0 in an event's second and later slots
 * @word: the next three words of the event
 * @half: @word in halves, for packing 32-bit arguments behind the time
 */
struct tt_slot {
	u32 seq;
	u32 id;
	union {
		u64 word[TT_SLOT_WORDS];
		u32 half[2 * TT_SLOT_WORDS];
	};
};

/**
 * struct tt_ring - one CPU's ring; the counters are never reset
 * @head: position of the next claim, in bytes
 * @mask: size of @slots in bytes, less one
 * @slots: the slots, on the CPU's own node
 * @extra: slots claimed beyond each event's first, and all that are rehearsed
 * @dropped: events offered while frozen
 * @floor: the oldest position that the last resizing kept
 */
struct tt_ring {
	unsigned long head;
	unsigned long mask;
	void *slots;
	unsigned long extra;
	unsigned long dropped;
	unsigned long floor;
};

static inline struct tt_slot *tt_ring_slot(const struct tt_ring *ring, unsigned long pos)
{
	return ring->slots + (pos & ring->mask);
}

static inline unsigned long tt_ring_slots(const struct tt_ring *ring)
{
	return (ring->mask + 1) / sizeof(struct tt_slot);
}

/* The oldest position that a ring still has, when its head is at @head. */
static inline unsigned long tt_ring_oldest(const struct tt_ring *ring, unsigned long head)
{
	return head - min(head - ring->floor, ring->mask + 1);
}

#endif /* _TT_COMMON_RING_H */
