// SPDX-License-Identifier: GPL-2.0
/*
 * Tracepoints as a source.
 *
 * A tracepoint calls its probes with its own parameters, and does not say how many
 * those are. They are all integers or pointers, so one handler can stand for every
 * tracepoint: it takes the most that there can be, and any that it is not given
 * are whatever its registers and its caller's frame happen to hold.
 */
#include <linux/module.h>
#include <linux/security.h>
#include <linux/slab.h>

#include "lib/tracepoint.h"
#include "probe/quick.h"
#include "probe/source/source.h"
#include "probe/source/tracepoint.h"

#define FEW_PARAMETERS	5	/* with the probe, as many as x86 passes in registers */

/**
 * struct tt_tracepoint - a probe on a tracepoint
 * @probe: the probe
 * @tracepoint: the kernel's; NULL once its module has been unloaded
 * @module: that module, or NULL in the kernel proper
 * @handler: what is registered
 * @all: the probes that are registered
 */
struct tt_tracepoint {
	struct tt_probe probe;
	struct tracepoint *tracepoint;
	const struct module *module;
	void *handler;
	struct list_head all;
};

#define tracepoint_of(p)	container_of(p, struct tt_tracepoint, probe)

/* A loaded module that has tracepoints. */
struct provider {
	const struct module *module;
	struct list_head list;
};

/* Guards both lists, and so keeps modules from going. */
static DEFINE_MUTEX(tracepoints_mutex);
static LIST_HEAD(registered);
static LIST_HEAD(providers);

/* Newer kernels call a tracepoint's probes with preemption on. */
static __always_inline void hit(struct tt_probe *probe, const u64 *parameters, unsigned long caller)
{
	preempt_disable_notrace();
	tt_hit(probe, (struct tt_context){ parameters, caller });
	preempt_enable_notrace();
}

void tt_tracepoint_hit_few(void *probe, u64 a, u64 b, u64 c, u64 d, u64 e)
{
	if (tt_probe_listens(probe))
		hit(probe, (u64 [FEW_PARAMETERS]) { a, b, c, d, e }, _RET_IP_);
}
NOKPROBE_SYMBOL(tt_tracepoint_hit_few);

/* KASAN would object to the parameters that are not there. */
static __no_sanitize_address void
tt_tracepoint_hit_all(void *probe, u64 a, u64 b, u64 c, u64 d, u64 e, u64 f,
		      u64 g, u64 h, u64 i, u64 j, u64 k, u64 l)
{
	if (tt_probe_listens(probe))
		hit(probe, (u64 [TT_TRACEPOINT_MAX_PARAMETERS]) {
			a, b, c, d, e, f, g, h, i, j, k, l }, _RET_IP_);
}
NOKPROBE_SYMBOL(tt_tracepoint_hit_all);

static void *handler_for(const struct tt_def *def)
{
	if (def->has_fields)
		return tt_known_tracepoint(tt_unqualified(def->symbol))->handler;
	for (unsigned int i = 0; i < def->nargs; i++)
		if (def->args[i].origin == TT_FROM_ARGUMENT && def->args[i].operand >= FEW_PARAMETERS)
			return tt_tracepoint_hit_all;
	return tt_tracepoint_hit_few;
}

static void find_in_modules(const char *name, struct tt_tracepoint *tp)
{
#ifdef CONFIG_MODULES
	struct provider *provider;

	list_for_each_entry(provider, &providers, list) {
		const struct module *mod = provider->module;

		for (unsigned int i = 0; i < mod->num_tracepoints; i++) {
			struct tracepoint *tracepoint = tracepoint_ptr_deref(&mod->tracepoints_ptrs[i]);

			if (!strcmp(tracepoint->name, name)) {
				tp->tracepoint = tracepoint;
				tp->module = mod;
				return;
			}
		}
	}
#endif
}

static int refuse(struct tt_verdict *verdict, int err, const char *why)
{
	verdict->why = why;
	return err;
}

static int tracepoint_prepare(struct tt_probe *probe, struct tt_verdict *verdict)
{
	const char *name = tt_unqualified(probe->def->symbol);
	struct tt_tracepoint *tp = tracepoint_of(probe);
	int err;

	if (probe->def->kind != TT_KIND_TRACEPOINT)
		return TT_NOT_MINE;
	err = security_locked_down(LOCKDOWN_KPROBES);
	if (err)
		return refuse(verdict, err, "the kernel is locked down, which forbids probes");
	if (IS_ENABLED(CONFIG_CFI_CLANG) || IS_ENABLED(CONFIG_CFI))
		return refuse(verdict, -EOPNOTSUPP,
			      "the kernel checks the types of indirect calls (CFI), which rules out one handler for all tracepoints");

	tp->handler = handler_for(probe->def);
	mutex_lock(&tracepoints_mutex);
	tp->tracepoint = tt_tracepoint_find(name);
	/* A known handler trusts its parameters, which a module's namesake need not have. */
	if (!tp->tracepoint && !probe->def->has_fields)
		find_in_modules(name, tp);
	if (!tp->tracepoint)
		err = refuse(verdict, -ENOENT, "no such tracepoint in the kernel or a loaded module");
	else if (tracepoint_probe_register(tp->tracepoint, tp->handler, probe))
		err = refuse(verdict, -EBUSY, "the kernel could not add a probe to the tracepoint");
	else
		list_add(&tp->all, &registered);
	mutex_unlock(&tracepoints_mutex);
	return err;
}

static void unregister(struct tt_tracepoint *tp)
{
	tracepoint_probe_unregister(tp->tracepoint, tp->handler, &tp->probe);
	list_del(&tp->all);
}

static void tracepoint_detach(struct list_head *probes)
{
	struct tt_probe *probe;

	mutex_lock(&tracepoints_mutex);
	list_for_each_entry(probe, probes, batch)
		if (tracepoint_of(probe)->tracepoint)
			unregister(tracepoint_of(probe));
	mutex_unlock(&tracepoints_mutex);
	tracepoint_synchronize_unregister();
}

static bool tracepoint_is_gone(const struct tt_probe *probe)
{
	return !READ_ONCE(tracepoint_of(probe)->tracepoint);
}

static const char *tracepoint_mechanism(const struct tt_probe *probe)
{
	return tracepoint_is_gone(probe) ? NULL : "tracepoint";
}

static void remove_provider(const struct module *mod)
{
	struct provider *provider, *next_provider;
	struct tt_tracepoint *tp, *next;

	list_for_each_entry_safe(tp, next, &registered, all) {
		if (tp->module != mod)
			continue;
		unregister(tp);
		WRITE_ONCE(tp->tracepoint, NULL);
	}
	list_for_each_entry_safe(provider, next_provider, &providers, list) {
		if (provider->module != mod)
			continue;
		list_del(&provider->list);
		kfree(provider);
	}
}

#ifdef CONFIG_MODULES

/* Registering calls this for each module that is loaded, and unregistering does too. */
static int on_module(struct notifier_block *nb, unsigned long state, void *data)
{
	const struct module *mod = ((struct tp_module *)data)->mod;
	struct provider *provider;

	mutex_lock(&tracepoints_mutex);
	if (state == MODULE_STATE_COMING) {
		provider = kmalloc(sizeof(*provider), GFP_KERNEL | __GFP_NOFAIL);
		provider->module = mod;
		list_add_tail(&provider->list, &providers);
	} else if (state == MODULE_STATE_GOING) {
		remove_provider(mod);
	}
	mutex_unlock(&tracepoints_mutex);
	return NOTIFY_DONE;
}

#else
#define on_module NULL
#endif

static struct notifier_block module_notifier = { .notifier_call = on_module };

static int tracepoints_init(void)
{
	tt_syscall_names_init();
	return register_tracepoint_module_notifier(&module_notifier);
}

static void tracepoints_exit(void)
{
	unregister_tracepoint_module_notifier(&module_notifier);
}

const struct tt_source tt_tracepoint_source = {
	.size		= sizeof(struct tt_tracepoint),
	.init		= tracepoints_init,
	.exit		= tracepoints_exit,
	.prepare	= tracepoint_prepare,
	.detach		= tracepoint_detach,
	.mechanism	= tracepoint_mechanism,
	.is_gone	= tracepoint_is_gone,
};
