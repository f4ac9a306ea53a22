/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The hits that probe/plan.h calls quick. They are inline in each source's handler,
 * and go from its registers straight into the ring. Any other hit is handed on
 * to probes_glue.c. Every function here needs preemption off, and a probe that listens.
 */
#ifndef _TT_PROBE_QUICK_H
#define _TT_PROBE_QUICK_H

#include "probe/hit.h"

/*
 * Set *@whom to a hit's context and pid. Returns false inside a hit that is not quick, where
 * only probes_glue.c can tell recursion from an interrupt. In a task, one test does for both.
 */
static __always_inline bool tt_may_be_quick(const struct tt_probe *probe, bool may_trap, u64 *whom)
{
	unsigned long state = (irq_count() & TT_INTERRUPTS) | raw_cpu_read(tt_busy_contexts);

	*whom = (u32)current->pid;
	if (likely(!state) || (may_trap && state == TT_ONE_NMI && tt_arch_trap_is_nmi(probe->place.addr)))
		return true;
	barrier(); /* so that a task keeps nothing in a register for what follows */
	*whom |= (u64)tt_context_in(tt_interrupts_at_hit(probe, may_trap)) << TT_HIT_CONTEXT_SHIFT;
	return !raw_cpu_read(tt_busy_contexts);
}

#define TT_HIT_SLOTS(nargs)	DIV_ROUND_UP(TT_HIT_HEAD_WORDS + (nargs), TT_SLOT_WORDS)

/*
 * Count a quick hit, and unless the trace is frozen, claim its slots and store its
 * head. Whatever else it has is best fetched afterwards, when registers are free.
 */
static __always_inline bool tt_hit_begin(struct tt_probe *probe, u64 whom, unsigned int nslots,
					 struct tt_cursor *at, u64 *ticks)
{
	struct tt_rings *rings;
	struct tt_slot *slot;
	unsigned long mask;

	tt_arch_count(&probe->counts->hits, 1);
	rings = probe->rings;
	if (!tt_admit_with(rings, &mask))
		return false;
	*ticks = tt_arch_counter();
	OPTIMIZER_HIDE_VAR(*ticks); /* or gcc keeps its halves in two registers */
	*at = tt_claim_with(rings->ring, mask, nslots);
	slot = (struct tt_slot *)tt_cursor_slot(*at);
	slot->word[0] = *ticks;
	slot->word[1] = whom;
	return true;
}

/**
 * struct tt_arguments - those of a quick hit
 * @count: at least as many as there are; a constant
 * @values: what the source has handed over
 * @load: the offset there of each argument, and 0 past the last
 */
struct tt_arguments {
	unsigned int count;
	const u64 *values;
	const u16 *load;
};

static __always_inline u64 tt_loaded_word(void *source, unsigned int n)
{
	const struct tt_arguments *args = source;

	n -= TT_HIT_HEAD_WORDS;
	return n < args->count ? tt_load(args->values, args->load[n]) : 0;
}

/* The same for arguments that are in a row, and so need no @load. */
static __always_inline u64 tt_word_in_row(void *source, unsigned int n)
{
	const struct tt_arguments *args = source;

	n -= TT_HIT_HEAD_WORDS;
	return n < args->count ? args->values[n] : 0;
}

/* Returns false if the hit cannot be quick after all. */
static __always_inline bool tt_hit_with(unsigned int count, struct tt_probe *probe,
					const void *values, bool may_trap)
{
	struct tt_cursor at;
	u64 ticks, whom;

	if (!tt_may_be_quick(probe, may_trap, &whom))
		return false;
	if (tt_hit_begin(probe, whom, TT_HIT_SLOTS(count), &at, &ticks))
		tt_fill(at, probe->quick_id, TT_HIT_SLOTS(count), TT_HIT_HEAD_WORDS, tt_loaded_word,
			&(struct tt_arguments){ count, values, probe->plan.load });
	return true;
}

/*
 * Take the short cuts of a probe whose hits are not quick. Returns false if this hit has to be
 * interpreted. @call is NULL unless it is a return.
 */
static __always_inline bool tt_hit_by_plan(struct tt_probe *probe, const void *values,
					   const struct tt_call *call)
{
	const struct tt_plan *plan = &probe->plan;

	if (plan->pretests->base) {
		if (!tt_pretests_fail(plan->pretests, values, call ? call->value : NULL,
				      call ? tt_duration(call->ticks, tt_arch_counter()) : 0))
			return false;
		tt_arch_count(&probe->counts->hits, 1);
		return true;
	}
	if (!plan->gathered_slots || raw_cpu_read(tt_busy_contexts))
		return false;
	if (call)
		tt_return_gathered(probe, values, call);
	else
		tt_hit_gathered(probe, values);
	return true;
}

/*
 * The kernel has passed the site of a probe that is not a return probe. With a
 * constant length, the writer has no loop. @may_trap is a constant too.
 */
static __always_inline void __tt_hit(struct tt_probe *probe, struct tt_input input, bool may_trap)
{
	bool done;

	/* What this saves makes up for telling a trap from an NMI. */
	if (may_trap && probe->plan.has_two_loads)
		done = tt_hit_with(2, probe, input.values, may_trap);
	else if (probe->plan.slots == 2)
		done = tt_hit_with(4, probe, input.values, may_trap);
	else if (!probe->plan.slots)
		done = !may_trap && tt_hit_by_plan(probe, input.values, NULL);
	else if (probe->plan.slots == 1)
		done = tt_hit_with(1, probe, input.values, may_trap);
	else
		done = tt_hit_with(TT_QUICK_ARGS, probe, input.values, may_trap);

	/* Inline, the other short cuts would cost a kprobe's quick hits a stack frame. */
	if (unlikely(!done) && may_trap)
		tt_hit_otherwise(probe, input.values, NULL);
	else if (unlikely(!done))
		tt_hit_slowly(probe, input, NULL);
}

#define tt_hit(probe, ...)		__tt_hit(probe, (__VA_ARGS__), false)
#define tt_hit_or_trap(probe, ...)	__tt_hit(probe, (__VA_ARGS__), true)

/*
 * The function of a return probe has been entered. The source keeps @call, and
 * hands it to tt_hit_return() when that call returns.
 */
static __always_inline void tt_hit_entry(struct tt_probe *probe, const void *values,
					 unsigned long sp, struct tt_call *call)
{
	tt_arch_count(&probe->counts->entered, 1);
	call->sp = sp;
	for (unsigned long i = probe->plan.nloads; i--; ) {
		if (unlikely(i == TT_NOT_QUICK - 1))
			return tt_hit_entry_slowly(probe, values, call);
		call->value[i] = tt_load(values, probe->plan.load[i]);
	}
	call->ticks = tt_arch_counter();
}

static __always_inline u64 tt_word_of_call(void *source, unsigned int n)
{
	const struct tt_call *call = source;

	return n < TT_RETURN_HEAD_WORDS ? call->sp : call->value[n - TT_RETURN_HEAD_WORDS];
}

/* Returns false if the hit cannot be quick after all. */
static __always_inline bool tt_return_in(unsigned int nslots, struct tt_probe *probe,
					 const void *values, struct tt_call *call)
{
	struct tt_cursor at;
	u64 ticks, whom;

	if (!tt_may_be_quick(probe, false, &whom))
		return false;
	*(u64 *)((void *)call->value + probe->plan.result_at) = tt_load(values, TT_ARCH_RESULT_OFFSET);
	if (tt_hit_begin(probe, whom, nslots, &at, &ticks)) {
		((struct tt_slot *)tt_cursor_slot(at))->word[2] = tt_duration(call->ticks, ticks);
		tt_fill(at, probe->quick_id, nslots, TT_SLOT_WORDS, tt_word_of_call, call);
	}
	return true;
}

/* This one decides for itself whether the probe still listens. */
static __always_inline void tt_hit_return(struct tt_probe *probe, const void *values,
					  struct tt_call *call)
{
	bool done;

	if (unlikely(!READ_ONCE(probe->filter)))
		return tt_return_unheard(probe);
	if (likely(probe->plan.slots == 2))
		done = tt_return_in(2, probe, values, call);
	else if (!probe->plan.slots)
		done = false;
	else if (probe->plan.slots == 3)
		done = tt_return_in(3, probe, values, call);
	else
		done = tt_return_in(4, probe, values, call);
	if (unlikely(!done))
		tt_hit_otherwise(probe, values, call);
}

#endif /* _TT_PROBE_QUICK_H */
