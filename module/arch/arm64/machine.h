/* SPDX-License-Identifier: GPL-2.0 */
#include <linux/cache.h>
#include <asm/barrier.h>

/* A device tree can overrule the register, and the kernel does not export what it chose. */
#define TT_ARCH_DOUBTS_HZ		true
#define TT_ARCH_ORDERS_STORES		false

#define tt_arch_counter_hz()		arch_timer_get_cntfrq()
#define tt_arch_counter_name()		"virtual counter"

static __always_inline u64 tt_arch_counter_ordered(void)
{
	u64 ticks = tt_arch_counter(); /* which begins with an isb */

	isb();
	return ticks;
}

/* The kernel exports a helper only with CONFIG_ARM64_PMEM. No cache line is shorter than 16. */
static inline void tt_arch_write_back(void *start, size_t len)
{
	for (void *line = PTR_ALIGN_DOWN(start, 16); line < start + len; line += 16)
		asm volatile("dc civac, %0" : : "r"(line) : "memory");
}
