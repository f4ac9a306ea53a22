/* SPDX-License-Identifier: GPL-2.0 */
/* The CPU's counter stamps events, in ticks. This relates ticks to the kernel's clocks. */
#ifndef _TT_RING_CLOCK_H
#define _TT_RING_CLOCK_H

#include "common/event.h"

/* The counter's rate. It does not change while the module is loaded. */
extern u64 tt_clock_hz;

void tt_clocks_read(struct tt_clocks *clocks);
int tt_clock_init(void);

#endif /* _TT_RING_CLOCK_H */
