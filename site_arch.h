/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What each architecture's probes look like in the text. An instruction here
 * is a kprobe_opcode_t: on x86 only its first byte.
 */
#ifndef _TT_SITE_ARCH_H
#define _TT_SITE_ARCH_H

#include <linux/kprobes.h>

#if defined(CONFIG_X86_64)

#include <asm/text-patching.h>

#define tt_insn_is_trap(insn)		((insn) == INT3_INSN_OPCODE)
#define tt_insn_is_branch(insn)		((insn) == JMP32_INSN_OPCODE)
#define tt_insn_is_nop(insn)		((insn) == 0x0f)
#define tt_insn_branch_is_fatal(kp)	false

#elif defined(CONFIG_PPC64)

#include <asm/inst.h>
#include <asm/ppc-opcode.h>
#include <asm/sstep.h>

#define tt_insn_is_trap(insn)		((insn) == BREAKPOINT_INSTRUCTION)
#define tt_insn_is_branch(insn)		((insn) >> 26 == 18)
#define tt_insn_is_nop(insn)		((insn) == PPC_RAW_NOP())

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

#else /* arm64, which has only the trap */

#include <asm/debug-monitors.h>

#define tt_insn_is_trap(insn)		(le32_to_cpu(insn) == BRK64_OPCODE_KPROBES)
#define tt_insn_is_branch(insn)		false
#define tt_insn_is_nop(insn)		false
#define tt_insn_branch_is_fatal(kp)	false

#endif

#endif /* _TT_SITE_ARCH_H */
