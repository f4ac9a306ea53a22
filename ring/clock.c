// SPDX-License-Identifier: GPL-2.0
/* The counter's rate, and how it relates to the kernel's clocks. */
#include <linux/ktime.h>
#include <linux/math64.h>
#include <linux/sched/clock.h>

#include "ring/clock.h"

#define TRIES	3

#if defined(CONFIG_X86_64)
u64 tt_clock_hz(void)
{
	return tsc_khz * 1000ULL;
}

const char *tt_clock_name(void)
{
	return check_tsc_unstable() ? "tsc (unstable: times from different CPUs may disagree)" :
				      "tsc";
}
#elif defined(CONFIG_PPC64)
u64 tt_clock_hz(void)
{
	return tb_ticks_per_sec;
}

const char *tt_clock_name(void)
{
	return "timebase";
}
#else
u64 tt_clock_hz(void)
{
	return arch_timer_get_cntfrq();
}

const char *tt_clock_name(void)
{
	return "virtual counter";
}
#endif

/*
 * What @clock showed at @ticks, a moment ago. A reading can be slow or be
 * interrupted, so this takes the one that the counter brackets most tightly.
 */
static u64 clock_at(u64 ticks, u64 (*clock)(void))
{
	u64 tightest = U64_MAX, best = 0;
	int i;

	for (i = 0; i < TRIES; i++) {
		u64 before = tt_clock_ordered();
		u64 ns = clock();
		u64 width = tt_clock_ordered() - before;

		if (width < tightest) {
			tightest = width;
			best = ns - div64_u64((before + width / 2 - ticks) * NSEC_PER_SEC,
					      tt_clock_hz());
		}
	}
	return best;
}

/* Takes no lock, so that a panic can call it. */
void tt_clocks_read(struct tt_clocks *clocks)
{
	u64 ticks;

	preempt_disable();
	ticks = tt_clock_ordered();
	clocks->ticks = ticks;
	clocks->mono_raw = clock_at(ticks, ktime_get_raw_fast_ns);
	clocks->mono = clock_at(ticks, ktime_get_mono_fast_ns);
	clocks->real = clock_at(ticks, ktime_get_real_fast_ns);
	clocks->sched_clock = clock_at(ticks, sched_clock);
	clocks->local_clock = clock_at(ticks, local_clock);
	preempt_enable();
}
