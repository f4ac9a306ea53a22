// SPDX-License-Identifier: GPL-2.0
#include "common/read/cursor.h"
#include "common/read/guess.h"

/* Writers in the four contexts may have begun to spoil so many of the oldest slots. */
#define UNDER_WAY	((3 * TT_MAX_WORDS / TT_SLOT_WORDS + 1) * TT_SLOT)

/* The low half of the head; or false if the ring has no event. */
static bool find_end(const struct tt_ring *ring, const struct tt_schema *schema, u32 *end)
{
	bool any = false;

	for (unsigned long pos = 0; pos <= ring->mask; pos += TT_SLOT) {
		const struct tt_slot *slot = tt_ring_slot(ring, pos);

		if (!slot->id || (slot->seq & ring->mask) != pos || (schema && !tt_id_is_sound(schema, slot->id)))
			continue;
		if (!any || (s32)(slot->seq - *end) > 0)
			*end = slot->seq;
		any = true;
	}
	while (any && tt_slot_is_whole(tt_ring_slot(ring, *end), *end))
		*end += TT_SLOT;
	return any;
}

void tt_guess_counters(struct tt_ring *ring, const struct tt_ring_bounds *bounds,
		       const struct tt_schema *schema)
{
	unsigned long start = bounds->start.head, size = ring->mask + 1;
	unsigned long kept = size - min(UNDER_WAY, size / 8);
	u32 end = 0;

	ring->head = find_end(ring, schema, &end) ? start + (u32)(end - start) : start;
	ring->floor = ring->head - min(ring->head, kept);
	ring->dropped = bounds->emptied.dropped;
	ring->extra = bounds->start.extra + (ring->head - start) / TT_SLOT;
}
