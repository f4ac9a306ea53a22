/* SPDX-License-Identifier: GPL-2.0 */
#include <linux/preempt.h>
#include <asm/arch_timer.h>

/* The workarounds for faulty counters are per CPU, so the task must not move meanwhile. */
static __always_inline u64 tt_arch_counter(void)
{
	u64 ticks;

	preempt_disable_notrace();
	ticks = arch_timer_reg_read_stable(cntvct_el0);
	preempt_enable_notrace();
	return ticks;
}
