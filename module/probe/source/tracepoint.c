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
#include <linux/trace_events.h>

#include "lib/tracepoint.h"
#include "probe/quick.h"
#include "probe/site/symbol.h"
#include "probe/source/source.h"
#include "probe/source/tracepoint.h"

#define FEW_PARAMETERS	5	/* with the probe, as many as x86 passes in registers */
#define BPF_RECORD	"__bpf_trace_tp_map_"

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
static __always_inline void hit(struct tt_probe *probe, const u64 *parameters)
{
	preempt_disable_notrace();
	tt_hit(probe, (struct tt_input){ parameters, true });
	preempt_enable_notrace();
}

/* Not inlined, since its stand-in calls it. */
static noinline __noclone void tt_tracepoint_hit_few(void *probe, u64 a, u64 b, u64 c, u64 d, u64 e)
{
	if (tt_probe_listens(probe))
		hit(probe, (u64 [FEW_PARAMETERS]) { a, b, c, d, e });
}
NOKPROBE_SYMBOL(tt_tracepoint_hit_few);

/* KASAN would object to the parameters that are not there. */
static __no_sanitize_address void
tt_tracepoint_hit_all(void *probe, u64 a, u64 b, u64 c, u64 d, u64 e, u64 f,
		      u64 g, u64 h, u64 i, u64 j, u64 k, u64 l)
{
	if (tt_probe_listens(probe))
		hit(probe, (u64 [TT_TRACEPOINT_MAX_PARAMETERS]) {
			a, b, c, d, e, f, g, h, i, j, k, l });
}
NOKPROBE_SYMBOL(tt_tracepoint_hit_all);

/* The N of the highest $argN, or 0. */
static unsigned int parameters_used(const struct tt_def *def)
{
	unsigned int used = 0;

	for (unsigned int i = 0; i < def->nargs && !def->has_fields; i++)
		if (def->args[i].origin == TT_FROM_ARGUMENT)
			used = max_t(unsigned int, used, def->args[i].operand + 1);
	return used;
}

static void *handler_for(const struct tt_def *def)
{
	if (def->has_fields)
		return tt_known_tracepoint(tt_unqualified(def->symbol), def->is_brief)->handler;
	if (parameters_used(def) > FEW_PARAMETERS)
		return tt_tracepoint_hit_all;
	return tt_tracepoint_hit_few;
}

/* Returns how many of the modules' tracepoints have that name, and are @wanted if that is set. */
static unsigned int find_in_modules(const char *name, const struct tracepoint *wanted,
				    struct tt_tracepoint *tp)
{
	unsigned int count = 0;
#ifdef CONFIG_MODULES
	struct provider *provider;

	list_for_each_entry(provider, &providers, list) {
		const struct module *mod = provider->module;

		for (unsigned int i = 0; i < mod->num_tracepoints; i++) {
			struct tracepoint *tracepoint = tracepoint_ptr_deref(&mod->tracepoints_ptrs[i]);

			if (strcmp(tracepoint->name, name) || (wanted && tracepoint != wanted))
				continue;
			tp->tracepoint = tracepoint;
			tp->module = mod;
			count++;
		}
	}
#endif
	return count;
}

static int refuse(struct tt_verdict *verdict, int err, const char *why)
{
	verdict->why = why;
	return err;
}

/*
 * Ask ftrace, whose events alone have systems, for the tracepoint "SYSTEM:NAME". Its
 * module may go at once, so *@found is only for comparing.
 */
static int find_in_system(const char *symbol, const struct tracepoint **found,
			  struct tt_verdict *verdict)
{
#ifdef CONFIG_EVENT_TRACING
	char *system = kstrndup(symbol, strcspn(symbol, ":"), GFP_KERNEL);
	struct trace_event_file *file;

	if (!system)
		return refuse(verdict, -ENOMEM, "out of memory");
	file = trace_get_event_file(NULL, system, tt_unqualified(symbol));
	if (IS_ERR(file)) {
		/* The parser has turned the dash of a system like xhci-hcd into a _. */
		strreplace(system, '_', '-');
		file = trace_get_event_file(NULL, system, tt_unqualified(symbol));
	}
	kfree(system);
	if (!IS_ERR(file)) {
		if (file->event_call->flags & TRACE_EVENT_FL_TRACEPOINT)
			*found = file->event_call->tp;
		trace_put_event_file(file);
	}
#endif
	return *found ? 0 : refuse(verdict, -ENOENT, "no such tracepoint in that system");
}

static int find(const struct tt_def *def, const struct tracepoint *wanted,
		struct tt_tracepoint *tp, struct tt_verdict *verdict)
{
	const char *name = tt_unqualified(def->symbol);
	unsigned int count;

	lockdep_assert_held(&tracepoints_mutex);
	if (def->has_fields)
		name = tt_known_tracepoint(name, def->is_brief)->tracepoint;
	tp->tracepoint = tt_tracepoint_find(name);
	count = tp->tracepoint && (!wanted || tp->tracepoint == wanted);
	/* A known handler trusts its parameters, which a module's namesake need not have. */
	if (!def->has_fields)
		count += find_in_modules(name, wanted, tp);
	if (!count || !tp->handler)
		return refuse(verdict, -ENOENT, "no such tracepoint in the kernel or a loaded module");
	if (count > 1)
		return refuse(verdict, -EINVAL,
			      "several tracepoints have that name; choose one as SYSTEM:NAME");
	return 0;
}

/* A handler would find stale registers there. Only BPF's records have the number of parameters. */
static bool goes_past_parameters(const struct tt_def *def)
{
	char symbol[sizeof(BPF_RECORD) + sizeof(def->symbol)];
	struct bpf_raw_event_map *map;
	u32 count;

	if (!IS_ENABLED(CONFIG_KPROBES) || !parameters_used(def))
		return false;
	snprintf(symbol, sizeof(symbol), BPF_RECORD "%s", tt_unqualified(def->symbol));
	map = (struct bpf_raw_event_map *)tt_symbol_address(symbol);
	return map && !get_kernel_nofault(count, &map->num_args) && parameters_used(def) > count;
}

static int tracepoint_prepare(struct tt_probe *probe, struct tt_verdict *verdict)
{
	struct tt_tracepoint *tp = tracepoint_of(probe);
	const struct tt_def *def = probe->def;
	const struct tracepoint *wanted = NULL;
	int err;

	if (def->kind != TT_KIND_TRACEPOINT)
		return TT_NOT_MINE;
	err = security_locked_down(LOCKDOWN_KPROBES);
	if (err)
		return refuse(verdict, err, "the kernel is locked down, which forbids probes");
	err = strchr(def->symbol, ':') ? find_in_system(def->symbol, &wanted, verdict) : 0;
	if (err)
		return err;

	/* tt has checked a glob's probes against BTF. */
	if (!verdict->quiet && goes_past_parameters(def))
		return refuse(verdict, -EINVAL, "the tracepoint has fewer parameters");

	tp->handler = handler_for(def);
	mutex_lock(&tracepoints_mutex);
	err = find(def, wanted, tp, verdict) ?:
	      tt_tracepoint_register(tp->tracepoint, tp->handler, probe, def->has_fields,
				     &verdict->why);
	if (!err)
		list_add(&tp->all, &registered);
	mutex_unlock(&tracepoints_mutex);
	return err;
}

static void unregister(struct tt_tracepoint *tp)
{
	lockdep_assert_held(&tracepoints_mutex);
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

	lockdep_assert_held(&tracepoints_mutex);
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

/* Without tt's own switches, the task before it would seem to run on. */
static bool tracepoint_sees_every_task(const struct tt_probe *probe)
{
	return !strcmp(tt_unqualified(probe->def->symbol), "sched_switch");
}

/* As a tracepoint does. */
static __always_inline void call_handler(void *probe)
{
	typeof(tt_tracepoint_hit_few) *handler = tt_tracepoint_hit_few;

	if (!IS_ENABLED(CONFIG_HAVE_STATIC_CALL))
		OPTIMIZER_HIDE_VAR(handler);
	handler(probe, 1, 2, 3, 4, 5);
}

static TT_STOPWATCH(time_handler, call_handler(subject))

static const struct tt_stand_in stand_in = { time_handler };

static const struct tt_stand_in *tracepoint_stand_in(const struct tt_probe *probe)
{
	return probe->def->is_brief ? &tt_brief_stand_in : &stand_in;
}

const struct tt_source tt_tracepoint_source = {
	.size		= sizeof(struct tt_tracepoint),
	.producer	= TT_BY_TRACEPOINT,
	.parameters_in_row = true,
	.stand_ins	= { &stand_in, &tt_brief_stand_in },
	.init		= tracepoints_init,
	.exit		= tracepoints_exit,
	.prepare	= tracepoint_prepare,
	.detach		= tracepoint_detach,
	.mechanism	= tracepoint_mechanism,
	.is_gone	= tracepoint_is_gone,
	.stand_in_for	= tracepoint_stand_in,
	.sees_every_task = tracepoint_sees_every_task,
};
