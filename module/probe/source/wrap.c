// SPDX-License-Identifier: GPL-2.0
/*
 * The returns of functions as a source, through the trampoline of probe/trampoline.h. It takes
 * a probe only if tt knows from BTF that the function has all its parameters in registers.
 *
 * The probes share the ftrace_ops of entry.c, which claims no site for itself. So BPF, a live
 * patch or a tracer can come at any time. The callback sends a call through the trampoline only
 * if no such user has a say in it, and if most of the stack is free. Any other call gets the
 * kernel's hook, and is recorded all the same.
 */
#include <linux/jiffies.h>
#include <linux/math64.h>
#include <linux/module.h>

#include "common/version.h"
#include "probe/quick.h"
#include "probe/site/site.h"
#include "probe/source/entry.h"
#include "probe/source/hook.h"
#include "probe/source/wrap.h"
#include "probe/trampoline.h"

#define wrap_of(p)	container_of(p, struct tt_wrap, function.probe)

#define CALL_WORDS	12

/* Only the top quarter of a stack gets frames, however many probed calls nest. */
#define STACK_SHARE	(THREAD_SIZE / 4)

/* The data of a hooked call. It has no pointer, since the probe may go before the call returns. */
struct hooked {
	unsigned long ip;
	u64 generation;
	u64 call[CALL_WORDS];
};

/* All under the registry's mutex. The hook goes with the first write that leaves no probe. */
static const struct tt_trampoline *trampoline;
static struct tt_hook hook;
static bool has_hook;
static bool is_growing;	/* the current write has added a probe */

/* The probe for which the function at @ip was entered in @generation, unless that has gone. */
static __always_inline struct hlist_node *find(unsigned long ip, u64 generation)
{
	struct hlist_node *node = READ_ONCE(tt_entry_table[tt_function_hash(ip)].first);

	while (likely(node) && unlikely(tt_function_at(node)->return_ip != ip))
		node = READ_ONCE(node->next);
	if (likely(node) && likely(generation >= wrap_of(tt_probe_at(node))->generation))
		return node;
	return NULL;
}

/* The frame still has the parameters, so what tt_hit_entry() would do can wait until now. */
static __always_inline void leave(struct tt_probe *probe, const void *frame, unsigned long nloads)
{
	u64 words[CALL_WORDS] __uninitialized;
	struct tt_call *call = (struct tt_call *)words;

	if (nloads == TT_NOT_QUICK)
		tt_hit_entry_slowly(probe, frame, call);
	else
		while (nloads--)
			call->value[nloads] = tt_load(frame, probe->plan.load[nloads]);
	call->sp = (unsigned long)frame + TT_FRAME_END;
	call->ticks = tt_load(frame, TT_FRAME_TICKS);
	tt_hit_return(probe, frame + TT_FRAME_RESULT - TT_ARCH_RESULT_OFFSET, call);
}

/* Apart, so that a hit without parameters saves no register. */
static noinline void tt_wrap_leave_any(struct tt_probe *probe, const void *frame)
{
	leave(probe, frame, probe->plan.nloads);
}
NOKPROBE_SYMBOL(tt_wrap_leave_any);

static void tt_wrap_leave(const void *frame)
{
	struct hlist_node *node = find(tt_load(frame, TT_FRAME_RESUME) - MCOUNT_INSN_SIZE,
				       tt_load(frame, TT_FRAME_GENERATION));

	if (likely(node) && likely(!tt_probe_at(node)->plan.nloads))
		leave(tt_probe_at(node), frame, 0);
	else if (node)
		tt_wrap_leave_any(tt_probe_at(node), frame);
	preempt_enable_notrace();
}
NOKPROBE_SYMBOL(tt_wrap_leave);

void tt_wrap_by_hook(struct tt_wrap *wrap, struct pt_regs *regs)
{
	struct hooked *hooked = tt_hook_call(&hook, regs);
	struct tt_probe *probe = &wrap->function.probe;

	atomic_long_inc(&wrap->hooked);
	if (hooked) {
		hooked->ip = wrap->function.ip;
		hooked->generation = wrap->generation;
		tt_hit_entry(probe, regs, kernel_stack_pointer(regs), (struct tt_call *)hooked->call);
	} else {
		atomic_long_inc(&wrap->missed);
	}
	preempt_enable_notrace();
}
NOKPROBE_SYMBOL(tt_wrap_by_hook);

static TT_RETHOOK_HANDLER(tt_wrap_hooked_return, node, data, regs)
{
	struct hooked *hooked = tt_hook_data(node);
	struct hlist_node *found = find(hooked->ip, hooked->generation);

	if (found)
		tt_hit_return(tt_probe_at(found), regs, (struct tt_call *)hooked->call);
}
NOKPROBE_SYMBOL(tt_wrap_hooked_return);

/* Returns false unless timetrace_return.ko is loaded, and of our version. */
static bool connect(void)
{
	const struct tt_trampoline *found = trampoline ? NULL : symbol_get(tt_trampoline);

	if (!found)
		return trampoline;
	if (!strcmp(found->version, TT_VERSION)) {
		found->connect(tt_wrap_leave);
		tt_trampoline_return_address = (unsigned long)found->return_address;
		trampoline = found;
	}
	symbol_put(tt_trampoline);
	return trampoline;
}

static bool wrap_suits(const struct tt_def *def, const struct tt_hints *hints)
{
	return hints->has_only_registers && tt_suits_ftrace_return(def) &&
	       tt_needs_only_parameters(def) && tt_call_size(def) <= CALL_WORDS * sizeof(u64) &&
	       connect();
}

static int wrap_prepare(struct tt_probe *probe, struct tt_verdict *verdict)
{
	struct tt_wrap *wrap = wrap_of(probe);
	const char *why;
	int err;

	if (!is_growing && tt_hook_objection())
		return TT_NOT_MINE;
	has_hook = has_hook ||
		   !tt_hook_init(&hook, sizeof(struct hooked), tt_wrap_hooked_return, &why);
	err = has_hook ? tt_function_prepare(probe, verdict) : TT_NOT_MINE;
	if (err)
		return err;
	is_growing = true;
	wrap->function.return_ip = wrap->function.ip;
	wrap->start = (unsigned long)trampoline->start;
	wrap->inside = trampoline->inside;
	wrap->stack = STACK_SHARE;
	wrap->generation = ++*trampoline->generation;
	return tt_entry_join(&wrap->function);
}

/*
 * A function graph that starts after the ftrace_ops is harmless, but one may have come just before
 * it. Then the new probes, which do not listen yet, are left without a set, and so are removed.
 */
static int wrap_attach(struct list_head *probes)
{
	struct tt_probe *probe;
	int err = is_growing ? tt_entry_attach(probes) : 0;

	if (is_growing && !err && tt_hook_objection()) {
		list_for_each_entry(probe, probes, batch)
			if (probe->fresh)
				tt_function_of(probe)->set = NULL;
		err = -EBUSY;
	}
	is_growing = false;
	if (has_hook && list_empty(probes)) {
		tt_hook_exit(&hook);
		has_hook = false;
	}
	return err;
}

static u32 mean(u32 quick, u32 slow, u64 slow_calls, u64 calls)
{
	return mul_u64_u64_div_u64(quick, calls - slow_calls, calls) +
	       mul_u64_u64_div_u64(slow, slow_calls, calls);
}

/* The noted cost is one for all of a probe's hits. */
static struct tt_cost wrap_mean_cost(const struct tt_probe *probe)
{
	const struct tt_wrap *wrap = wrap_of(probe);
	const struct tt_cost *quick = &probe->cost, *slow = &wrap->hooked_cost;
	u64 hooked = atomic_long_read(&wrap->hooked) - atomic_long_read(&wrap->missed);
	u64 all = max_t(u64, tt_probe_hits(probe) + tt_probe_unfinished(probe), hooked);

	if (!hooked)
		return *quick;
	if (!quick->hit_ps || !slow->hit_ps)
		return (struct tt_cost){};
	return (struct tt_cost){
		mean(quick->hit_ps, slow->hit_ps, hooked, all),
		mean(quick->inside_ps, slow->inside_ps, hooked, all),
		mean(quick->rejected_ps, slow->rejected_ps, hooked, all),
	};
}

static struct tt_cost *wrap_fallback_cost(struct tt_probe *probe)
{
	return &wrap_of(probe)->hooked_cost;
}

static unsigned long wrap_missed(const struct tt_probe *probe)
{
	return atomic_long_read(&wrap_of(probe)->missed);
}

static const char *wrap_mechanism(const struct tt_probe *probe)
{
	const char *mechanism = tt_function_mechanism(probe);
	bool has_hooked = atomic_long_read(&wrap_of(probe)->hooked) && !probe->stands_in;

	return mechanism && !has_hooked ? "trampoline" : mechanism;
}

/* A task may have been preempted at the end of tt_wrap_leave(). */
static void wrap_exit(void)
{
	if (!trampoline)
		return;
	trampoline->disconnect();
	tt_functions_quiesce();
	synchronize_rcu_tasks();
}

static TT_STOPWATCH(time_wrap, jiffies_to_clock_t(1))

/* With no share of the stack, every call falls back. */
static void time_hooked(void *probe, unsigned int calls, struct tt_pass *pass)
{
	struct tt_wrap *wrap = wrap_of((struct tt_probe *)probe);

	wrap->stack = 0;
	time_wrap(probe, calls, pass);
	wrap->stack = STACK_SHARE;
}

static const struct tt_stand_in stand_in = { time_wrap, "jiffies_to_clock_t", "r" };

const struct tt_source tt_wrap_source = {
	.size		= sizeof(struct tt_wrap),
	.producer	= TT_BY_FUNCTION,
	.takes_hints	= true,
	.stand_ins	= { &stand_in },
	.exit		= wrap_exit,
	.suits		= wrap_suits,
	.prepare	= wrap_prepare,
	.attach		= wrap_attach,
	.detach		= tt_entry_detach,
	.missed		= wrap_missed,
	.mean_cost	= wrap_mean_cost,
	.mechanism	= wrap_mechanism,
	.is_gone	= tt_function_is_gone,
	.trouble	= tt_site_trouble,
	.fallback_cost	= wrap_fallback_cost,
	.time_fallback	= time_hooked,
};

MODULE_SOFTDEP("pre: timetrace_return");
