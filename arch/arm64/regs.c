// SPDX-License-Identifier: GPL-2.0
#include <linux/ptrace.h>
#include <linux/stacktrace.h>

#include "arch/regs.h"
#include "arch/unwind.h"

const struct tt_register tt_arch_registers[] = {
	TT_REGISTER_ROW("x", regs, 31), TT_REGISTER_AS("lr", regs[30]),
	TT_REGISTER(sp), TT_REGISTER(pc), TT_REGISTER(pstate),
	{ }
};

/* The kernel's own chain passes through the trap, and has the returns unhooked. */
void tt_arch_add_callers(struct tt_chain *chain, const struct tt_place *place,
			 struct pt_regs *regs)
{
	unsigned long *all = (unsigned long *)chain->frames + chain->len;
	unsigned long link = tt_arch_return_address(regs);
	unsigned int i = 0, len = 0;

#ifdef CONFIG_STACKTRACE
	len = stack_trace_save(all, chain->room - chain->len, 0);
#endif
	while (i < len && all[i++] != regs->pc)
		;
	/* A hooked callee leaves the trampoline in the link register. */
	if (place && (place->at_entry || link != chain->trampoline) &&
	    tt_link_is_unsaved(place, link, i < len ? all[i] : 0))
		tt_chain_add(chain, tt_chain_unhook(chain, link));
	while (i < len && tt_chain_add(chain, all[i]))
		i++;
}
