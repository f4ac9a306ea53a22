/* SPDX-License-Identifier: GPL-2.0 */
#include <asm/barrier.h>
#include <asm/cacheflush.h>

#define TT_ARCH_DOUBTS_HZ		false
#define TT_ARCH_ORDERS_STORES		true

#define tt_arch_counter_hz()		(tsc_khz * 1000ULL)
#define tt_arch_counter_name() \
	(check_tsc_unstable() ? "tsc (unstable: times from different CPUs may disagree)" : "tsc")
#define tt_arch_write_back(start, len)	clflush_cache_range(start, len)

static __always_inline u64 tt_arch_counter_ordered(void)
{
	u64 ticks = rdtsc_ordered();

	barrier_nospec();
	return ticks;
}

/* For an __int128, gcc would realign the caller's stack. */
#define tt_arch_scale tt_arch_scale
static __always_inline u64 tt_arch_scale(u64 n, u64 factor)
{
	u64 high;

	asm("mulq %2; shrdq $32, %1, %0" : "+a"(n), "=d"(high) : "rm"(factor) : "cc");
	return n;
}
