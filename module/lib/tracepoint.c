// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "lib/compat.h"
#include "lib/tracepoint.h"

struct search {
	const char *name;
	struct tracepoint *found;
};

static void compare_name(struct tracepoint *tracepoint, void *data)
{
	struct search *search = data;

	if (!search->found && !strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

struct tracepoint *tt_tracepoint_find(const char *name)
{
	struct search search = { .name = name };

	for_each_kernel_tracepoint(compare_name, &search);
	return search.found;
}

/*
 * A hooked tracepoint that is called as trace_NAME_rcuidle() warns in an NMI, and the
 * only such call that an NMI makes is printk()'s. Vendors' kernels that have
 * RCUIDLE_COND() from 6.3, but still have the calls, may warn at every one of them.
 */
static bool would_warn(const char *name)
{
	if (!TT_MAY_CALL_RCUIDLE)
		return false;
#if defined(RCUIDLE_COND) && defined(CONFIG_ARCH_WANTS_NO_INSTR)
	if (str_has_prefix(name, "clk_enable") || str_has_prefix(name, "clk_disable") ||
	    !strcmp(name, "irq_enable") || !strcmp(name, "irq_disable"))
		return true;
#endif
	return TT_CONSOLE_IS_RCUIDLE && !strcmp(name, "console");
}

static int refuse(const char **why, int err, const char *reason)
{
	*why = reason;
	return err;
}

int tt_tracepoint_register(struct tracepoint *tracepoint, void *handler, void *data, bool is_typed,
			   const char **why)
{
	int err;

	if (!is_typed && (IS_ENABLED(CONFIG_CFI_CLANG) || IS_ENABLED(CONFIG_CFI)))
		return refuse(why, -EOPNOTSUPP,
			      "the kernel checks the types of indirect calls (CFI), so a tracepoint can be probed only with $fields");
	if (would_warn(tracepoint->name))
		return refuse(why, -EINVAL,
			      "a probe on this tracepoint can make a kernel before 6.3 warn, as in an NMI");
	err = tracepoint_probe_register(tracepoint, handler, data);
	return err ? refuse(why, err, "the kernel could not add a probe to the tracepoint") : 0;
}

int __tt_tracepoint_hook(const char *name, void *handler, void *data)
{
	struct tracepoint *tracepoint = tt_tracepoint_find(name);
	const char *why;

	return tracepoint ? tt_tracepoint_register(tracepoint, handler, data, true, &why) : -ENOENT;
}

void __tt_tracepoint_unhook(const char *name, void *handler, void *data)
{
	tracepoint_probe_unregister(tt_tracepoint_find(name), handler, data);
	tracepoint_synchronize_unregister();
}
