// SPDX-License-Identifier: GPL-2.0
/*
 * What runs at a hit, whatever its source: decide whether the probe listens,
 * fetch its arguments, test its condition, record, and act. See probe/hit.h.
 */
#include <linux/math64.h>
#include <linux/percpu.h>

#include "arch/regs.h"
#include "probe/hit.h"
#include "probe/stack.h"
#include "ring/clock.h"
#include "ring/ring.h"

/**
 * struct scratch - where a CPU puts a hit together; it is too large for the stack
 * @busy: a handler is using it
 * @word: the event, as ring/event.h lays it out
 */
struct scratch {
	bool busy;
	u64 word[TT_MAX_WORDS];
};

static_assert(4 + TT_PROBE_MAX_ARGS + TT_PROBE_MAX_STRINGS * TT_HIT_STRING_LEN / sizeof(u64) +
	      TT_STACK_ROOM + TT_SLOT_WORDS <= TT_MAX_WORDS);

static struct scratch __percpu *scratches;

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

/* Was the probed code running for an interrupt, and not for the current task? */
static __always_inline bool hit_in_interrupt(void)
{
	/* An NMI counts as a hard interrupt too. */
	return hardirq_count() > (in_nmi() ? TT_ARCH_TRAP_IS_NMI * HARDIRQ_OFFSET : 0) ||
	       in_serving_softirq();
}

static __always_inline bool is_listening(struct tt_probe *probe)
{
	/* Pairs with tt_probe_listen(), before which the probe may be incomplete. */
	return tt_is_on() && likely(smp_load_acquire(&probe->listening)) &&
	       (likely(current->tgid != probe->ignored_tgid) || hit_in_interrupt());
}

int tt_hit_bare(struct tt_probe *probe)
{
	const struct tt_layout one_word = { .nargs = 1, .wide = true };
	struct tt_ring *ring = tt_this_ring(&tt_ring);

	if (!is_listening(probe))
		return 0;
	raw_cpu_inc(probe->counts->hits);
	if (tt_admit())
		tt_put_args(ring, tt_ring_read(ring, mask), probe->id + 2, one_word,
			    tt_arch_counter(), (u32)current->pid, 0, 0, 0);
	return 0;
}
NOKPROBE_SYMBOL(tt_hit_bare);

/* A task may return on a CPU whose counter is a little behind. */
static __always_inline u64 duration(u64 from, u64 to)
{
	return to > from ? mul_u64_u64_shr(to - from, ns_per_tick, 32) : 0;
}

/* @call is NULL unless this is a return. Returns whether the hit was recorded. */
static __always_inline bool record(struct tt_probe *probe, const struct tt_context *context,
				   const struct tt_call *call, u64 *word, u64 ticks)
{
	const struct tt_def *def = probe->def;
	struct tt_fetch fetch = { .def = def, .context = context, .values = &word[2] };
	u64 *end;

	if (call) {
		fetch.saved = call->parameters;
		fetch.duration = duration(call->ticks, ticks);
		*fetch.values++ = fetch.duration;
		*fetch.values++ = call->sp;
	}

	tt_fetch_integers(&fetch);
	if ((def->nterms && !tt_fetch_passes(&fetch)) || !tt_admit())
		return false;

	end = def->nstrings ? tt_fetch_strings(&fetch) : fetch.values + def->nargs;
	if (def->actions & TT_DO_STACK)
		end += call ? tt_stack_at_return(&probe->place, context->regs, call->outer_hooks, end) :
			      tt_stack_at_hit(&probe->place, context->regs, end);
	word[0] = ticks;
	word[1] = (u64)fetch.faults << TT_HIT_FAULTS_SHIFT | (u32)current->pid;
	tt_write_words(probe->id + (end - word), word);
	return true;
}

static __always_inline void handle(struct tt_probe *probe, const struct tt_context *context,
				   const struct tt_call *call, u64 ticks)
{
	struct scratch *scratch = raw_cpu_ptr(scratches);
	bool recorded;

	/* This hit has interrupted another, or comes from something that the other called. */
	if (unlikely(scratch->busy)) {
		atomic_long_inc(&probe->nested);
		return;
	}
	raw_cpu_inc(probe->counts->hits);

	WRITE_ONCE(scratch->busy, true);
	barrier();
	recorded = record(probe, context, call, scratch->word, ticks);
	barrier();
	WRITE_ONCE(scratch->busy, false);

	if (recorded && probe->def->actions)
		tt_actions_fire(&probe->actions, probe->def);
}

void tt_hit(struct tt_probe *probe, const struct tt_context *context)
{
	if (is_listening(probe))
		handle(probe, context, NULL, tt_arch_counter());
}
NOKPROBE_SYMBOL(tt_hit);

bool tt_hit_entry(struct tt_probe *probe, const struct tt_context *context, struct tt_call *call)
{
	if (!is_listening(probe))
		return false;
	raw_cpu_inc(probe->counts->unfinished);
	call->sp = kernel_stack_pointer(context->regs);
	tt_fetch_parameters(probe->def, context, call->parameters);
	if (probe->def->actions & TT_DO_STACK)
		call->outer_hooks = tt_stack_outer_hooks(context->regs);
	call->ticks = tt_arch_counter();
	return true;
}
NOKPROBE_SYMBOL(tt_hit_entry);

void tt_hit_return(struct tt_probe *probe, const struct tt_context *context,
		   const struct tt_call *call)
{
	u64 ticks = tt_arch_counter();

	/* A call that outlasts its probe's listening stays unfinished. */
	if (!READ_ONCE(probe->listening))
		return;
	raw_cpu_dec(probe->counts->unfinished);
	if (tt_is_on())
		handle(probe, context, call, ticks);
}
NOKPROBE_SYMBOL(tt_hit_return);
