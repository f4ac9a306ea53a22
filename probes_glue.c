// SPDX-License-Identifier: GPL-2.0
/*
 * What runs at a hit, whatever its source: fetch the arguments, test the
 * condition, record, and act. Only the simplest hits take the short cut of
 * probe/quick.h, which calls nothing and so cannot recurse.
 *
 * The code here may call a probed function, or take a page fault that does. So
 * it marks its context (task, softirq, hard interrupt or NMI) as busy. A hit in a
 * busy context is counted as missed, and a hit in an interrupt of that context is
 * recorded as usual.
 */
#include <linux/math64.h>
#include <linux/percpu.h>

#include "probe/condition.h"
#include "probe/hit.h"
#include "probe/stack.h"
#include "ring/clock.h"

/* Where a CPU puts the hits together that are not quick. They are too large for the stack. */
struct scratch {
	u64 word[TT_IN_NMI + 1][TT_MAX_WORDS];
};

static_assert(TT_RETURN_HEAD_WORDS + TT_PROBE_MAX_ARGS + TT_STACK_ROOM + TT_SLOT_WORDS +
	      TT_PROBE_MAX_STRINGS * TT_HIT_STRING_LEN / sizeof(u64) <= TT_MAX_WORDS);

static struct scratch __percpu *scratches;

/* Whatever interrupts a change restores the bits before it returns. */
DEFINE_PER_CPU(unsigned long, tt_busy_contexts);

u64 tt_ns_per_tick __read_mostly;

int tt_hits_init(void)
{
	tt_ns_per_tick = DIV64_U64_ROUND_CLOSEST((u64)NSEC_PER_SEC << 32, tt_clock_hz);
	scratches = alloc_percpu(struct scratch);
	return scratches ? 0 : -ENOMEM;
}

void tt_hits_exit(void)
{
	free_percpu(scratches);
}

static __always_inline u64 word_of(void *words, unsigned int n)
{
	return ((u64 *)words)[n];
}

static __always_inline bool fails_at(enum tt_test_at when, const struct tt_probe *probe,
				     const struct tt_fetch *fetch)
{
	return probe->plan.test_at == when && !tt_condition_holds(fetch);
}

static __always_inline u64 *add_stack(const struct tt_probe *probe, const struct tt_fetch *fetch,
				      const struct tt_call *call, u64 *end)
{
	struct pt_regs *regs = (struct pt_regs *)fetch->from;

	if (call)
		return end + tt_stack_at_return(&probe->place, regs, call->outer_hooks, end);
	if (fetch->caller)
		return end + tt_stack_from_caller(fetch->caller, end);
	return end + tt_stack_at_hit(&probe->place, regs, end);
}

/* @call is NULL unless this is a return. Returns whether the hit was recorded. */
static __always_inline bool record(struct tt_probe *probe, struct tt_input input,
				   const struct tt_call *call, u64 *word, u64 ticks,
				   enum tt_context context)
{
	const struct tt_def *def = probe->def;
	struct tt_fetch fetch = { .def = def, .from = input.values, .caller = input.caller };
	u64 *end;

	fetch.values = word + (call ? TT_RETURN_HEAD_WORDS : TT_HIT_HEAD_WORDS);
	if (call) {
		fetch.saved = call->value;
		fetch.duration = tt_duration(call->ticks, ticks);
		word[2] = fetch.duration;
		word[3] = call->sp;
	}

	if (fails_at(TT_TEST_FIRST, probe, &fetch))
		return false;
	tt_fetch_integers(&fetch);
	if (fails_at(TT_TEST_AFTER_INTEGERS, probe, &fetch))
		return false;
	end = def->nstrings ? tt_fetch_strings(&fetch) : fetch.values + def->nargs;
	if (fails_at(TT_TEST_AFTER_STRINGS, probe, &fetch) || !tt_admit())
		return false;

	if (def->actions & TT_DO_STACK)
		end = add_stack(probe, &fetch, call, end);
	word[0] = ticks;
	word[1] = (u64)fetch.faults << TT_HIT_FAULTS_SHIFT |
		  (u32)context << TT_HIT_CONTEXT_SHIFT | current->pid;
	tt_write(probe->id + (end - word), DIV_ROUND_UP(end - word, TT_SLOT_WORDS), word_of, word);
	return true;
}

void tt_hit_slowly(struct tt_probe *probe, struct tt_input input, const struct tt_call *call)
{
	unsigned long was_busy = raw_cpu_read(tt_busy_contexts), entered = BIT(TT_IN_TASK);
	enum tt_context here = TT_IN_TASK;
	u64 ticks = tt_arch_counter();

	smp_rmb(); /* pairs with tt_probe_listen(): the probe's place is known */

	/* What this hit calls runs in the context that its trap, if any, has made. */
	if (unlikely(irq_count() & TT_INTERRUPTS)) {
		here = tt_context_in(tt_interrupts_at_hit(probe, probe->may_trap && !call));
		entered = BIT(here) | BIT(tt_context_in(irq_count()));
	}

	/* A call that returns while recording is off is no hit, but is finished. */
	if (call && !tt_is_on()) {
		tt_arch_count(&probe->counts->entered, -1);
		return;
	}
	if (was_busy & BIT(here)) {
		atomic_long_inc(&probe->nested);
		return;
	}
	tt_arch_count(&probe->counts->hits, 1);

	raw_cpu_write(tt_busy_contexts, was_busy | entered);
	barrier();
	if (record(probe, input, call, raw_cpu_ptr(scratches)->word[here], ticks, here) &&
	    probe->def->actions)
		tt_actions_fire(&probe->actions, probe->def);
	barrier();
	raw_cpu_write(tt_busy_contexts, was_busy);
}
NOKPROBE_SYMBOL(tt_hit_slowly);

void tt_hit_entry_slowly(struct tt_probe *probe, const void *values, struct tt_call *call)
{
	tt_fetch_parameters(probe->def, values, call->value);
	if (probe->def->actions & TT_DO_STACK)
		call->outer_hooks = tt_stack_outer_hooks((struct pt_regs *)values);
	call->ticks = tt_arch_counter();
}
NOKPROBE_SYMBOL(tt_hit_entry_slowly);
