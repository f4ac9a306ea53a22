/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The hit path, which every source calls and probes_glue.c implements. All of
 * it needs preemption off, and is otherwise safe in any context, an NMI included.
 */
#ifndef _TT_PROBE_HIT_H
#define _TT_PROBE_HIT_H

#include "probe/fetch.h"
#include "probe/probe.h"

/**
 * struct tt_call - what a return probe keeps from a call's entry to its return
 * @ticks: when the function was entered
 * @sp: the stack pointer then
 * @outer_hooks: for the stack action
 * @parameters: the value of each $argN
 */
struct tt_call {
	u64 ticks;
	u64 sp;
	struct llist_node *outer_hooks;
	u64 parameters[];
};

static inline size_t tt_call_size(const struct tt_def *def)
{
	return sizeof(struct tt_call) + tt_count_parameters(def) * sizeof(u64);
}

/* The kernel has passed the site of a probe that is not a return probe. */
void tt_hit(struct tt_probe *probe, const struct tt_context *context);

/* A quicker tt_hit(), for a definition that is bare. Returns 0, as a kprobe's handler must. */
int tt_hit_bare(struct tt_probe *probe);

static inline bool tt_hit_is_bare(const struct tt_def *def)
{
	return !def->nargs && !def->nterms && !def->actions;
}

/*
 * The function of a return probe has been entered. If this returns true, the
 * source must keep @call, and hand it to tt_hit_return() when that call returns.
 */
bool tt_hit_entry(struct tt_probe *probe, const struct tt_context *context, struct tt_call *call);
void tt_hit_return(struct tt_probe *probe, const struct tt_context *context,
		   const struct tt_call *call);

int tt_hits_init(void);
void tt_hits_exit(void);

#endif /* _TT_PROBE_HIT_H */
