/* SPDX-License-Identifier: GPL-2.0 */
#define TT_FRAME_RESUME		0
#define TT_FRAME_TICKS		8
#define TT_FRAME_RESULT		88
#define TT_FRAME_END		112
#define TT_FRAME_GENERATION	(TT_FRAME_END + 8)
#define TT_REPEATS_FUNCTION	false

#ifndef __ASSEMBLER__
#include <linux/ftrace.h>

/*
 * ftrace runs the callbacks of all its users from the newest to the oldest, and a stub ends
 * their list. So none can follow ours, and what the earlier ones did shows in the registers.
 */
static __always_inline bool tt_arch_may_divert(const struct ftrace_ops *ops,
					       const struct pt_regs *regs, unsigned long ip)
{
	return rcu_dereference_raw(ops->next)->flags & FTRACE_OPS_FL_STUB &&
	       regs->nip == ip + MCOUNT_INSN_SIZE;
}

/* All stacks have one size, and are aligned to it. */
static __always_inline unsigned long tt_arch_stack_used(const struct pt_regs *regs)
{
	return ~regs->gpr[1] & (THREAD_SIZE - 1);
}

/*
 * The return address goes where the function would save it, which frees the link register.
 * The generation goes where it would save the condition register, which the trampoline does not.
 */
static __always_inline void tt_arch_divert(struct pt_regs *regs, unsigned long start,
					   unsigned long ip, u64 generation)
{
	((unsigned long *)regs->gpr[1])[1] = generation;
	((unsigned long *)regs->gpr[1])[STACK_FRAME_LR_SAVE] = regs->link;
	regs->link = ip + MCOUNT_INSN_SIZE;
	regs->nip = start;
}
#endif
