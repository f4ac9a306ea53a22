/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The hit path. It is safe in any context, an NMI included. A source's handler asks
 * tt_probe_listens(), and only then gathers a context and calls a function of
 * probe/quick.h, with preemption off. That calls on to probes_glue.c if it must.
 */
#ifndef _TT_PROBE_HIT_H
#define _TT_PROBE_HIT_H

#include "arch/machine.h"
#include "arch/regs.h"
#include "probe/fetch.h"
#include "probe/probe.h"
#include "probe/scope.h"
#include "ring/ring.h"

#define TT_INTERRUPTS	(NMI_MASK | HARDIRQ_MASK | SOFTIRQ_OFFSET)	/* in preempt_count() */
#define TT_ONE_NMI	(NMI_OFFSET + HARDIRQ_OFFSET)

/* The interrupts in preempt_count(), less the one that a probe's own trap may count as. */
static __always_inline unsigned int tt_interrupts_at_hit(const struct tt_probe *probe, bool may_trap)
{
	unsigned int count = irq_count();

	if (count & NMI_MASK && may_trap && tt_arch_trap_is_nmi(probe->place.addr))
		count -= TT_ONE_NMI;
	return count & TT_INTERRUPTS;
}

static __always_inline enum tt_context tt_context_in(unsigned int interrupts)
{
	return interrupts & NMI_MASK ? TT_IN_NMI : interrupts & HARDIRQ_MASK ? TT_IN_IRQ :
	       interrupts & SOFTIRQ_OFFSET ? TT_IN_SOFTIRQ : TT_IN_TASK;
}

static __always_inline enum tt_context tt_context_now(void)
{
	unsigned int interrupts = irq_count() & TT_INTERRUPTS;

	return likely(!interrupts) ? TT_IN_TASK : tt_context_in(interrupts);
}

static __always_inline bool tt_probe_listens(const struct tt_probe *probe)
{
	long filter = READ_ONCE(probe->filter);

	if (unlikely(filter <= 0)) {
		if (filter && !(filter & TT_BY_TASK))
			filter = tt_filter_on_this_cpu(filter);
		if (filter <= 0)
			return filter && tt_filter_has_current(filter);
	}
	return likely(current->tgid != (pid_t)filter) || tt_interrupts_at_hit(probe, probe->may_trap);
}

/**
 * struct tt_call - what a return probe keeps from a call's entry to its return
 * @ticks: when the function was entered
 * @sp: the stack pointer then
 * @outer_hooks: for the stack action
 * @value: a word for each argument, with its value if that comes from a $argN
 */
struct tt_call {
	u64 ticks;
	u64 sp;
	struct llist_node *outer_hooks;
	u64 value[];
};

/* With room for whole slots, and for a result that no argument wants. */
static inline size_t tt_call_size(const struct tt_def *def)
{
	return sizeof(struct tt_call) + (def->nargs + TT_SLOT_WORDS - 1) * sizeof(u64);
}

/* With 32 bits behind the binary point. */
extern u64 tt_ns_per_tick;

/* A task may return on a CPU whose counter is a little behind. */
static __always_inline u64 tt_duration(u64 from, u64 to)
{
	return likely(to > from) ? tt_arch_scale(to - from, tt_ns_per_tick) : 0;
}

/* A bit for each context on this CPU that is in the middle of a hit that is not quick. */
DECLARE_PER_CPU(unsigned long, tt_busy_contexts);

/* The hits that probe/plan.h calls gathered. No context may be busy. */
void tt_hit_gathered(struct tt_probe *probe, const void *values);
void tt_return_gathered(struct tt_probe *probe, const void *values, const struct tt_call *call);

/* A hit with registers that is not quick: by a short cut if it has one, or else slowly. */
void tt_hit_otherwise(struct tt_probe *probe, const void *values, const struct tt_call *call);

/* A call has returned while its probe does not listen. */
void tt_return_unheard(struct tt_probe *probe);

/* Any hit at all, by its definition. @call is NULL unless it is a return. */
void tt_hit_slowly(struct tt_probe *probe, struct tt_input input, const struct tt_call *call);
void tt_hit_entry_slowly(struct tt_probe *probe, const void *values, struct tt_call *call);

#endif /* _TT_PROBE_HIT_H */
