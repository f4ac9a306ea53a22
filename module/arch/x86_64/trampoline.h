/* SPDX-License-Identifier: GPL-2.0 */
/* Only the frame's part from the result on is on the stack. */
#define TT_FRAME_RESULT		48
#define TT_FRAME_TICKS		56
#define TT_FRAME_GENERATION	80
#define TT_FRAME_RESUME		120
#define TT_FRAME_END		(TT_FRAME_RESUME + (IS_ENABLED(CONFIG_FRAME_POINTER) ? 16 : 8))
#define TT_REPEATS_FUNCTION	(!IS_ENABLED(CONFIG_FRAME_POINTER))

#ifndef __ASSEMBLER__
#include <linux/ftrace.h>

static_assert(offsetof(struct pt_regs, di) == TT_FRAME_RESUME - 8);

/*
 * ftrace gives each ftrace_ops a copy of its caller, and uses that only for a site that has no
 * other user. The callback's return address, just below the registers, shows which caller ran.
 */
static __always_inline bool tt_arch_may_divert(const struct ftrace_ops *ops,
					       const struct pt_regs *regs, unsigned long ip)
{
	unsigned long caller = READ_ONCE_NOCHECK(((const unsigned long *)regs)[-1]);

	return caller - ops->trampoline < ops->trampoline_size;
}

/* A module cannot tell where the stacks for interrupts end. */
static __always_inline unsigned long tt_arch_stack_used(const struct pt_regs *regs)
{
	return (unsigned long)current->stack + THREAD_SIZE - regs->sp;
}

/* The kernel passes nothing in %rax, not even to a variadic function. */
static __always_inline void tt_arch_divert(struct pt_regs *regs, unsigned long start,
					   unsigned long ip, u64 generation)
{
	regs->ax = ip + MCOUNT_INSN_SIZE;
	regs->ip = start;
}
#endif
