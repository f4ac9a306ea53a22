// SPDX-License-Identifier: GPL-2.0
/*
 * What runs at a hit, whatever its source: fetch the arguments, test the
 * condition, record, and act. probe/hit.h has the calls, and probe/plan.h says
 * which hits are quick.
 *
 * A quick hit calls nothing, so it cannot recurse. Any other hit may call a
 * probed function, or take a page fault that does. So it marks its context (task,
 * softirq, hard interrupt or NMI) as busy. A hit in a busy context is counted as
 * missed, and a hit in an interrupt of that context is recorded as usual.
 */
#include <linux/math64.h>
#include <linux/percpu.h>

#include "probe/condition.h"
#include "probe/hit.h"
#include "probe/stack.h"
#include "ring/clock.h"

#define CONTEXTS	4

/* Where a CPU puts the hits together that are not quick. They are too large for the stack. */
struct scratch {
	u64 word[CONTEXTS][TT_MAX_WORDS];
};

static_assert(TT_RETURN_HEAD_WORDS + TT_PROBE_MAX_ARGS + TT_STACK_ROOM + TT_SLOT_WORDS +
	      TT_PROBE_MAX_STRINGS * TT_HIT_STRING_LEN / sizeof(u64) <= TT_MAX_WORDS);

static struct scratch __percpu *scratches;

/* A bit for each context. Whatever interrupts a change restores the bits before it returns. */
static DEFINE_PER_CPU(unsigned int, busy);

/* With 32 bits behind the binary point. */
static u64 ns_per_tick __read_mostly;

int tt_hits_init(void)
{
	ns_per_tick = DIV64_U64_ROUND_CLOSEST((u64)NSEC_PER_SEC << 32, tt_clock_hz);
	scratches = alloc_percpu(struct scratch);
	return scratches ? 0 : -ENOMEM;
}

void tt_hits_exit(void)
{
	free_percpu(scratches);
}

static __always_inline unsigned int context_of(unsigned int interrupts)
{
	return interrupts & NMI_MASK ? 3 : interrupts & HARDIRQ_MASK ? 2 :
	       interrupts & SOFTIRQ_OFFSET ? 1 : 0;
}

/* A task may return on a CPU whose counter is a little behind. */
static __always_inline u64 duration(u64 from, u64 to)
{
	return likely(to > from) ? mul_u64_u64_shr(to - from, ns_per_tick, 32) : 0;
}

static __always_inline u64 load(const void *values, u16 offset)
{
	return *(const u64 *)(values + offset);
}

static __always_inline bool fails_at(enum tt_test_at when, const struct tt_probe *probe,
				     const struct tt_fetch *fetch)
{
	return probe->plan.test_at == when && !tt_condition_holds(fetch);
}

static __always_inline u64 *add_stack(const struct tt_probe *probe, struct tt_context context,
				      const struct tt_call *call, u64 *end)
{
	struct pt_regs *regs = (struct pt_regs *)context.values;

	if (probe->def->kind == TT_KIND_TRACEPOINT)
		return end + tt_stack_from_caller(context.caller, end);
	if (call)
		return end + tt_stack_at_return(&probe->place, regs, call->outer_hooks, end);
	return end + tt_stack_at_hit(&probe->place, regs, end);
}

/* @call is NULL unless this is a return. Returns whether the hit was recorded. */
static __always_inline bool record(struct tt_probe *probe, struct tt_context context,
				   const struct tt_call *call, u64 *word, u64 ticks)
{
	const struct tt_def *def = probe->def;
	struct tt_fetch fetch = { .def = def, .from = context.values };
	u64 *end;

	fetch.values = word + (call ? TT_RETURN_HEAD_WORDS : TT_HIT_HEAD_WORDS);
	if (call) {
		fetch.saved = call->word + TT_RETURN_HEAD_WORDS;
		fetch.duration = duration(call->word[0], ticks);
		word[2] = fetch.duration;
		word[3] = call->word[3];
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
		end = add_stack(probe, context, call, end);
	word[0] = ticks;
	word[1] = (u64)fetch.faults << TT_HIT_FAULTS_SHIFT | (u32)current->pid;
	tt_write_words(probe->id + (end - word), DIV_ROUND_UP(end - word, TT_SLOT_WORDS), word);
	return true;
}

/* Any hit at all, by its definition. */
static noinline void interpret(struct tt_probe *probe, struct tt_context context,
			       const struct tt_call *call)
{
	unsigned int was_busy = raw_cpu_read(busy), here = context_of(tt_interrupts_at_hit(probe));
	u64 ticks = tt_arch_counter();

	if (was_busy & BIT(here)) {
		atomic_long_inc(&probe->nested);
		return;
	}
	tt_arch_count(&probe->counts->hits, 1);

	/* What this hit calls runs in the context that its trap, if any, has made. */
	raw_cpu_write(busy, was_busy | BIT(here) | BIT(context_of(irq_count())));
	barrier();
	if (record(probe, context, call, raw_cpu_ptr(scratches)->word[here], ticks) &&
	    probe->def->actions)
		tt_actions_fire(&probe->actions, probe->def);
	barrier();
	raw_cpu_write(busy, was_busy);
}
NOKPROBE_SYMBOL(interpret);

static __always_inline bool is_quick(const struct tt_probe *probe)
{
	return likely(probe->plan.slots) && likely(!raw_cpu_read(busy));
}

static __always_inline bool admit_quick(struct tt_probe *probe)
{
	tt_arch_count(&probe->counts->hits, 1);
	return tt_admit();
}

/**
 * struct loading - a quick hit on its way into the ring
 * @values: what the source has handed over
 * @load: the offsets there of the arguments that are still to come
 * @ticks: the time
 * @first: the first slot is still to come
 */
struct loading {
	const void *values;
	const u16 *load;
	u64 ticks;
	bool first;
};

/* Where a slot has room for more arguments than there are, @load says 0. */
static __always_inline void fill_by_loading(u64 *word, void *source)
{
	struct loading *hit = source;

	word[0] = hit->first ? hit->ticks : load(hit->values, *hit->load++);
	word[1] = hit->first ? (u32)current->pid : load(hit->values, *hit->load++);
	word[2] = load(hit->values, *hit->load++);
	hit->first = false;
}

void tt_hit(struct tt_probe *probe, struct tt_context context)
{
	struct loading hit = { context.values, probe->plan.load, .first = true };

	if (!is_quick(probe))
		return interpret(probe, context, NULL);
	if (!admit_quick(probe))
		return;
	hit.ticks = tt_arch_counter();

	/* With a constant length, the writer unrolls. */
	if (probe->plan.slots == 1)
		tt_write(probe->quick_id, 1, fill_by_loading, &hit);
	else if (probe->plan.slots == 2)
		tt_write(probe->quick_id, 2, fill_by_loading, &hit);
	else
		tt_write(probe->quick_id, 3, fill_by_loading, &hit);
}
NOKPROBE_SYMBOL(tt_hit);

static __always_inline void write_quick(const struct tt_probe *probe, u64 *word, u64 ticks)
{
	word[0] = ticks;
	word[1] = (u32)current->pid;
	if (probe->plan.slots == 2)
		tt_write_words(probe->quick_id, 2, word);
	else
		tt_write_words(probe->quick_id, probe->plan.slots, word);
}

void tt_hit_fields(struct tt_probe *probe, u64 *word, unsigned long caller)
{
	if (!is_quick(probe))
		interpret(probe, (struct tt_context){ word + TT_HIT_HEAD_WORDS, { caller } }, NULL);
	else if (admit_quick(probe))
		write_quick(probe, word, tt_arch_counter());
}
NOKPROBE_SYMBOL(tt_hit_fields);

static noinline void interpret_entry(struct tt_probe *probe, const void *values,
				     struct tt_call *call)
{
	tt_fetch_parameters(probe->def, values, call->word + TT_RETURN_HEAD_WORDS);
	if (probe->def->actions & TT_DO_STACK)
		call->outer_hooks = tt_stack_outer_hooks((struct pt_regs *)values);
	call->word[0] = tt_arch_counter();
}

void tt_hit_entry(struct tt_probe *probe, struct tt_context context, struct tt_call *call)
{
	tt_arch_count(&probe->counts->entered, 1);
	call->word[3] = context.sp;
	if (unlikely(!probe->plan.slots))
		return interpret_entry(probe, context.values, call);

	for (unsigned long i = probe->plan.nloads; i--; )
		call->word[TT_RETURN_HEAD_WORDS + i] = load(context.values, probe->plan.load[i]);
	call->word[0] = tt_arch_counter();
}
NOKPROBE_SYMBOL(tt_hit_entry);

void tt_hit_return(struct tt_probe *probe, const void *values, struct tt_call *call)
{
	u64 ticks;

	/* A call that outlasts its probe's listening stays unfinished. */
	if (unlikely(!READ_ONCE(probe->listening)))
		return;
	if (!tt_is_on()) {
		tt_arch_count(&probe->counts->entered, -1);
		return;
	}
	if (!is_quick(probe))
		return interpret(probe, (struct tt_context){ values }, call);
	if (!admit_quick(probe))
		return;

	ticks = tt_arch_counter();
	call->word[probe->plan.result_at] = load(values, TT_ARCH_RESULT_OFFSET);
	call->word[2] = duration(call->word[0], ticks);
	write_quick(probe, call->word, ticks);
}
NOKPROBE_SYMBOL(tt_hit_return);
