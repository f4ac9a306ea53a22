// SPDX-License-Identifier: GPL-2.0
#include "common/read/cursor.h"
#include "common/read/guess.h"

/* Writers in the four contexts may have begun to spoil so many of the oldest slots. */
#define UNDER_WAY	((3 * TT_MAX_WORDS / TT_SLOT_WORDS + 1) * TT_SLOT)

#define NEIGHBOURS	8

/* A damaged position has no slot of the same lap before it. Nor has a ring's very first. */
static bool is_in_step(const struct tt_ring *ring, u32 seq)
{
	for (unsigned int back = 1; back <= NEIGHBOURS; back++)
		if (tt_slot_is_whole(tt_ring_slot(ring, seq - back * TT_SLOT), seq - back * TT_SLOT))
			return true;
	return seq < NEIGHBOURS * TT_SLOT;
}

/* The low half of the head; or false if the ring has no event. */
static bool find_end(const struct tt_ring *ring, u32 *end)
{
	bool any = false;

	for (unsigned long pos = 0; pos <= ring->mask; pos += TT_SLOT) {
		const struct tt_slot *slot = tt_ring_slot(ring, pos);

		if (!slot->id || (slot->seq & ring->mask) != pos)
			continue;
		if ((!any || (s32)(slot->seq - *end) > 0) && is_in_step(ring, slot->seq)) {
			*end = slot->seq;
			any = true;
		}
	}
	while (any && tt_slot_is_whole(tt_ring_slot(ring, *end), *end))
		*end += TT_SLOT;
	return any;
}

void tt_guess_counters(struct tt_ring *ring, const struct tt_ring_bounds *bounds)
{
	unsigned long start = bounds->start.head, size = ring->mask + 1;
	unsigned long kept = size - min(UNDER_WAY, size / 8);
	u32 end = 0;

	ring->head = find_end(ring, &end) ? start + (u32)(end - start) : start;
	ring->floor = ring->head - min(ring->head, kept);
	ring->dropped = bounds->emptied.dropped;
	ring->extra = bounds->start.extra + (ring->head - start) / TT_SLOT;
}
