/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What each architecture's probes look like. An instruction here is a
 * kprobe_opcode_t, which on x86 is only its first byte.
 *
 * TT_BRANCH_BYTES		how much text a branch covers
 * TT_INSN_TRAP			the trap
 * TT_INSN_NOP			an ftrace site that is not in use
 * tt_insn_is_branch()		a branch
 * tt_return_address()		at a function's first or last instruction
 * tt_insn_branch_is_fatal()	the kernel would optimise this probe, and crash
 * tt_insn_holds_reservation()	the kernel would take a probe here, and hang
 * tt_insn_upsets_ftrace()	a probe here would make ftrace shut itself down
 * tt_can_hook_return()		a return probe works here, if the kernel takes it
 */
#ifndef _TT_SITE_ARCH_H
#define _TT_SITE_ARCH_H

#include <linux/kprobes.h>
#include <linux/uaccess.h>

#include "lib/compat.h"

#if defined(CONFIG_X86_64)

#include <asm/text-patching.h>

#define TT_BRANCH_BYTES		JMP32_INSN_SIZE
#define TT_INSN_TRAP		INT3_INSN_OPCODE
#define TT_INSN_NOP		0x0f
#define tt_insn_is_branch(insn)	((insn) == JMP32_INSN_OPCODE)
#define tt_return_address(regs)	regs_get_kernel_stack_nth(regs, 0)

#elif defined(CONFIG_PPC64)

#include <asm/inst.h>
#include <asm/ppc-opcode.h>
#include <asm/sstep.h>

#define TT_BRANCH_BYTES		4
#define TT_INSN_TRAP		BREAKPOINT_INSTRUCTION
#define TT_INSN_NOP		PPC_RAW_NOP()
#define tt_insn_is_branch(insn)	((insn) >> 26 == 18)
#define tt_return_address(regs)	((regs)->link)

#else /* arm64, which has only the trap */

#include <asm/debug-monitors.h>

#define TT_BRANCH_BYTES		4
#define TT_INSN_TRAP		BRK64_OPCODE_KPROBES
#define TT_INSN_NOP		0xd503201f

/* Without the signature that pointer authentication may have put in. */
#define tt_return_address(regs)	(procedure_link_pointer(regs) | GENMASK_ULL(63, vabits_actual))

static inline bool tt_insn_is_branch(u32 insn)
{
	return false;
}

#endif

#ifdef CONFIG_PPC64

/* Decode what @kp displaced. True if emulating it takes only the registers. */
static inline bool tt_insn_analyse(const struct kprobe *kp, struct instruction_op *op)
{
	struct pt_regs regs = { .nip = (unsigned long)kp->addr, .msr = MSR_KERNEL };

	return analyse_instr(op, &regs, ppc_inst_read(kp->ainsn.insn)) == 1;
}

/*
 * The detour of an optimised probe keeps the registers in a frame below r1,
 * and pops that frame whatever the emulated instruction did to r1. The kernel
 * optimises such an instruction all the same, and panics at the first hit.
 */
static inline bool tt_insn_branch_is_fatal(const struct kprobe *kp)
{
	struct instruction_op op;

	if (kp->flags & KPROBE_FLAG_FTRACE || !tt_insn_analyse(kp, &op))
		return false;
	if (GETTYPE(op.type) == COMPUTE)
		return op.type & SETREG && op.reg == 1;
	return GETTYPE(op.type) == MFSPR && op.reg == 1;
}

/*
 * A probe from a larx to its stcx. loses the reservation at every hit, so the
 * loop around them never ends. The kernel checks for that on arm64, not here.
 */
static inline bool tt_insn_holds_reservation(const struct kprobe *kp)
{
	struct pt_regs regs = { .msr = MSR_KERNEL };
	struct instruction_op op;
	u32 insn;

	for (int i = 0; i < 16 && !get_kernel_nofault(insn, kp->addr + i); i++) {
		analyse_instr(&op, &regs, ppc_inst(insn));
		if (GETTYPE(op.type) == LARX || GETTYPE(op.type) == STCX)
			return !i || GETTYPE(op.type) == STCX;
	}
	return false;
}

/* Where ftrace expects the mflr that saves its caller, it takes a trap for corruption. */
static inline bool tt_insn_upsets_ftrace(const struct kprobe *kp, unsigned long offset)
{
	u32 next;

	if (!TT_FTRACE_READS_PROLOGUE || !is_vmalloc_addr(kp->addr) || offset > 12 ||
	    kp->flags & KPROBE_FLAG_FTRACE || get_kernel_nofault(next, kp->addr + 1))
		return false;
	return (kp->opcode == PPC_RAW_MFLR(_R0) || kp->opcode == PPC_INST_STD_LR) &&
	       (next == TT_INSN_NOP || tt_insn_is_branch(next));
}

/*
 * The kernel takes any offset up to 16 for the entry. But past the mflr, the
 * real return address is already on its way to the stack: the hook would never
 * fire, and its stale record would later send another return astray.
 */
static inline bool tt_can_hook_return(const struct kprobe *kp, unsigned long offset)
{
	return !offset || kp->flags & KPROBE_FLAG_FTRACE ||
	       (unsigned long)kp->addr == ppc_function_entry((void *)kp->addr - offset);
}

#else

static inline bool tt_insn_branch_is_fatal(const struct kprobe *kp)
{
	return false;
}

static inline bool tt_insn_holds_reservation(const struct kprobe *kp)
{
	return false;
}

static inline bool tt_insn_upsets_ftrace(const struct kprobe *kp, unsigned long offset)
{
	return false;
}

static inline bool tt_can_hook_return(const struct kprobe *kp, unsigned long offset)
{
	return true;
}

#endif

#endif /* _TT_SITE_ARCH_H */
