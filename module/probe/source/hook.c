// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel exports rethook only inside a kretprobe or an fprobe, each of which hooks every call
 * at its own sites. So this registers a kretprobe that stays disabled. Its pre_handler hooks
 * whatever call it is given, and reads no register but those that ftrace always saves.
 */
#include "arch/paging.h"
#include "lib/budget.h"
#include "probe/site/detour.h"
#include "probe/site/rule.h"
#include "probe/site/symbol.h"
#include "probe/source/hook.h"
#include "probe/source/source.h"

#define MAX_ACTIVE	8192

const char *tt_hook_objection(void)
{
	/* Both users run code of a module outside ftrace's guard against recursion. */
	if (tt_arch_modules_fault())
		return "with the hash MMU, following every function could recurse through page faults; it needs the radix MMU";
	return tt_detours_are_unsafe() ? TT_UNSAFE_DETOURS : tt_rule_against_returns();
}

int tt_hook_init(struct tt_hook *hook, size_t size, rethook_handler_t handler, const char **why)
{
	struct tt_shortage shortage;
	int err;

	*hook = (struct tt_hook){
		.rp = { .maxactive = MAX_ACTIVE, .data_size = size },
		.weight = tt_return_pool_weight(MAX_ACTIVE, sizeof(struct kretprobe_instance) + size),
	};
	hook->rp.kp = (struct kprobe){ .symbol_name = "abort", .flags = KPROBE_FLAG_DISABLED };
	if (__is_defined(TT_ARCH_RETURN_IS_KPROBE)) {
		hook->running = (void __percpu *)tt_symbol_address("current_kprobe");
		*why = "this needs a kernel built with CONFIG_KALLSYMS_ALL";
		if (!hook->running)
			return -EOPNOTSUPP;
	}

	*why = "out of memory";
	if (tt_budget_take(hook->weight, 0, &shortage))
		return -ENOMEM;
	err = register_kretprobe(&hook->rp);
	if (err) {
		*why = err == -ENOMEM ? *why : "the kernel refused a kretprobe";
		tt_budget_give(hook->weight);
		return err;
	}
	/* A kretprobe's own handler would end by saying that no kprobe is running, even if one is. */
	rcu_assign_pointer(hook->rp.rh->handler, handler);
	return 0;
}

void tt_hook_exit(struct tt_hook *hook)
{
	rcu_expedite_gp();
	unregister_kretprobe(&hook->rp);
	rcu_unexpedite_gp();
	tt_budget_give(hook->weight);
}
