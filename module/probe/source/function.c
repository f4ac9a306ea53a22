// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>
#include <linux/module.h>
#include <linux/rculist.h>
#include <linux/slab.h>

#include "common/parse/scan.h"
#include "lib/compat.h"
#include "probe/site/rule.h"
#include "probe/site/site.h"
#include "probe/source/function.h"
#include "ring/quiesce.h"

#define MAX_FINDERS	1024	/* the kernel's table of kprobes has only 64 buckets */

DEFINE_MUTEX(tt_functions_mutex);
unsigned long tt_function_ips[TT_PROBE_MAX];
static LIST_HEAD(functions);

/*
 * A site that is not plain is found by way of a disabled kprobe. These wait,
 * under the registry's mutex, to share the grace period of their removal.
 */
static struct kprobe *finders[MAX_FINDERS];
static unsigned int nfinders;

/* The blacklist for the current write, and what module_events was when it was read. */
static struct tt_blacklist *blacklist;
static unsigned long modules_seen, module_events = 1;

static void release_finders(void)
{
	if (!nfinders)
		return;
	rcu_expedite_gp();
	unregister_kprobes(finders, nfinders);
	rcu_unexpedite_gp();
	while (nfinders)
		kfree(finders[--nfinders]);
}

void tt_functions_found(void)
{
	release_finders();
	kvfree(blacklist);
	blacklist = NULL;
	modules_seen = 0;
}

static int find(struct tt_site *site)
{
	struct kprobe *finder = kzalloc(sizeof(*finder), GFP_KERNEL);
	int err;

	lockdep_assert_held(&tt_functions_mutex);
	if (!finder) {
		site->why = "out of memory";
		return -ENOMEM;
	}
	if (nfinders == MAX_FINDERS)
		release_finders();
	/* A module brings its own part of the blacklist. */
	if (modules_seen != module_events) {
		kvfree(blacklist);
		blacklist = tt_blacklist_read();
		modules_seen = module_events;
	}

	site->blacklist = blacklist;
	err = tt_site_find(finder, site);
	if (err || site->unregistered)
		kfree(finder);
	else
		finders[nfinders++] = finder;
	return err;
}

/* A module that is found here is alive, so on_module() will hear of its going after the unlock. */
int tt_function_prepare(struct tt_probe *probe, struct tt_verdict *verdict)
{
	struct tt_function *function = tt_function_of(probe);
	struct tt_site site = tt_site_for(probe->def, verdict);
	int err;

	if (probe->def->kind != TT_KIND_CODE || !tt_site_may_be_entry(&site))
		return TT_NOT_MINE;

	mutex_lock(&tt_functions_mutex);
	err = find(&site) ?: site.ftrace_ip ? 0 : TT_NOT_MINE;
	if (!err) {
		function->ip = site.ftrace_ip;
		probe->place = site.place;
		list_add(&function->all, &functions);
	}
	mutex_unlock(&tt_functions_mutex);
	verdict->why = site.why;
	return err;
}

/* A kretprobe has a MAXACTIVE of its own, and the kernel's list of what it must not hook. */
bool tt_suits_ftrace_return(const struct tt_def *def)
{
	return def->is_return && !def->maxactive && !tt_switches_tasks(tt_unqualified(def->symbol));
}

void tt_function_forget(struct tt_function *function)
{
	lockdep_assert_held(&tt_functions_mutex);
	hlist_del_init_rcu(&function->node);
	list_del(&function->all);
}

static long do_nothing(void *unused)
{
	return 0;
}

/*
 * Handlers have preemption off, as writers have. But some architectures trace their
 * idle loop with interrupts on, and only running a task there waits for that.
 */
void tt_functions_quiesce(void)
{
	int cpu;

	tt_quiesce();
	if (IS_ENABLED(CONFIG_ARCH_WANTS_NO_INSTR))
		return;
	cpus_read_lock();
	for_each_online_cpu(cpu)
		work_on_cpu(cpu, do_nothing, NULL);
	cpus_read_unlock();
}

const char *tt_function_mechanism(const struct tt_probe *probe)
{
	const struct tt_function *function = tt_function_of(probe);

	return function->set && !function->gone && tt_ftrace_site_is_used(function->ip) ?
	       tt_mechanism_name(TT_MECH_FTRACE) : NULL;
}

bool tt_function_is_gone(const struct tt_probe *probe)
{
	return READ_ONCE(tt_function_of(probe)->gone);
}

bool tt_module_frees(const struct module *mod, unsigned long state, unsigned long ip)
{
#ifdef CONFIG_MODULES
	return (state != MODULE_STATE_COMING && within_module_init(ip, mod)) ||
	       (state == MODULE_STATE_GOING && within_module_core(ip, mod));
#else
	return false;
#endif
}

/*
 * ftrace keeps a filter's addresses when their module goes, and patches whatever is
 * loaded there next. Such a function's hits find no probe, until the filter is mended.
 */
static int on_module(struct notifier_block *nb, unsigned long state, void *mod)
{
	struct tt_function *function;

	mutex_lock(&tt_functions_mutex);
	module_events++;
	list_for_each_entry(function, &functions, all) {
		if (!tt_module_frees(mod, state, function->ip))
			continue;
		hlist_del_init_rcu(&function->node);
		WRITE_ONCE(function->gone, true);
	}
	mutex_unlock(&tt_functions_mutex);
	return NOTIFY_DONE;
}

/* Tasks are frozen, but for a thread that may be removing probes. The list is whole all the same. */
void tt_functions_pause(bool paused)
{
	struct tt_function *function;

	list_for_each_entry(function, &functions, all) {
		struct tt_probe *probe = &function->probe;

		if (!probe->def->is_return)
			continue;
		if (paused)
			function->filter_when_awake = probe->filter;
		WRITE_ONCE(probe->filter, paused ? 0 : function->filter_when_awake);
	}
}

/* After the kprobes' notifier, which adds a new module's part to the blacklist. */
static struct notifier_block module_notifier = { .notifier_call = on_module, .priority = -1 };

int tt_functions_init(void)
{
	return register_module_notifier(&module_notifier);
}

void tt_functions_exit(void)
{
	unregister_module_notifier(&module_notifier);
}
