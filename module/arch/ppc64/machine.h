/* SPDX-License-Identifier: GPL-2.0 */
#include <linux/cacheflush.h>

/* Under ELFv1 a function's symbol names a descriptor, and the module takes it for the code. */
#ifdef CONFIG_PPC64_ELF_ABI_V1
#error "timetrace needs the ELFv2 ABI; on big-endian, set CONFIG_PPC64_BIG_ENDIAN_ELF_ABI_V2"
#endif

#define TT_ARCH_DOUBTS_HZ		false
#define TT_ARCH_ORDERS_STORES		false

#define tt_arch_counter_hz()		tb_ticks_per_sec
#define tt_arch_counter_name()		"timebase"

static __always_inline u64 tt_arch_counter_ordered(void)
{
	u64 ticks;

	isync();
	ticks = mftb();
	isync();
	return ticks;
}

/* Not the pmem helper, which uses an instruction that emulated POWER9s lack. */
static inline void tt_arch_write_back(void *start, size_t len)
{
	flush_dcache_range((unsigned long)start, (unsigned long)start + len);
}
