/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a ring of which only the slots are left. */
#ifndef _TT_COMMON_GUESS_H
#define _TT_COMMON_GUESS_H

#include "common/read/bounds.h"

/*
 * Give @ring, which has its slots and its mask, counters that fit them and the start of
 * @bounds. No event will count as overwritten or dropped.
 */
void tt_guess_counters(struct tt_ring *ring, const struct tt_ring_bounds *bounds);

#endif /* _TT_COMMON_GUESS_H */
