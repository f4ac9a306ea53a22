// SPDX-License-Identifier: GPL-2.0
#include <linux/ptrace.h>
#include <linux/uaccess.h>

#include "arch/regs.h"
#include "arch/unwind.h"

/* Where an interrupt's frame has its registers and its marker; named in 6.2. */
#ifndef STACK_INT_FRAME_REGS
#define STACK_INT_FRAME_REGS	STACK_FRAME_OVERHEAD
#define STACK_INT_FRAME_MARKER	(STACK_FRAME_MARKER * sizeof(long))
#endif

const struct tt_register tt_arch_registers[] = {
	TT_REGISTER_ROW("gpr", gpr, 32), TT_REGISTER_ROW("r", gpr, 32),
	TT_REGISTER(nip), TT_REGISTER(msr), TT_REGISTER(ctr), TT_REGISTER(link),
	TT_REGISTER(xer), TT_REGISTER(ccr), TT_REGISTER(softe), TT_REGISTER(trap),
	TT_REGISTER(dar), TT_REGISTER(dsisr),
	{ }
};

/* 0 for a bad address, and so for a user's stack, which ends every chain. */
static unsigned long peek(unsigned long addr)
{
	unsigned long word;

	return copy_from_kernel_nofault(&word, (void *)addr, sizeof(word)) ? 0 : word;
}

/* Where the function or interrupt that owns the frame at @sp returns to. */
static unsigned long resume_address(unsigned long sp)
{
	unsigned long regs = sp + STACK_INT_FRAME_REGS, outer = peek(sp);

	if (!is_kernel_addr(outer))
		return 0;
	if (peek(sp + STACK_INT_FRAME_MARKER) == STACK_FRAME_REGS_MARKER &&
	    peek(regs + offsetof(struct pt_regs, gpr[1])) == outer)
		return peek(regs + offsetof(struct pt_regs, nip));
	return peek(outer + STACK_FRAME_LR_SAVE * sizeof(long));
}

/* The function graph knows a call by the caller's frame, where the return address is saved. */
static void add_frames(struct tt_chain *chain, unsigned long sp)
{
	while (tt_chain_add(chain, tt_chain_unhook(chain, resume_address(sp), peek(sp))))
		sp = peek(sp);
}

void tt_arch_add_callers(struct tt_chain *chain, const struct tt_place *place,
			 struct pt_regs *regs)
{
	unsigned long sp = regs->gpr[1];

	if (!place)
		tt_chain_add(chain, tt_chain_unhook(chain, regs->nip, sp));
	else if (tt_link_is_unsaved(place, regs->link, resume_address(sp)))
		tt_chain_add(chain, tt_chain_unhook(chain, regs->link, sp));
	add_frames(chain, sp);
}

void tt_arch_add_callers_from(struct tt_chain *chain, unsigned long addr)
{
	unsigned long sp = (unsigned long)__builtin_frame_address(0);

	for (unsigned int i = chain->max_len; i < chain->room; i++, sp = peek(sp))
		if (resume_address(sp) == addr)
			return add_frames(chain, peek(sp));
}
