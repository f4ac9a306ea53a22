// SPDX-License-Identifier: GPL-2.0
/*
 * The returns of functions as a source, through fprobe.
 *
 * An fprobe takes many functions at once, but cannot be given more later. So the
 * return probes of one write become a "set" with one fprobe. A set has a function
 * once, so a second probe on it goes to a second set. A third is left to kretprobes,
 * and so is any probe when there are too many sets.
 */
#include <linux/fprobe.h>
#include <linux/jiffies.h>
#include <linux/rculist.h>
#include <linux/slab.h>

#include "arch/kprobe.h"
#include "lib/budget.h"
#include "lib/compat.h"
#include "probe/quick.h"
#include "probe/site/detour.h"
#include "probe/site/rule.h"
#include "probe/site/site.h"
#include "probe/source/function.h"

/* On ppc64, each ftrace_ops adds to the cost of every other one's hits. */
#define MAX_SETS	16

/* Removing a set takes several grace periods. */
#define SETS_A_WRITE	2

/* The calls that one set can follow at once, on kernels that have such a limit. */
#define MAX_ACTIVE	8192

/**
 * struct set - the probes of one fprobe
 * @fprobe: registered once the write that made the set has ended
 * @count: how many probes it has now
 * @weight: what it has taken from the budget
 * @only: its probe, if it has never had another, but for a stand-in
 * @table: its probes, by their sites
 */
struct set {
	struct fprobe fprobe;
	unsigned int count;
	size_t weight;
	const struct tt_probe *only;
	struct hlist_head table[BIT(TT_FUNCTION_HASH_BITS)];
};

/* Freed only after a grace period, so that a panic can add up their misses. */
static struct set __rcu *sets[MAX_SETS];
static unsigned long missed_by_past_sets;

/* The sets that the current write is filling, each at the place that it will have in sets[]. */
static struct set *pending[MAX_SETS];

/* On an ftrace site that is never reached, until the module goes; see precede_graph(). */
static struct kprobe older_kprobe;
static bool has_older_kprobe;

static struct set *set_at(unsigned int i)
{
	return rcu_dereference_raw(sets[i]);
}

/* A return looks its probe up again, because the probe may have gone during the call. */
static __always_inline struct hlist_node *find(struct fprobe *fp, unsigned long ip)
{
	struct set *set = container_of(fp, struct set, fprobe);

	return tt_function_from(&set->table[tt_function_hash(ip)].first, ip);
}

/* fprobe runs both handlers with preemption off. A result other than 0 leaves the return alone. */
static int tt_return_entered(struct fprobe *fp, unsigned long ip, unsigned long ret_ip,
			     struct tt_fprobe_regs *regs, void *call)
{
	struct hlist_node *node = find(fp, ip);

	if (unlikely(!node) || !tt_probe_listens(tt_probe_at(node)))
		return 1;
	tt_hit_entry(tt_probe_at(node), regs, tt_fprobe_sp(regs), call);
	return 0;
}
NOKPROBE_SYMBOL(tt_return_entered);

static void tt_return_hit(struct fprobe *fp, unsigned long ip, unsigned long ret_ip,
			  struct tt_fprobe_regs *regs, void *call)
{
	struct hlist_node *node = find(fp, ip);

	if (likely(node))
		tt_hit_return(tt_probe_at(node), regs, call);
}
NOKPROBE_SYMBOL(tt_return_hit);

/* Until fprobe became a part of the function graph, it hooked returns as kretprobes do. */
static bool hooks_are_unsafe(void)
{
	return TT_FPROBE_HAS_ALL_REGS && (tt_rule_against_returns() || tt_detours_are_unsafe());
}

static bool return_suits(const struct tt_def *def, const struct tt_hints *hints)
{
	if (!tt_suits_ftrace_return(def))
		return false;
	return TT_FPROBE_HAS_ALL_REGS ||
	       (tt_needs_only_parameters(def) && tt_call_size(def) <= TT_FPROBE_MAX_DATA);
}

/* On the function graph, the calls are kept on stacks that belong to the tasks. */
static size_t set_weight(size_t call_size)
{
	size_t pool = tt_return_pool_weight(MAX_ACTIVE, TT_FPROBE_CALL_HEAD + call_size);

	return sizeof(struct set) + (TT_FPROBE_HAS_ALL_REGS ? pool : 0);
}

static void free_set(struct set *set)
{
	if (set)
		tt_budget_give(set->weight);
	kvfree(set);
}

static bool return_weigh(const struct tt_def *def, struct tt_weight *weight)
{
	if (!return_suits(def, NULL))
		return false;
	for (unsigned int i = 0; i < MAX_SETS; i++) {
		if (!set_at(i)) {
			weight->shared = max(weight->shared, set_weight(tt_call_size(def)));
			return true;
		}
	}
	return false;
}

/* Put @function in the first pending set that does not have its site yet. */
static int join_set(struct tt_function *function)
{
	lockdep_assert_held(&tt_functions_mutex);
	for (unsigned int i = 0, tried = 0; i < MAX_SETS && tried < SETS_A_WRITE; i++) {
		if (set_at(i))
			continue;
		tried++;
		if (pending[i] && find(&pending[i]->fprobe, function->ip))
			continue;
		pending[i] = pending[i] ?: kvzalloc(sizeof(struct set), GFP_KERNEL);
		if (!pending[i])
			return -ENOMEM;
		hlist_add_head_rcu(&function->node, &pending[i]->table[tt_function_hash(function->ip)]);
		return 0;
	}
	return TT_NOT_MINE;
}

static int return_prepare(struct tt_probe *probe, struct tt_verdict *verdict)
{
	struct tt_function *function = tt_function_of(probe);
	int err;

	if (hooks_are_unsafe())
		return TT_NOT_MINE;
	err = tt_function_prepare(probe, verdict);
	if (err)
		return err;

	mutex_lock(&tt_functions_mutex);
	err = function->gone ? 0 : join_set(function);
	if (err) {
		tt_function_forget(function);
		verdict->why = "out of memory";
	}
	mutex_unlock(&tt_functions_mutex);
	return err;
}

#define for_each_member(function, next, set)					\
	for (size_t bucket_ = 0; bucket_ < ARRAY_SIZE((set)->table); bucket_++)	\
		hlist_for_each_entry_safe(function, next, &(set)->table[bucket_], node)

/*
 * All kprobes on ftrace sites share one ftrace_ops. While that is older than the
 * function graph, the graph undoes no kretprobe's hook, whoever sets one later.
 */
static void precede_graph(void)
{
	struct tt_site site = { .symbol = "abort", .is_unique = true };

	if (has_older_kprobe || !tt_arch_text.graph_unhooks)
		return;
	older_kprobe = (struct kprobe){};
	has_older_kprobe = !tt_site_register(&older_kprobe, &site);
}

static int register_set(struct set *set)
{
	struct fprobe *fp = &set->fprobe;
	struct tt_function *function;
	struct tt_shortage shortage;
	struct hlist_node *next;
	unsigned int real = 0;
	int err;

	lockdep_assert_held(&tt_functions_mutex);
	for_each_member(function, next, set) {
		if (!function->probe.stands_in)
			set->only = real++ ? NULL : &function->probe;
		tt_function_ips[set->count++] = function->ip;
		fp->entry_data_size = max(fp->entry_data_size, tt_call_size(function->probe.def));
	}
	if (!set->count)
		return 0;
	if (tt_budget_take(set_weight(fp->entry_data_size), 0, &shortage))
		return -ENOMEM;
	set->weight = set_weight(fp->entry_data_size);

	fp->entry_handler = tt_return_entered;
	fp->exit_handler = tt_return_hit;
	tt_fprobe_set_maxactive(fp, MAX_ACTIVE);
	/*
	 * Where a hooked call returns to a kprobe, a return within any kprobe's handler
	 * skips that kprobe, and loops for ever. With this flag such calls are not hooked.
	 */
	if (__is_defined(TT_ARCH_RETURN_IS_KPROBE))
		fp->flags = FPROBE_FL_KPROBE_SHARED;

	if (!TT_FPROBE_HAS_ALL_REGS)
		precede_graph();
	disable_fprobe(fp);
	err = register_fprobe_ips(fp, tt_function_ips, set->count);
	if (err)
		return err;
	/* The function graph may have been started during the write. */
	if (hooks_are_unsafe()) {
		unregister_fprobe(fp);
		return -EBUSY;
	}
	enable_fprobe(fp);
	return 0;
}

static int attach_set(unsigned int i)
{
	struct set *set = pending[i];
	struct tt_function *function;
	struct hlist_node *next;
	int err = register_set(set);

	pending[i] = NULL;
	for_each_member(function, next, set) {
		if (err)
			hlist_del_init_rcu(&function->node);
		else
			function->set = set;
	}
	if (err || !set->count)
		free_set(set);
	else
		rcu_assign_pointer(sets[i], set);
	return err;
}

/* In such an order that two probes on one function record in the order of their lines. */
static int return_attach(struct list_head *probes)
{
	int err = 0;

	mutex_lock(&tt_functions_mutex);
	for (unsigned int n = 0; n < MAX_SETS; n++) {
		unsigned int i = TT_FPROBE_NEWEST_FIRST ? MAX_SETS - 1 - n : n;

		if (pending[i])
			err = attach_set(i) ?: err;
	}
	mutex_unlock(&tt_functions_mutex);
	return err;
}

/* Take the sites of @set's probes on the list out of its filter, where the kernel allows that. */
static void shrink_set(struct set *set, struct list_head *probes)
{
	struct tt_probe *probe;
	unsigned int count = 0;

	lockdep_assert_held(&tt_functions_mutex);
	list_for_each_entry(probe, probes, batch)
		if (tt_function_of(probe)->set == set && !tt_function_of(probe)->gone)
			tt_function_ips[count++] = tt_function_of(probe)->ip;
	if (count)
		tt_fprobe_remove_ips(&set->fprobe, tt_function_ips, count);
}

static void return_detach(struct list_head *probes)
{
	struct set *ended[MAX_SETS] = {};
	struct tt_probe *probe;

	mutex_lock(&tt_functions_mutex);
	list_for_each_entry(probe, probes, batch) {
		struct set *set = tt_function_of(probe)->set;

		tt_function_forget(tt_function_of(probe));
		if (set)
			set->count--;
	}
	for (unsigned int i = 0; i < MAX_SETS; i++) {
		struct set *set = set_at(i);

		if (set && set->count) {
			shrink_set(set, probes);
		} else if (set) {
			/* Count first: an fprobe that is on its way out misses every call. */
			RCU_INIT_POINTER(sets[i], NULL);
			missed_by_past_sets += set->only ? 0 : READ_ONCE(set->fprobe.nmissed);
			unregister_fprobe(&set->fprobe);
			ended[i] = set;
		}
	}
	mutex_unlock(&tt_functions_mutex);

	list_for_each_entry(probe, probes, batch) {
		struct tt_function *function = tt_function_of(probe);
		struct set *set = function->set;

		if (set && set->only)
			function->missed = set->fprobe.nmissed;
		WRITE_ONCE(function->set, NULL);
	}
	tt_functions_quiesce();
	for (unsigned int i = 0; i < MAX_SETS; i++)
		free_set(ended[i]);
}

/* fprobe counts its misses for the whole set, so they are one probe's only if it is alone. */
static unsigned long return_missed(const struct tt_probe *probe)
{
	const struct tt_function *function = tt_function_of(probe);
	const struct set *set = READ_ONCE(function->set);

	return set && set->only ? READ_ONCE(set->fprobe.nmissed) : function->missed;
}

static unsigned long return_missed_by_any(void)
{
	unsigned long missed = READ_ONCE(missed_by_past_sets);

	for (unsigned int i = 0; i < MAX_SETS; i++) {
		const struct set *set = set_at(i);

		if (set && !set->only)
			missed += READ_ONCE(set->fprobe.nmissed);
	}
	return missed;
}

/* fprobe takes a node from its pool before it asks us, and hibernation copies that page by page. */
static void return_pause(bool paused)
{
	for (unsigned int i = 0; i < MAX_SETS; i++) {
		struct set *set = set_at(i);

		if (set && paused)
			disable_fprobe(&set->fprobe);
		else if (set)
			enable_fprobe(&set->fprobe);
	}
}

static void return_exit(void)
{
	if (has_older_kprobe)
		unregister_kprobe(&older_kprobe);
}

static TT_STOPWATCH(time_return, jiffies64_to_msecs(1))

static const struct tt_stand_in stand_in = { time_return, "jiffies64_to_msecs", "r" };

const struct tt_source tt_return_source = {
	.size		= sizeof(struct tt_function),
	.producer	= TT_BY_FUNCTION,
	.stand_ins	= { &stand_in },
	.exit		= return_exit,
	.pause		= return_pause,
	.weigh		= return_weigh,
	.suits		= return_suits,
	.prepare	= return_prepare,
	.attach		= return_attach,
	.detach		= return_detach,
	.missed		= return_missed,
	.missed_by_any	= return_missed_by_any,
	.mechanism	= tt_function_mechanism,
	.is_gone	= tt_function_is_gone,
	.trouble	= tt_site_trouble,
};
