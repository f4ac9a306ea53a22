// SPDX-License-Identifier: GPL-2.0
/*
 * The entries of functions as a source, through one ftrace_ops for all of them.
 * It asks for no more registers than the parameters, which is ftrace's cheapest call.
 */
#include <linux/ftrace.h>
#include <linux/jiffies.h>
#include <linux/rculist.h>
#include <linux/slab.h>

#include "probe/quick.h"
#include "probe/site/site.h"
#include "probe/source/entry.h"
#include "probe/source/wrap.h"

struct hlist_head tt_entry_table[BIT(TT_FUNCTION_HASH_BITS)];

/* NULL while no probe is attached, for an empty filter would stand for every function. */
static struct ftrace_ops *ops;

/*
 * The next probe on @ip that listens, from the link *@next on; or NULL. Each kind is found
 * by a member of its own, so that telling them apart costs an entry probe nothing.
 */
static __always_inline struct hlist_node *next_listener(struct hlist_node **next, unsigned long ip,
							bool *is_return)
{
	struct hlist_node *node;

	for (; likely(node = READ_ONCE(*next)); next = &node->next) {
		*is_return = false;
		if (likely(tt_function_at(node)->entry_ip == ip)) {
			if (tt_probe_listens(tt_probe_at(node)))
				break;
		} else if (__is_defined(TT_HAS_TRAMPOLINE) && tt_function_at(node)->return_ip == ip) {
			*is_return = true;
			if (tt_probe_listens(tt_probe_at(node)))
				break;
		}
	}
	return node;
}

/*
 * The next entry probe, or NULL once any return probe has had the call too. Few functions
 * have a second probe. Inline, the search would cost every hit some registers.
 */
static noinline struct hlist_node *listener_after(struct hlist_node *node, struct ftrace_regs *fregs)
{
	unsigned long ip = tt_function_at(node)->ip;
	bool is_return;

	node = next_listener(&node->next, ip, &is_return);
	if (!node || !is_return)
		return node;
	preempt_disable_notrace();
	tt_wrap_call(tt_function_at(node), ip, ops, fregs);
	return NULL;
}
NOKPROBE_SYMBOL(listener_after);

/* Apart from the handler, which thus saves no register for a task that is out of scope. */
static noinline void tt_entry_record(unsigned long ip, struct hlist_node *node, void *unused,
				     struct ftrace_regs *fregs)
{
	do {
		tt_hit(tt_probe_at(node), (struct tt_input){ fregs });
	} while (unlikely(READ_ONCE(node->next)) && (node = listener_after(node, fregs)));
	preempt_enable_notrace();
}
NOKPROBE_SYMBOL(tt_entry_record);

static void tt_entry_hit(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *op,
			 struct ftrace_regs *fregs)
{
	struct hlist_node *node;
	bool is_return;

	preempt_disable_notrace();
	node = next_listener(&tt_entry_table[tt_function_hash(ip)].first, ip, &is_return);
	if (node && is_return)
		return tt_wrap_call(tt_function_at(node), ip, op, fregs);
	if (node)
		return tt_entry_record(ip, node, op, fregs);
	preempt_enable_notrace();
}
NOKPROBE_SYMBOL(tt_entry_hit);

static bool may_wrap(struct hlist_head *bucket, unsigned long ip)
{
	struct tt_function *other;
	bool is_ours = false;

	hlist_for_each_entry(other, bucket, node) {
		if (other->return_ip == ip)
			return false;
		is_ours |= other->ip == ip && other->set;
	}
	return is_ours || !tt_ftrace_site_is_used(ip);
}

static void insert(struct hlist_head *bucket, struct tt_function *function)
{
	struct tt_function *other;

	hlist_for_each_entry(other, bucket, node)
		if (other->return_ip)
			return hlist_add_before_rcu(&function->node, &other->node);
	hlist_add_tail_rcu(&function->node, bucket);
}

int tt_entry_join(struct tt_function *function)
{
	struct hlist_head *bucket = &tt_entry_table[tt_function_hash(function->ip)];
	int err = 0;

	mutex_lock(&tt_functions_mutex);
	if (function->return_ip && !may_wrap(bucket, function->ip)) {
		tt_function_forget(function);
		err = TT_NOT_MINE;
	} else if (!function->gone) {
		insert(bucket, function);
	}
	mutex_unlock(&tt_functions_mutex);
	return err;
}

static bool entry_suits(const struct tt_def *def, const struct tt_hints *hints)
{
	return !def->is_return && tt_needs_only_parameters(def);
}

static int entry_prepare(struct tt_probe *probe, struct tt_verdict *verdict)
{
	struct tt_function *function = tt_function_of(probe);
	int err = tt_function_prepare(probe, verdict);

	function->entry_ip = function->ip;
	return err ?: tt_entry_join(function);
}

static void free_ops(void)
{
	ftrace_free_filter(ops);
	kfree(ops);
	ops = NULL;
}

static int add_to_filter(unsigned long *ips, unsigned int count)
{
	int err;

	lockdep_assert_held(&tt_functions_mutex);
	if (ops)
		return ftrace_set_filter_ips(ops, ips, count, 0, 0);

	ops = kzalloc(sizeof(*ops), GFP_KERNEL);
	if (!ops)
		return -ENOMEM;
	ops->func = tt_entry_hit;
	if (!IS_ENABLED(CONFIG_DYNAMIC_FTRACE_WITH_ARGS))
		ops->flags = FTRACE_OPS_FL_SAVE_REGS;
	err = ftrace_set_filter_ips(ops, ips, count, 0, 0) ?: register_ftrace_function(ops);
	if (err)
		free_ops();
	return err;
}

static bool is_new(const struct tt_probe *probe)
{
	return !tt_function_of(probe)->set && !tt_function_of(probe)->gone;
}

int tt_entry_attach(struct list_head *probes)
{
	struct tt_probe *probe;
	unsigned int count = 0;
	int err;

	tt_functions_found();
	mutex_lock(&tt_functions_mutex);
	list_for_each_entry(probe, probes, batch)
		if (is_new(probe))
			tt_function_ips[count++] = tt_function_of(probe)->ip;
	err = count ? add_to_filter(tt_function_ips, count) : 0;
	list_for_each_entry(probe, probes, batch)
		if (!err && is_new(probe))
			tt_function_of(probe)->set = ops;
	mutex_unlock(&tt_functions_mutex);
	return err;
}

/* The filter is made anew from the probes that stay, which also rids it of unloaded modules. */
static void shrink_filter(void)
{
	struct tt_function *function;
	unsigned int count = 0;

	lockdep_assert_held(&tt_functions_mutex);
	for (size_t i = 0; i < ARRAY_SIZE(tt_entry_table); i++)
		hlist_for_each_entry(function, &tt_entry_table[i], node)
			if (function->set)
				tt_function_ips[count++] = function->ip;

	if (count) {
		/* If this fails for want of memory, some functions only cost more than they need. */
		ftrace_set_filter_ips(ops, tt_function_ips, count, 0, 1);
	} else {
		unregister_ftrace_function(ops);
		free_ops();
	}
}

void tt_entry_detach(struct list_head *probes)
{
	struct tt_probe *probe;

	mutex_lock(&tt_functions_mutex);
	list_for_each_entry(probe, probes, batch)
		tt_function_forget(tt_function_of(probe));
	if (ops)
		shrink_filter();
	mutex_unlock(&tt_functions_mutex);
	tt_functions_quiesce();
}

static TT_STOPWATCH(time_entry, jiffies64_to_nsecs(1))

static const struct tt_stand_in stand_in = { time_entry, "jiffies64_to_nsecs", "p" };

const struct tt_source tt_entry_source = {
	.size		= sizeof(struct tt_function),
	.producer	= TT_BY_FUNCTION,
	.stand_ins	= { &stand_in },
	.init		= tt_functions_init,
	.exit		= tt_functions_exit,
	.pause		= tt_functions_pause,
	.suits		= entry_suits,
	.prepare	= entry_prepare,
	.attach		= tt_entry_attach,
	.detach		= tt_entry_detach,
	.mechanism	= tt_function_mechanism,
	.is_gone	= tt_function_is_gone,
	.trouble	= tt_site_trouble,
};
