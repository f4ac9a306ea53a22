// SPDX-License-Identifier: GPL-2.0
/*
 * Rehearsed events go into the ring like any others, so an NMI may record among
 * them, and what they overwrite counts as overwritten. But they must not count as
 * events themselves. A ring's events are its slots less the "extra" ones, so the
 * end of a rehearsal declares their first slots extra too.
 *
 * Interrupts are off until then, so whoever waits for a writer waits for that too.
 */
#include "ring/freeze.h"
#include "ring/rehearsal.h"

/* This CPU's counters, between any two events of an NMI. */
static struct tt_ring ring_now(const struct tt_rings *rings)
{
	const struct tt_ring *ring = raw_cpu_ptr(rings->ring);
	struct tt_ring now = *ring;

	do {
		now.head = READ_ONCE(ring->head);
		now.extra = READ_ONCE(ring->extra);
	} while (now.head != READ_ONCE(ring->head));
	return now;
}

bool tt_rehearsal_begin(struct tt_rehearsal *r, struct tt_rings *rings)
{
	*r = (struct tt_rehearsal){ rings, ring_now(rings) };
	return tt_rings_are_on(rings) && !tt_freeze_state(rings);
}

bool tt_rehearsal_end(struct tt_rehearsal *r, unsigned long events)
{
	const struct tt_ring *before = &r->before, now = ring_now(r->rings);
	unsigned long ours = (now.head - before->head) / sizeof(struct tt_slot) -
			     (now.extra - before->extra);

	for (unsigned long pos = max(before->head, tt_ring_oldest(&now, now.head)); pos < now.head;
	     pos += sizeof(struct tt_slot)) {
		const struct tt_slot *slot = tt_ring_slot(&now, pos);

		if (tt_id_is_rehearsed(slot->id))
			r->sample = *slot;
		else if (slot->id && ours)
			ours--;
	}
	/* In a small ring, an NMI's event may be gone already. */
	ours = min(ours, events);
	tt_ring_add(tt_this_ring(r->rings->ring), extra, ours);
	/* Nor is it a loss if a freeze has kept some of them out. */
	tt_ring_add(tt_this_ring(r->rings->ring), dropped,
		    -min(events - ours, now.dropped - before->dropped));
	return ours == events;
}
