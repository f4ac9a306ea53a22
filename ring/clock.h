/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_CLOCK_H
#define _TT_CLOCK_H

#include "timetrace.h"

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

/* tt_clock(), read after all that comes before it and before all that follows. */
static __always_inline u64 tt_clock_ordered(void)
{
	u64 ticks;

#if defined(CONFIG_X86_64)
	ticks = rdtsc_ordered();
	barrier_nospec();
#elif defined(CONFIG_PPC64)
	isync();
	ticks = tt_clock();
	isync();
#else
	ticks = tt_clock(); /* which begins with an isb */
	isb();
#endif
	return ticks;
}

u64 tt_clock_hz(void);
const char *tt_clock_name(void);
void tt_clocks_read(struct tt_clocks *clocks);

#endif /* _TT_CLOCK_H */
