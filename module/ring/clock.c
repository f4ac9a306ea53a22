// SPDX-License-Identifier: GPL-2.0
/* The counter's rate, and how it relates to the kernel's clocks. */
#include <linux/delay.h>
#include <linux/ktime.h>
#include <linux/math64.h>
#include <linux/printk.h>
#include <linux/sched/clock.h>

#include "arch/machine.h"
#include "ring/clock.h"

#define TRIES		3
#define CHECK_MS	20

u64 tt_clock_hz __read_mostly;

/*
 * What @clock showed at @ticks, a moment ago. A reading can be slow or be
 * interrupted, so of several tries this takes the one that took the fewest ticks.
 */
static u64 clock_at(u64 ticks, u64 (*clock)(void))
{
	u64 tightest = U64_MAX, best = 0;
	int i;

	for (i = 0; i < TRIES; i++) {
		u64 before = tt_arch_counter_ordered();
		u64 ns = clock();
		u64 width = tt_arch_counter_ordered() - before;

		if (width < tightest) {
			tightest = width;
			best = ns - div64_u64((before + width / 2 - ticks) * NSEC_PER_SEC,
					      tt_clock_hz);
		}
	}
	return best;
}

/* Takes no lock, so that a panic can call it. */
void tt_clocks_read(struct tt_clocks *clocks)
{
	u64 ticks;

	preempt_disable();
	ticks = tt_arch_counter_ordered();
	clocks->ticks = ticks;
	clocks->mono_raw = clock_at(ticks, ktime_get_raw_fast_ns);
	clocks->mono = clock_at(ticks, ktime_get_mono_fast_ns);
	clocks->real = clock_at(ticks, ktime_get_real_fast_ns);
	clocks->sched_clock = clock_at(ticks, sched_clock);
	clocks->local_clock = clock_at(ticks, local_clock);
	preempt_enable();
}

/* The counter's rate by the kernel's own clock, to the nearest kHz. */
static u64 measure_hz(void)
{
	struct tt_clocks from, to;
	u64 hz;

	tt_clocks_read(&from);
	msleep(CHECK_MS);
	tt_clocks_read(&to);
	hz = mul_u64_u64_div_u64(to.ticks - from.ticks, NSEC_PER_SEC,
				 to.mono_raw - from.mono_raw ?: 1);
	return DIV_ROUND_CLOSEST(hz, 1000) * 1000;
}

/* The @stated rate, unless the kernel's clock shows it to be more than 1% off. */
static u64 checked_hz(u64 stated)
{
	u64 measured;

	tt_clock_hz = stated ?: NSEC_PER_SEC;
	measured = measure_hz();
	if (!measured || abs((s64)(measured - stated)) <= stated / 100)
		return stated;

	/* tt_clocks_read() itself depends on the rate, so measure again with a better one. */
	tt_clock_hz = measured;
	measured = measure_hz();
	pr_info("the %s runs at %llu Hz, not the %llu that the firmware states\n",
		tt_arch_counter_name(), measured, stated);
	return measured;
}

int tt_clock_init(void)
{
	tt_clock_hz = TT_ARCH_DOUBTS_HZ ? checked_hz(tt_arch_counter_hz()) : tt_arch_counter_hz();
	if (tt_clock_hz)
		return 0;
	pr_err("the kernel does not know the rate of the %s\n", tt_arch_counter_name());
	return -ENODEV;
}
