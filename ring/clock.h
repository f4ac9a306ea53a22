/* SPDX-License-Identifier: GPL-2.0 */
/* The CPU's counter stamps events, in ticks. This relates ticks to the kernel's clocks. */
#ifndef _TT_RING_CLOCK_H
#define _TT_RING_CLOCK_H

#include <linux/types.h>

/**
 * struct tt_clocks - the kernel's clocks at one value of the counter, in ns
 * @ticks: the counter
 * @mono_raw: CLOCK_MONOTONIC_RAW
 * @mono: CLOCK_MONOTONIC
 * @real: CLOCK_REALTIME
 * @sched_clock: ftrace's default clock
 * @local_clock: perf's default clock
 */
struct tt_clocks {
	u64 ticks;
	u64 mono_raw;
	u64 mono;
	u64 real;
	u64 sched_clock;
	u64 local_clock;
};

/* The counter's rate. It does not change while the module is loaded. */
extern u64 tt_clock_hz;

void tt_clocks_read(struct tt_clocks *clocks);
int tt_clock_init(void);

#endif /* _TT_RING_CLOCK_H */
