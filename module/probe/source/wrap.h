/* SPDX-License-Identifier: GPL-2.0 */
/* The part of wrap.c that runs in the ftrace callback of entry.c. */
#ifndef _TT_PROBE_WRAP_H
#define _TT_PROBE_WRAP_H

#include "probe/source/function.h"

#ifdef TT_HAS_TRAMPOLINE

#include "arch/trampoline.h"

/**
 * struct tt_wrap - a return probe whose function the trampoline may call
 * @function: the probe and its site
 * @start: the trampoline's
 * @inside: likewise
 * @stack: how much of the top of a stack gets frames
 * @generation: the trampoline's, from when it was made. An older call was another probe's.
 * @hooked: the calls that have had to take the kernel's hook
 * @missed: those of them that could not
 * @hooked_cost: of such a call
 */
struct tt_wrap {
	struct tt_function function;
	unsigned long start;
	long __percpu *inside;
	unsigned long stack;
	u64 generation;
	atomic_long_t hooked;
	atomic_long_t missed;
	struct tt_cost hooked_cost;
};

void tt_wrap_by_hook(struct tt_wrap *wrap, struct pt_regs *regs);

/* Ends the callback, and so turns preemption on. */
static __always_inline void tt_wrap_call(struct tt_function *function, unsigned long ip,
					 const struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	struct tt_wrap *wrap = container_of(function, struct tt_wrap, function);
	struct pt_regs *regs = (struct pt_regs *)fregs;

	if (unlikely(!tt_arch_may_divert(ops, regs, ip)) ||
	    unlikely(tt_arch_stack_used(regs) >= wrap->stack))
		return tt_wrap_by_hook(wrap, regs);
	tt_arch_count(&function->probe.counts->entered, 1);
	raw_cpu_inc(*wrap->inside);
	tt_arch_divert(regs, wrap->start, ip, wrap->generation);
	preempt_enable_notrace();
}

#else
#define tt_wrap_call(function, ip, ops, fregs)	((void)0)
#endif

#endif /* _TT_PROBE_WRAP_H */
