// SPDX-License-Identifier: GPL-2.0
/*
 * A rehearsal is the one exception to the rule that a ring's head only grows.
 *
 * To a reader that freezes the trace, a whole rehearsal is one writer: it has
 * interrupts off, so tt_drain() waits for it, and by then the ring is as it was.
 * A reader that follows the head without a freeze must not run meanwhile.
 *
 * An NMI can still record during those microseconds. Its event is taken back
 * with the others, and counted as dropped.
 */
#include "ring/freeze.h"
#include "ring/rehearsal.h"

static struct tt_slot *nth_slot(const struct tt_rehearsal *r, unsigned long n)
{
	return tt_ring_slot(this_cpu_ptr(&tt_ring), r->head + n * sizeof(struct tt_slot));
}

bool tt_rehearsal_begin(struct tt_rehearsal *r)
{
	struct tt_ring *ring = this_cpu_ptr(&tt_ring);

	if (!tt_is_on() || tt_freeze_state())
		return false;
	do {
		r->head = READ_ONCE(ring->head);
		r->extra = READ_ONCE(ring->extra);
		for (unsigned long n = 0; n < r->nsaved; n++)
			r->saved[n] = *nth_slot(r, n);
		barrier();
	} while (r->head != READ_ONCE(ring->head));
	return true;
}

bool tt_rehearsal_end(struct tt_rehearsal *r, unsigned long events)
{
	struct tt_ring *ring = this_cpu_ptr(&tt_ring);
	unsigned long head, slots, extra;

	r->first = *nth_slot(r, 0);
	do {
		head = READ_ONCE(ring->head);
		extra = READ_ONCE(ring->extra) - r->extra;
		slots = (head - r->head) / sizeof(struct tt_slot);
		for (unsigned long n = 0; n < min(slots, r->nsaved); n++)
			*nth_slot(r, n) = r->saved[n];
	} while (cmpxchg(&ring->head, head, r->head) != head);

	tt_ring_add(tt_this_ring(&tt_ring), extra, -extra);
	if (slots - extra > events)
		tt_ring_add(tt_this_ring(&tt_ring), dropped, slots - extra - events);
	return slots - extra == events;
}
