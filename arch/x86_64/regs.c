// SPDX-License-Identifier: GPL-2.0
#include <linux/ptrace.h>
#include <asm/unwind.h>

#include "arch/regs.h"
#include "arch/unwind.h"

const struct tt_register tt_arch_registers[] = {
	TT_REGISTER(ax), TT_REGISTER(bx), TT_REGISTER(cx), TT_REGISTER(dx),
	TT_REGISTER(si), TT_REGISTER(di), TT_REGISTER(bp), TT_REGISTER(sp),
	TT_REGISTER(r8), TT_REGISTER(r9), TT_REGISTER(r10), TT_REGISTER(r11),
	TT_REGISTER(r12), TT_REGISTER(r13), TT_REGISTER(r14), TT_REGISTER(r15),
	TT_REGISTER(ip), TT_REGISTER(flags), TT_REGISTER(cs), TT_REGISTER(ss),
	TT_REGISTER(orig_ax),
	{ }
};

void tt_arch_add_callers(struct tt_chain *chain, const struct tt_place *place,
			 struct pt_regs *regs)
{
	struct unwind_state state;
	struct pt_regs at = *regs;

	if (place) {
		/* A handler sees ip one byte on, which may be past a push. */
		at.ip = place->addr;
		if (place->at_entry && IS_ENABLED(CONFIG_UNWINDER_FRAME_POINTER))
			tt_chain_add(chain, tt_chain_unhook(chain, tt_arch_return_address(regs)));
	}
	unwind_start(&state, current, &at, NULL);
	while (!unwind_done(&state) && tt_chain_add(chain, unwind_get_return_address(&state)))
		unwind_next_frame(&state);
}
