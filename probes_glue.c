// SPDX-License-Identifier: GPL-2.0
/*
 * What runs at a hit, whatever its source: fetch the arguments, test the
 * condition, record, and act. probe/plan.h says which hits take a short cut. The
 * quick ones stay in probe/quick.h, which calls nothing and so cannot recurse.
 *
 * The code here may call a probed function, or take a page fault that does. So
 * it marks its context (task, softirq, hard interrupt or NMI) as busy. A hit in a
 * busy context is counted as missed, and a hit in an interrupt of that context is
 * recorded as usual.
 */
#include <linux/math64.h>
#include <linux/percpu.h>

#include "lib/compat.h"
#include "lib/peek.h"
#include "probe/condition.h"
#include "probe/quick.h"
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
	if (fetch->in_row)
		return end + tt_stack_of_handler(_RET_IP_, end);
	return end + tt_stack_at_hit(&probe->place, regs, end);
}

/* @call is NULL unless this is a return. Returns whether the hit was recorded. */
static __always_inline bool record(struct tt_probe *probe, struct tt_input input,
				   const struct tt_call *call, u64 *word, u64 ticks,
				   enum tt_context context)
{
	const struct tt_def *def = probe->def;
	struct tt_fetch fetch = { .def = def, .from = input.values, .in_row = input.in_row };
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
	if (fails_at(TT_TEST_AFTER_STRINGS, probe, &fetch) || !tt_admit(probe->rings))
		return false;

	if (def->actions & TT_DO_STACK)
		end = add_stack(probe, &fetch, call, end);
	word[0] = ticks;
	word[1] = (u64)fetch.faults << TT_HIT_FAULTS_SHIFT |
		  (u32)context << TT_HIT_CONTEXT_SHIFT | current->pid;
	tt_write(probe->rings, probe->id + (end - word), DIV_ROUND_UP(end - word, TT_SLOT_WORDS),
		 word_of, word);
	return true;
}

/* A hit's context. What it calls runs in the one that its trap, if any, has made: *@busy has both. */
static __always_inline enum tt_context context_of(const struct tt_probe *probe,
						  const struct tt_call *call, unsigned long *busy)
{
	enum tt_context here = TT_IN_TASK;

	*busy = BIT(TT_IN_TASK);
	smp_rmb(); /* pairs with tt_probe_listen(): the probe's place is known */
	if (unlikely(irq_count() & TT_INTERRUPTS)) {
		here = tt_context_in(tt_interrupts_at_hit(probe, probe->may_trap && !call));
		*busy = BIT(here) | BIT(tt_context_in(irq_count()));
	}
	return here;
}

/* Follow the arguments with a bit in @which. Returns a bit for each that cannot be read. */
static noinline u32 follow_some(const struct tt_def *def, u64 *word, u32 which)
{
	u32 faults = 0;

	for (unsigned int i = 0; i < def->nargs; i++)
		if (which & BIT(i) && !tt_fetch_follow(&def->args[i], NULL, &word[i]))
			faults |= BIT(i);
	return faults;
}
NOKPROBE_SYMBOL(follow_some);

/*
 * Fill in the arguments at @word, with the texts behind them. Returns a bit for each that cannot
 * be read. Calls are left until after the loop, which thus needs few saved registers.
 */
static __always_inline u32 take_steps(const struct tt_probe *probe, const void *values,
				      const struct tt_call *call, u64 *word)
{
	const struct tt_arg *arg = probe->def->args;
	unsigned long nargs = probe->def->nargs, i = 0;
	u32 faults = 0, to_follow = 0;
	u64 *text = word + nargs;

	do {
		u8 step = probe->plan.step[i];

		if (step == TT_STEP_COMM) {
			word[i] = TASK_COMM_LEN;
			__builtin_memcpy(text, current->comm, TASK_COMM_LEN);
			text += TASK_COMM_LEN / sizeof(u64);
			continue;
		}
		if (unlikely(arg->origin == TT_FROM_ADDRESS))
			word[i] = arg->operand;
		else if (call && arg->origin != TT_FROM_RETURN_VALUE)
			word[i] = call->value[i];
		else
			word[i] = tt_load(values, probe->plan.load[i]);

		if (step == TT_STEP_NONE)
			continue;
		if (unlikely(step == TT_STEP_FOLLOW || !tt_may_peek(word[i] + arg->offset[0])))
			to_follow |= BIT(i);
		else if (unlikely(!tt_peek(word[i] + arg->offset[0], step, &word[i])))
			faults |= BIT(i);
	} while (arg++, ++i < nargs);
	return unlikely(to_follow) ? faults | follow_some(probe->def, word, to_follow) : faults;
}

/* No context is busy. @call is NULL unless this is a return. */
static __always_inline void gather(struct tt_probe *probe, const void *values,
				   const struct tt_call *call)
{
	u64 row[TT_GATHERED_WORDS] __uninitialized;
	u64 *word = row + (call ? TT_RETURN_HEAD_WORDS : TT_HIT_HEAD_WORDS);
	unsigned long busy, mask;
	struct tt_rings *rings;

	row[0] = tt_arch_counter();
	row[1] = (u32)current->pid | (u32)context_of(probe, call, &busy) << TT_HIT_CONTEXT_SHIFT;
	if (call) {
		row[2] = tt_duration(call->ticks, row[0]);
		row[3] = call->sp;
	}
	tt_arch_count(&probe->counts->hits, 1);

	raw_cpu_write(tt_busy_contexts, busy);
	barrier();
	row[1] |= (u64)take_steps(probe, values, call, word) << TT_HIT_FAULTS_SHIFT;
	barrier();
	raw_cpu_write(tt_busy_contexts, 0);

	rings = probe->rings;
	if (!tt_admit_with(rings, &mask))
		return;
	if (!call && probe->plan.gathered_slots == 1)
		tt_fill(tt_claim_with(rings->ring, mask, 1), probe->quick_id, 1, 0, word_of, row);
	else if (probe->plan.gathered_slots == 2)
		tt_fill(tt_claim_with(rings->ring, mask, 2), probe->quick_id, 2, 0, word_of, row);
	else
		tt_write(rings, probe->quick_id, probe->plan.gathered_slots, word_of, row);
}

noinline void tt_hit_gathered(struct tt_probe *probe, const void *values)
{
	gather(probe, values, NULL);
}
NOKPROBE_SYMBOL(tt_hit_gathered);

noinline void tt_return_gathered(struct tt_probe *probe, const void *values,
				 const struct tt_call *call)
{
	gather(probe, values, call);
}
NOKPROBE_SYMBOL(tt_return_gathered);

/* Not inlined, so that _RET_IP_ is in a source's handler. */
noinline void tt_hit_slowly(struct tt_probe *probe, struct tt_input input, const struct tt_call *call)
{
	unsigned long was_busy = raw_cpu_read(tt_busy_contexts), entered;
	u64 ticks = tt_arch_counter();
	enum tt_context here = context_of(probe, call, &entered);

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

void tt_hit_otherwise(struct tt_probe *probe, const void *values, const struct tt_call *call)
{
	if (!tt_hit_by_plan(probe, values, call))
		tt_hit_slowly(probe, (struct tt_input){ values }, call);
}
NOKPROBE_SYMBOL(tt_hit_otherwise);

/* If that is because its rings are off, the call is finished. One that outlasts the listening is not. */
void tt_return_unheard(struct tt_probe *probe)
{
	if (READ_ONCE(probe->filter_if_on))
		tt_arch_count(&probe->counts->entered, -1);
}
NOKPROBE_SYMBOL(tt_return_unheard);

void tt_hit_entry_slowly(struct tt_probe *probe, const void *values, struct tt_call *call)
{
	tt_fetch_parameters(probe->def, values, call->value);
	if (probe->def->actions & TT_DO_STACK)
		call->outer_hooks = tt_stack_outer_hooks((struct pt_regs *)values);
	call->ticks = tt_arch_counter();
}
NOKPROBE_SYMBOL(tt_hit_entry_slowly);
