/* SPDX-License-Identifier: GPL-2.0 */
/* Recording events only to time that, and then taking them back. */
#ifndef _TT_RING_REHEARSAL_H
#define _TT_RING_REHEARSAL_H

#include "ring/ring.h"

/**
 * struct tt_rehearsal - this CPU's ring, as it was before the rehearsed events
 * @saved: the caller's room for the slots that those events will overwrite
 * @nsaved: how many slots that is
 * @head: the ring's
 * @extra: the ring's
 * @first: set at the end, to the first slot that was written
 */
struct tt_rehearsal {
	struct tt_slot *saved;
	unsigned long nsaved;
	unsigned long head;
	unsigned long extra;
	struct tt_slot first;
};

/*
 * Keep interrupts off from the first call to the second, and offer @events events
 * in between. The first returns false if the trace is frozen or off, and then the
 * second must not be called. The second returns whether just those events came.
 */
bool tt_rehearsal_begin(struct tt_rehearsal *r);
bool tt_rehearsal_end(struct tt_rehearsal *r, unsigned long events);

#endif /* _TT_RING_REHEARSAL_H */
