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

/*
 * The function graph knows a call by where its return address is. The kernel's
 * unwinder undoes the graph's hook and then a return probe's, but not the reverse.
 */
static void add_frames(struct tt_chain *chain, struct unwind_state *state)
{
	for (; !unwind_done(state); unwind_next_frame(state)) {
#ifdef CONFIG_UNWINDER_ORC
		if (tt_chain_is_hook(chain, state->ip))
			state->ip = tt_chain_ungraph(chain, state->ip, state->sp - sizeof(long));
#endif
		if (!tt_chain_add(chain, unwind_get_return_address(state)))
			break;
	}
}

void tt_arch_add_callers(struct tt_chain *chain, const struct tt_place *place,
			 struct pt_regs *regs)
{
	struct unwind_state state;
	struct pt_regs at = *regs;

	if (place) {
		/* A handler sees ip one byte on, which may be past a push. */
		at.ip = place->addr;
		if (place->at_entry && IS_ENABLED(CONFIG_UNWINDER_FRAME_POINTER))
			tt_chain_add(chain, tt_chain_unhook(chain, tt_arch_return_address(regs), at.sp));
	} else {
		at.ip = tt_chain_unhook(chain, at.ip, at.sp - sizeof(long));
		tt_chain_add(chain, at.ip);
	}
	unwind_start(&state, current, &at, NULL);
	add_frames(chain, &state);
}

void tt_arch_add_callers_from(struct tt_chain *chain, unsigned long addr)
{
	struct unwind_state state;

	unwind_start(&state, current, NULL, NULL);
	while (!unwind_done(&state) && unwind_get_return_address(&state) != addr)
		unwind_next_frame(&state);
	unwind_next_frame(&state);
	add_frames(chain, &state);
}
