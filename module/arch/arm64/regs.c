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

/*
 * The kernel's own chain passes through the trap, and has the returns unhooked.
 * Find the frames that follow @addr in it, and put them in @chain's spare room.
 */
static unsigned long *frames_after(struct tt_chain *chain, unsigned long addr)
{
	unsigned long *all = (unsigned long *)chain->frames + chain->len;
	unsigned int i = 0, len = 0;

#ifdef CONFIG_STACKTRACE
	len = stack_trace_save(all, chain->room - chain->len - 1, 0);
#endif
	all[len] = 0;
	while (i < len && all[i++] != addr)
		;
	return all + i;
}

static void add_frames(struct tt_chain *chain, const unsigned long *frame)
{
	while (tt_chain_add(chain, *frame))
		frame++;
}

/* The function graph knows a call by the caller's frame pointer. */
void tt_arch_add_callers(struct tt_chain *chain, const struct tt_place *place,
			 struct pt_regs *regs)
{
	unsigned long link, fp = frame_pointer(regs);
	const unsigned long *frames;

	if (!place) {
		tt_chain_add(chain, tt_chain_unhook(chain, regs->pc, fp));
		return tt_arch_add_callers_from(chain, regs->pc);
	}
	frames = frames_after(chain, regs->pc);
	link = tt_chain_ungraph(chain, tt_arch_return_address(regs), fp);
	/* A hooked callee, or a hooked call that has its frame, leaves a trampoline there. */
	if ((place->at_entry || (link != chain->trampoline && link != chain->graph_trampoline)) &&
	    tt_link_is_unsaved(place, link, *frames))
		tt_chain_add(chain, tt_chain_unhook(chain, link, fp));
	add_frames(chain, frames);
}

void tt_arch_add_callers_from(struct tt_chain *chain, unsigned long addr)
{
	add_frames(chain, frames_after(chain, addr));
}
