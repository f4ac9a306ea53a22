/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The hit path, which every source calls and probes_glue.c implements. It is safe
 * in any context, an NMI included. A source's handler turns preemption off, asks
 * tt_probe_listens(), and only then gathers a context and calls on.
 */
#ifndef _TT_PROBE_HIT_H
#define _TT_PROBE_HIT_H

#include "arch/regs.h"
#include "probe/fetch.h"
#include "probe/probe.h"
#include "probe/scope.h"
#include "ring/ring.h"

/* The interrupts in preempt_count(), less the one that a probe's own trap may count as. */
static __always_inline unsigned int tt_interrupts_at_hit(const struct tt_probe *probe)
{
	unsigned int count = irq_count();

	if (TT_ARCH_TRAP_IS_NMI && probe->may_trap && count & NMI_MASK)
		count -= NMI_OFFSET + HARDIRQ_OFFSET;
	return count & (NMI_MASK | HARDIRQ_MASK | SOFTIRQ_OFFSET);
}

static __always_inline bool tt_probe_listens(const struct tt_probe *probe)
{
	/* Pairs with tt_probe_listen(), before which the probe may be incomplete. */
	if (!tt_is_on() || unlikely(!smp_load_acquire(&probe->listening)))
		return false;
	if (probe->scope)
		return tt_scope_has_current(probe->scope);
	return likely(current->tgid != probe->ignored_tgid) || tt_interrupts_at_hit(probe);
}

/* The kernel has passed the site of a probe that is not a return probe. */
void tt_hit(struct tt_probe *probe, struct tt_context context);

/*
 * The same for a probe with $fields, which the source has fetched itself. @word
 * has them as ring/event.h lays them out, and room for whole slots.
 */
void tt_hit_fields(struct tt_probe *probe, u64 *word, unsigned long caller);

/**
 * struct tt_call - what a return probe keeps from a call's entry to its return
 * @outer_hooks: for the stack action
 * @word: the beginnings of the hit: the time and stack pointer of the entry, and
 *	the value of each argument that comes from a $argN
 */
struct tt_call {
	struct llist_node *outer_hooks;
	u64 word[];
};

static inline size_t tt_call_size(const struct tt_def *def)
{
	return sizeof(struct tt_call) +
	       roundup(TT_RETURN_HEAD_WORDS + def->nargs, TT_SLOT_WORDS) * sizeof(u64);
}

/*
 * The function of a return probe has been entered. The source keeps @call, and
 * hands it to tt_hit_return() when that call returns, without asking tt_probe_listens().
 */
void tt_hit_entry(struct tt_probe *probe, struct tt_context context, struct tt_call *call);
void tt_hit_return(struct tt_probe *probe, const void *values, struct tt_call *call);

int tt_hits_init(void);
void tt_hits_exit(void);

#endif /* _TT_PROBE_HIT_H */
