// SPDX-License-Identifier: GPL-2.0
#include <linux/ptrace.h>

#include "arch/regs.h"
#include "arch/unwind.h"
#include "lib/peek.h"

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

/* 0 for a bad address, and so for a user's stack, which ends every chain. Page faults must be off. */
static __always_inline unsigned long peek(unsigned long addr)
{
	u64 word;

	return likely(is_kernel_addr(addr) && __tt_peek(addr, sizeof(word), &word)) ? word : 0;
}

/* Where the function or interrupt that owns the frame at @sp returns to. @outer is the next frame. */
static __always_inline unsigned long resume_in(unsigned long sp, unsigned long outer)
{
	unsigned long regs = sp + STACK_INT_FRAME_REGS;

	if (!is_kernel_addr(outer))
		return 0;
	if (unlikely(peek(sp + STACK_INT_FRAME_MARKER) == STACK_FRAME_REGS_MARKER) &&
	    peek(regs + offsetof(struct pt_regs, gpr[1])) == outer)
		return peek(regs + offsetof(struct pt_regs, nip));
	return peek(outer + STACK_FRAME_LR_SAVE * sizeof(long));
}

static unsigned long resume_address(unsigned long sp)
{
	return resume_in(sp, peek(sp));
}

/* The function graph knows a call by the caller's frame, where the return address is saved. */
static void add_frames(struct tt_chain *chain, unsigned long sp)
{
	u64 *to = chain->frames + chain->len, *end = chain->frames + chain->max_len;
	unsigned long ours = tt_trampoline_return_address, outer, addr;

	/* As tt_chain_add() would, but with the chain's end in registers. */
	for (; to < end; sp = outer) {
		outer = peek(sp);
		addr = resume_in(sp, outer);
		if (tt_chain_is_hook(chain, addr))
			addr = tt_chain_unhook(chain, addr, outer);
		if (!addr || (unlikely(addr == ours) && outer <= sp))
			break;
		if (likely(addr != ours))
			*to++ = addr;
	}
	chain->len = to - chain->frames;
}

void tt_arch_add_callers(struct tt_chain *chain, const struct tt_place *place,
			 struct pt_regs *regs)
{
	unsigned long sp = regs->gpr[1];

	pagefault_disable();
	if (!place)
		tt_chain_add(chain, tt_chain_unhook(chain, regs->nip, sp));
	else if (tt_link_is_unsaved(place, regs->link, resume_address(sp)))
		tt_chain_add(chain, tt_chain_unhook(chain, regs->link, sp));
	add_frames(chain, sp);
	pagefault_enable();
}

void tt_arch_add_callers_from(struct tt_chain *chain, unsigned long addr)
{
	unsigned long sp = (unsigned long)__builtin_frame_address(0);

	pagefault_disable();
	for (unsigned int i = chain->max_len; i < chain->room; i++, sp = peek(sp)) {
		if (resume_address(sp) == addr) {
			add_frames(chain, peek(sp));
			break;
		}
	}
	pagefault_enable();
}
