/* SPDX-License-Identifier: GPL-2.0 */
/* Recording events only to time that. They have %TT_TYPE_REHEARSED, which readers pass over. */
#ifndef _TT_RING_REHEARSAL_H
#define _TT_RING_REHEARSAL_H

#include "ring/ring.h"

/**
 * struct tt_rehearsal - a few such events on this CPU
 * @rings: where they go
 * @before: the CPU's ring at the beginning
 * @sample: set at the end, to the first slot of one of the events
 */
struct tt_rehearsal {
	struct tt_rings *rings;
	struct tt_ring before;
	struct tt_slot sample;
};

/*
 * Keep interrupts off from the first call to the second, and offer @events events
 * in between. The first returns false if the trace is frozen or off, and then the
 * second must not be called. The second returns whether they all were recorded.
 */
bool tt_rehearsal_begin(struct tt_rehearsal *r, struct tt_rings *rings);
bool tt_rehearsal_end(struct tt_rehearsal *r, unsigned long events);

#endif /* _TT_RING_REHEARSAL_H */
