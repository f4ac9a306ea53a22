// SPDX-License-Identifier: GPL-2.0
/*
 * Everything under one call, as a source. Its probes are the *roots*. All other functions are
 * *callees*: no probes, but entries in a table, whose calls are recorded only beneath a root's.
 *
 * One ftrace_ops has all their sites, and hooks a call if it is a root's or if the task has a
 * hooked call under way. So the kernel's list of a task's hooks is all the state that a task
 * has, and a task outside costs two look-ups.
 */
#include <linux/hash.h>
#include <linux/jiffies.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "lib/budget.h"
#include "lib/error.h"
#include "probe/hit.h"
#include "probe/site/callee.h"
#include "probe/site/rule.h"
#include "probe/site/site.h"
#include "probe/source/function.h"
#include "probe/source/hook.h"
#include "probe/source/under.h"
#include "ring/schema.h"

#define TABLE_BITS	17
#define SLOTS		BIT(TABLE_BITS)
#define MAX_FUNCTIONS	(SLOTS - SLOTS / 8)

struct root {
	struct tt_function function;
	struct tt_under *under;
	atomic_long_t missed;
};

#define root_of(p)	container_of(p, struct root, function.probe)

/**
 * struct callee - a slot of the table
 * @ip: a function's ftrace site, or 0
 * @root: its probe if it is a root, and then the rest is unused
 * @id: of its events, with their length; or 0
 * @role: an &enum tt_callee_role
 * @was_hit: @hits has been taken
 * @hits: since they were last taken
 */
struct callee {
	unsigned long ip;
	struct root *root;
	u32 id;
	u8 role;
	bool was_hit;
	atomic_long_t hits;
};

/**
 * struct tt_under - the functions of one recording
 * @ops: has all their sites
 * @hook: follows their calls
 * @depth: the most calls between a root and what is recorded, with the latter
 * @too_deep: the calls beyond that
 * @count: the slots in use
 * @is_attached: @ops is registered
 * @other_id: for the callees that find the schema full; their events have the site
 * @notifier: hears of modules that go
 * @blacklist: until it is attached
 * @symbol: room for a look-up
 * @table: hashed by site. It changes under tt_functions_mutex.
 */
struct tt_under {
	struct ftrace_ops ops;
	struct tt_hook hook;
	unsigned int depth;
	atomic_long_t too_deep;
	unsigned int count;
	bool is_attached;
	u32 other_id;
	struct notifier_block notifier;
	struct tt_blacklist *blacklist;
	struct tt_symbol symbol;
	struct callee table[SLOTS];
};

/**
 * struct call - a hooked call
 * @callee: its function
 * @top: the slot of the outermost root above it; NULL if nothing counts as beneath this call.
 *	An interrupt can find a call before it is filled in, so a return leaves NULL here.
 * @depth: 0 for that root's own call
 * @interrupts: those in preempt_count(); what interrupts a call is not beneath it
 * @ticks: when it was entered
 * @sp: the stack pointer then
 */
struct call {
	struct callee *callee;
	struct callee *top;
	unsigned int depth;
	unsigned int interrupts;
	u64 ticks;
	u64 sp;
};

#define for_each_slot(callee, under) \
	for (struct callee *callee = (under)->table; callee < (under)->table + SLOTS; callee++)

/* The slot that has @ip, or else the free one for it. */
static __always_inline struct callee *slot_for(struct tt_under *under, unsigned long ip)
{
	unsigned long i = hash_long(ip, TABLE_BITS);

	while (unlikely(under->table[i].ip != ip) && under->table[i].ip)
		i = (i + 1) % SLOTS;
	return &under->table[i];
}

/* Hook a call only to keep what it calls out of the tree. */
static __always_inline void tt_under_cut(struct tt_under *under, struct pt_regs *regs)
{
	struct call *call = tt_hook_call(&under->hook, regs);

	if (call)
		call->top = NULL;
}

/* A root and a callee take the same steps, so that the one's cost is the other's. */
static noinline void tt_under_follow(struct tt_under *under, struct callee *callee,
				     struct pt_regs *regs)
{
	unsigned int interrupts = irq_count() & TT_INTERRUPTS, depth = 0;
	struct call *call, *caller = tt_hook_innermost(&under->hook);
	struct callee *top = callee;
	struct root *own, *root;

	/* A root can be removed at any time, and lasts only while preemption is off. */
	preempt_disable_notrace();
	root = own = READ_ONCE(callee->root);
	if (unlikely(READ_ONCE(callee->role) != TT_ORDINARY)) {
		if (!own && callee->role == TT_INTERRUPTS_CALLER && caller && caller->top)
			tt_under_cut(under, regs);
		if (callee->role == TT_LEFT_ALONE)
			goto out;
	} else if (caller && caller->top && caller->interrupts == interrupts) {
		top = caller->top;
		root = READ_ONCE(top->root);
		depth = caller->depth + 1;
	}
	/* What another probe's hit calls is not the traced code. */
	if (!root || !tt_probe_listens(&root->function.probe) ||
	    raw_cpu_read(tt_busy_contexts) & BIT(tt_context_in(interrupts)))
		goto out;
	if (depth > under->depth) {
		atomic_long_inc(&under->too_deep);
		goto out;
	}

	call = tt_hook_call(&under->hook, regs);
	if (unlikely(!call)) {
		atomic_long_inc(&root->missed);
		goto out;
	}
	if (own)
		tt_arch_count(&own->function.probe.counts->entered, 1);
	call->callee = callee;
	call->depth = depth;
	call->interrupts = interrupts;
	call->sp = kernel_stack_pointer(regs);
	call->ticks = tt_arch_counter();
	barrier();
	call->top = top;
out:
	preempt_enable_notrace();
}
NOKPROBE_SYMBOL(tt_under_follow);

static void tt_under_entered(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			     struct ftrace_regs *fregs)
{
	struct tt_under *under = container_of(ops, struct tt_under, ops);
	struct callee *callee = slot_for(under, ip);

	if (unlikely(READ_ONCE(callee->root) || current->rethooks.first))
		tt_under_follow(under, callee, (struct pt_regs *)fregs);
}
NOKPROBE_SYMBOL(tt_under_entered);

static __always_inline u64 word_of(void *words, unsigned int n)
{
	return ((u64 *)words)[n];
}

static TT_RETHOOK_HANDLER(tt_under_returned, node, data, regs)
{
	struct call *call = tt_hook_data(node);
	struct root *own, *root = call->top ? READ_ONCE(call->top->root) : NULL;
	struct callee *callee = call->callee;
	u64 ticks = tt_arch_counter();
	struct tt_rings *rings;
	u32 id;

	call->top = NULL;
	if (!root || !READ_ONCE(root->function.probe.filter))
		return;
	rings = root->function.probe.rings;
	own = READ_ONCE(callee->root);
	id = callee->id;
	if (own) {
		const struct tt_probe *probe = &own->function.probe;

		tt_arch_count(&probe->counts->hits, 1);
		id = probe->id + TT_RETURN_HEAD_WORDS + probe->def->nargs;
	} else {
		atomic_long_inc(&callee->hits);
	}
	if (id && tt_admit(rings))
		tt_write(rings, id, 2, word_of, (u64 [2 * TT_SLOT_WORDS]) {
			ticks,
			(u32)tt_context_in(call->interrupts) << TT_HIT_CONTEXT_SHIFT | current->pid,
			tt_duration(call->ticks, ticks),
			call->sp,
			*(u64 *)((void *)regs + TT_ARCH_RESULT_OFFSET),
			callee->ip,
		});
}
NOKPROBE_SYMBOL(tt_under_returned);

/* The id of events with the first @nargs of the result and the site; 0 if the schema is full. */
static u32 make_id(const char *name, unsigned int nargs, u8 style, u8 size)
{
	struct tt_entry entry = {
		.flags = TT_ENTRY_PROBE | TT_ENTRY_RETURN | TT_BY_FUNCTION << TT_ENTRY_PRODUCER_SHIFT,
		.nargs = nargs,
	};
	char text[TT_PROBE_NAME_LEN + 32];
	unsigned int type;

	entry.len = scnprintf(text, TT_PROBE_NAME_LEN + 1, "%s", name);
	if (nargs > 0)
		entry.len += sprintf(text + entry.len, "%c%c%c" TT_RESULT_NAME, '\0', style, size);
	if (nargs > 1)
		entry.len += sprintf(text + entry.len, "%c%c%cfunction", '\0', TT_AS_SYMBOL, 8);
	type = tt_schema_get_probe(&entry, text);
	return type ? TT_ID(type, TT_RETURN_HEAD_WORDS + nargs) : 0;
}

/* ftrace keeps a filter's addresses when their module goes, and patches what comes there next. */
static int on_module(struct notifier_block *nb, unsigned long state, void *mod)
{
	struct tt_under *under = container_of(nb, struct tt_under, notifier);

	mutex_lock(&tt_functions_mutex);
	for_each_slot(callee, under)
		if (callee->ip && tt_module_frees(mod, state, callee->ip))
			WRITE_ONCE(callee->role, TT_LEFT_ALONE);
	mutex_unlock(&tt_functions_mutex);
	return NOTIFY_DONE;
}

struct tt_under *tt_under_create(unsigned int depth)
{
	const char *why = tt_hook_objection();
	struct tt_shortage shortage;
	struct tt_under *under;
	int err = -ENOMEM;

	if (why)
		return ERR_PTR(tt_refuse(-EBUSY, "%s", why));
	if (tt_budget_take(sizeof(*under), 0, &shortage))
		return ERR_PTR(tt_refuse(err, "the table of functions needs %s", shortage.text));
	why = "out of memory";
	under = kvzalloc(sizeof(*under), GFP_KERNEL);
	if (!under)
		goto give;
	under->blacklist = tt_blacklist_read();
	if (!under->blacklist) {
		why = "only the kprobes' blacklist tells which functions are safe, and it cannot be read; it needs debugfs, and kernel.kptr_restrict below 2";
		err = -EOPNOTSUPP;
		goto free;
	}
	err = tt_hook_init(&under->hook, sizeof(struct call), tt_under_returned, &why);
	if (err)
		goto free;

	under->ops.func = tt_under_entered;
	under->depth = depth;
	under->other_id = make_id("other_callee", 2, TT_AS_ANY_ERRNO, sizeof(u64));
	under->notifier.notifier_call = on_module;
	register_module_notifier(&under->notifier);
	return under;

free:
	kvfree(under->blacklist);
	kvfree(under);
give:
	tt_budget_give(sizeof(*under));
	return ERR_PTR(tt_refuse(err, "%s", why));
}

/* The slot for @ip, which is now in use; or NULL if the table is full. */
static struct callee *take_slot(struct tt_under *under, unsigned long ip)
{
	struct callee *callee = slot_for(under, ip);

	lockdep_assert_held(&tt_functions_mutex);
	if (!callee->ip && under->count == MAX_FUNCTIONS)
		return NULL;
	under->count += !callee->ip;
	callee->ip = ip;
	return callee;
}

int tt_under_add(struct tt_under *under, const struct tt_callee *new, const char *name)
{
	struct callee *callee = NULL;
	enum tt_callee_role role;
	unsigned long ip;

	if (under->is_attached)
		return tt_refuse(-EINVAL, "a recording's callees come before its start");
	mutex_lock(&tt_functions_mutex);
	role = tt_callee_at(new->address, under->blacklist, &under->symbol, &ip);
	if (role != TT_LEFT_ALONE)
		callee = take_slot(under, ip);
	if (callee && !callee->id) {
		callee->role = role;
		callee->id = make_id(name, !!new->size, new->style, new->size) ?: under->other_id;
	}
	mutex_unlock(&tt_functions_mutex);
	if (role != TT_LEFT_ALONE && !callee)
		return tt_refuse(-ENOSPC, "the kernel has more than %lu functions, which is the limit",
				 MAX_FUNCTIONS);
	return 0;
}

int tt_under_attach(struct tt_under *under)
{
	unsigned long *ips = kvmalloc_array(under->count, sizeof(*ips), GFP_KERNEL);
	unsigned int count = 0;
	const char *why;
	int err = 0;

	if (!ips)
		return tt_refuse(-ENOMEM, "out of memory");
	mutex_lock(&tt_functions_mutex);
	for_each_slot(callee, under)
		if (callee->ip && callee->role != TT_LEFT_ALONE)
			ips[count++] = callee->ip;
	/* An empty filter would stand for every function. */
	if (count && !under->is_attached) {
		err = ftrace_set_filter_ips(&under->ops, ips, count, 0, 1) ?:
		      register_ftrace_function(&under->ops);
		under->is_attached = !err;
	}
	mutex_unlock(&tt_functions_mutex);
	kvfree(ips);
	why = tt_hook_objection();
	if (why)
		return tt_refuse(-EBUSY, "%s", why);
	return err ? tt_refuse(err, "ftrace could not attach to all functions (%pe)", ERR_PTR(err)) : 0;
}

unsigned long tt_under_too_deep(const struct tt_under *under)
{
	return atomic_long_read(&under->too_deep);
}

bool tt_under_is_root(const struct tt_probe *probe)
{
	return probe->source == &tt_under_source;
}

int tt_under_take_hits(struct tt_under *under,
		       int (*function)(const char *name, u64 hits, void *data), void *data)
{
	int err = 0;

	for_each_slot(callee, under) {
		if (err || !callee->id || !atomic_long_read(&callee->hits))
			continue;
		callee->was_hit = true;
		err = function(tt_schema_entry(tt_schema, tt_id_type(callee->id))->text,
			       atomic_long_xchg(&callee->hits, 0), data);
	}
	return err;
}

void tt_under_detach(struct tt_under *under)
{
	if (under->is_attached)
		unregister_ftrace_function(&under->ops);
	ftrace_free_filter(&under->ops);
	tt_hook_exit(&under->hook);
	tt_functions_quiesce();
}

void tt_under_free(struct tt_under *under, const struct tt_rings *rings)
{
	unregister_module_notifier(&under->notifier);
	for_each_slot(callee, under) {
		if (callee->id && callee->id != under->other_id)
			tt_schema_put_probe(tt_id_type(callee->id),
					    callee->was_hit || atomic_long_read(&callee->hits) ? rings : NULL);
		cond_resched();
	}
	if (under->other_id)
		tt_schema_put_probe(tt_id_type(under->other_id), rings);
	kvfree(under->blacklist);
	kvfree(under);
	tt_budget_give(sizeof(*under));
}

static bool under_suits(const struct tt_def *def, const struct tt_hints *hints)
{
	return hints->under;
}

/* A root's event has its result in the place of its one argument. */
static int under_prepare(struct tt_probe *probe, struct tt_verdict *verdict)
{
	struct root *root = root_of(probe);
	const struct tt_def *def = probe->def;
	struct callee *callee;
	int err = TT_NOT_MINE;

	if (tt_suits_ftrace_return(def) && def->nargs <= 1 && !def->nstrings)
		err = tt_function_prepare(probe, verdict);
	if (err == TT_NOT_MINE)
		verdict->why = "only an ordinary function with an ftrace site can have its callees recorded";
	if (err)
		return err == TT_NOT_MINE ? -EINVAL : err;

	root->under = verdict->hints.under;
	mutex_lock(&tt_functions_mutex);
	callee = take_slot(root->under, root->function.ip);
	if (callee && !callee->root) {
		WRITE_ONCE(callee->root, root);
		root->function.set = root->under;
	} else {
		tt_function_forget(&root->function);
		verdict->why = "that function is a root already";
		err = -EINVAL;
	}
	mutex_unlock(&tt_functions_mutex);
	return err;
}

static int under_attach(struct list_head *probes)
{
	tt_functions_found();
	return 0;
}

static void under_detach(struct list_head *probes)
{
	struct tt_probe *probe;

	mutex_lock(&tt_functions_mutex);
	list_for_each_entry(probe, probes, batch) {
		struct root *root = root_of(probe);

		WRITE_ONCE(slot_for(root->under, root->function.ip)->root, NULL);
		tt_function_forget(&root->function);
	}
	mutex_unlock(&tt_functions_mutex);
	tt_functions_quiesce();
}

static unsigned long under_missed(const struct tt_probe *probe)
{
	return atomic_long_read(&root_of(probe)->missed);
}

/* The sites are patched only at the start, when all the callees are known. */
static const char *under_mechanism(const struct tt_probe *probe)
{
	return root_of(probe)->under->is_attached ? tt_function_mechanism(probe) :
						    tt_mechanism_name(TT_MECH_FTRACE);
}

static TT_STOPWATCH(time_under, timespec64_to_jiffies(&(struct timespec64){}))

static const struct tt_stand_in stand_in = { time_under, "timespec64_to_jiffies", "r" };

const struct tt_source tt_under_source = {
	.size		= sizeof(struct root),
	.producer	= TT_BY_FUNCTION,
	.takes_hints	= true,
	.stand_ins	= { &stand_in },
	.suits		= under_suits,
	.prepare	= under_prepare,
	.attach		= under_attach,
	.detach		= under_detach,
	.missed		= under_missed,
	.mechanism	= under_mechanism,
	.is_gone	= tt_function_is_gone,
	.trouble	= tt_site_trouble,
};
