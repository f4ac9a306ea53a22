// SPDX-License-Identifier: GPL-2.0
/*
 * Which functions may be probed.
 *
 * The kernel's blacklist is not enough. It lacks much of what a trap itself
 * runs, the thunks and trampolines that the kernel patches, the sanitisers'
 * hooks, and assembly that has no ordinary stack. A probe there recurses or
 * corrupts the text. The kernel's developers mark such code by keeping ftrace out
 * of it, and so the rule is that of kprobe_events, with one exception:
 *
 *  1. A function with an ftrace site may be probed.
 *  2. So may the cold part of such a function, which has no site of its own.
 *  3. Exception: so may the functions that allowed.c lists.
 *  4. But not the few functions that probes themselves run; see below.
 *
 * The kernel's blacklist holds as well. All else is refused, and that includes
 * whatever cannot be told.
 */
#include <linux/ftrace.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "arch/kprobe.h"
#include "arch/paging.h"
#include "probe/site/rule.h"

/*
 * Returns 1, 0 or an error. The test is to take an address out of an empty
 * filter, which fails with ENOENT only if the address is inside an ftrace site.
 *
 * A function's very first byte would not do. For that, the kernel searches on to
 * the next symbol, through any weak function that has lost its name there.
 */
static int has_ftrace_site(unsigned long start, unsigned long size, unsigned long *ip)
{
#ifdef CONFIG_DYNAMIC_FTRACE
	for (unsigned int at = 0; at <= tt_arch_text.last_ftrace_offset && at < size; at += 4) {
		struct ftrace_ops none = {};
		int err = ftrace_set_filter_ip(&none, start + at + 1, 1, 0);

		if (err == -ENOENT)
			*ip = start + at;
		if (err != -EINVAL)
			return err == -ENOENT ? 1 : err ?: -ENODEV;
	}
	return 0;
#else
	return -ENODEV;
#endif
}

static int hot_part_has_ftrace_site(const struct tt_symbol *cold)
{
	char *name = kasprintf(GFP_KERNEL, "%s%s%.*s", cold->module ?: "", cold->module ? ":" : "",
			       (int)(strstr(cold->name, ".cold") - cold->name), cold->name);
	struct tt_symbol *hot = kmalloc(sizeof(*hot), GFP_KERNEL);
	unsigned long unused;
	int found = name && hot ? 0 : -ENOMEM;

	if (!found && tt_symbol_at(tt_symbol_address(name), hot) && !hot->module == !cold->module)
		found = has_ftrace_site(hot->start, hot->size, &unused);
	kfree(hot);
	kfree(name);
	return found;
}

/*
 * Every trap, or every hooked return, runs these functions on some kernel. Yet they
 * have ftrace sites and are not blacklisted. A probe in one would trap within its
 * own trap, until the stack overflows. A test finds them with the function tracer,
 * but for __single_step_exception, which only a stepped instruction reaches.
 */
static const char * const run_by_probes[] = {
	/* Kernels without rethook, as on arm64 */
	"kprobe_busy_begin", "kprobe_busy_end", "arch_kretprobe_fixup_return",
	/* ppc64 */
	"do_program_check", "__single_step_exception", "check_return_regs_valid",
	/* Kernels that check RCU lists, such as the table of kprobes */
	"rcu_read_lock_any_held", "rcu_lockdep_current_cpu_online",
};

/* A part or a copy that the compiler has made of such a function counts too. */
static bool is_run_by_probes(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(run_by_probes); i++) {
		size_t len = str_has_prefix(name, run_by_probes[i]);

		if (len && (!name[len] || name[len] == '.'))
			return true;
	}
	return false;
}

/*
 * These run while the hash MMU has locked a page or a slot. If a handler
 * then faulted on that page or slot, the fault would be retried for ever.
 */
static bool fills_hash_table(const char *name)
{
	return strstr(name, "hpte") || strstr(name, "hash_page") || strstr(name, "flush_hash") ||
	       strstr(name, "htab_convert") || strstr(name, "pte_get_hash") ||
	       strstr(name, "find_linux_pte");
}

bool tt_switches_tasks(const char *name)
{
	return !tt_arch_text.switch_returns_late && !strcmp(name, "__switch_to");
}

int tt_rule_on(const struct tt_symbol *function, unsigned long *ftrace_ip, const char **why)
{
	int verdict;

	*ftrace_ip = 0;
	if (is_run_by_probes(function->name) ||
	    (tt_arch_modules_fault() && fills_hash_table(function->name))) {
		*why = "probes themselves run this function, and a probe there can crash the kernel";
		return -EINVAL;
	}

	if (tt_is_cold(function))
		verdict = hot_part_has_ftrace_site(function);
	else
		verdict = has_ftrace_site(function->start, function->size, ftrace_ip);
	if (verdict <= 0 && !function->module && tt_is_allowed(function->name))
		verdict = 1;
	if (!verdict) {
		*why = "the kernel keeps tracers out of this function (notrace), and a probe there can crash it";
		return -EINVAL;
	}

	if (verdict > 0)
		return 0;
	if (verdict == -ENOMEM)
		*why = "out of memory";
	else
		*why = "only ftrace can tell whether a probe is safe there, and it has shut down or the kernel lacks CONFIG_DYNAMIC_FTRACE";
	return verdict;
}

#ifdef CONFIG_FUNCTION_GRAPH_TRACER

static int never_run(void *unused)
{
	return 0;
}

static bool new_task_is_graphed(void)
{
	struct task_struct *task = kthread_create(never_run, NULL, KBUILD_MODNAME);
	bool graphed;

	if (IS_ERR(task))
		return true;
	graphed = task->ret_stack;
	kthread_stop(task);
	return graphed;
}

/* The tracer gives every task a stack, and never takes it back. So ask a new task. */
static bool graph_is_on(void)
{
	struct ftrace_ops none = {};
	int err;

	if (current->ret_stack && new_task_is_graphed())
		return true;
	/* A tracer that is being stopped runs on until it lets go of ftrace's lock. This waits. */
	err = ftrace_set_filter(&none, NULL, 0, 1);
	ftrace_free_filter(&none);
	return err;
}

#else
#define graph_is_on() false
#endif

/*
 * ftrace calls its newest user first. On ppc64 an older function graph tracer then
 * writes over our hook, whose stale record sends a later return astray.
 */
const char *tt_rule_against_returns(void)
{
	if (tt_arch_text.graph_unhooks && graph_is_on())
		return "a return probe would crash this kernel while ftrace's function graph is on; start function_graph after the probe";
	return NULL;
}
