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
#include "probe/source/function.h"

static struct hlist_head table[BIT(TT_FUNCTION_HASH_BITS)];

/* NULL while no probe is attached, for an empty filter would stand for every function. */
static struct ftrace_ops *ops;

/* The next probe on @ip that listens, from the link *@next on; or NULL. */
static __always_inline struct hlist_node *next_listener(struct hlist_node **next, unsigned long ip)
{
	struct hlist_node *node;

	while ((node = tt_function_from(next, ip)) && !tt_probe_listens(tt_probe_at(node)))
		next = &node->next;
	return node;
}

/* Few functions have a second probe. Inline, the search would cost every hit some registers. */
static noinline struct hlist_node *listener_after(struct hlist_node *node)
{
	return next_listener(&node->next, tt_function_at(node)->ip);
}
NOKPROBE_SYMBOL(listener_after);

/* Apart from the handler, which thus saves no register for a task that is out of scope. */
static noinline void tt_entry_record(unsigned long ip, struct hlist_node *node, void *unused,
				     struct ftrace_regs *fregs)
{
	do
		tt_hit(tt_probe_at(node), (struct tt_input){ fregs });
	while (unlikely(READ_ONCE(node->next)) && (node = listener_after(node)));
	preempt_enable_notrace();
}
NOKPROBE_SYMBOL(tt_entry_record);

static void tt_entry_hit(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *op,
			 struct ftrace_regs *fregs)
{
	struct hlist_node *node;

	preempt_disable_notrace();
	node = next_listener(&table[tt_function_hash(ip)].first, ip);
	if (node)
		return tt_entry_record(ip, node, op, fregs);
	preempt_enable_notrace();
}
NOKPROBE_SYMBOL(tt_entry_hit);

static int entry_prepare(struct tt_probe *probe, struct tt_verdict *verdict)
{
	if (probe->def->is_return || !tt_needs_only_parameters(probe->def))
		return TT_NOT_MINE;
	return tt_function_prepare(probe, verdict);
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

static int entry_attach(struct list_head *probes)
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

	list_for_each_entry(probe, probes, batch) {
		struct tt_function *function = tt_function_of(probe);

		if (err || !is_new(probe))
			continue;
		/* At the tail, so that the probes of one function record in their order. */
		hlist_add_tail_rcu(&function->node, &table[tt_function_hash(function->ip)]);
		function->set = ops;
	}
	mutex_unlock(&tt_functions_mutex);
	return err;
}

/* The filter is made anew from the probes that stay, which also rids it of unloaded modules. */
static void shrink_filter(void)
{
	struct tt_function *function;
	unsigned int count = 0;

	lockdep_assert_held(&tt_functions_mutex);
	for (size_t i = 0; i < ARRAY_SIZE(table); i++)
		hlist_for_each_entry(function, &table[i], node)
			tt_function_ips[count++] = function->ip;

	if (count) {
		/* If this fails for want of memory, some functions only cost more than they need. */
		ftrace_set_filter_ips(ops, tt_function_ips, count, 0, 1);
	} else {
		unregister_ftrace_function(ops);
		free_ops();
	}
}

static void entry_detach(struct list_head *probes)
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
	.prepare	= entry_prepare,
	.attach		= entry_attach,
	.detach		= entry_detach,
	.mechanism	= tt_function_mechanism,
	.is_gone	= tt_function_is_gone,
	.trouble	= tt_site_trouble,
};
