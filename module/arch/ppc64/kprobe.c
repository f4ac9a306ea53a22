// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/uaccess.h>
#include <asm/inst.h>
#include <asm/ppc-opcode.h>
#include <asm/sstep.h>

#include "arch/kprobe.h"
#include "lib/compat.h"

#ifdef TT_HAS_PPC64_TEXT_PATCHING_H
#include <asm/text-patching.h>
#else
#include <asm/code-patching.h>
#endif

const struct tt_arch_text tt_arch_text = {
	.trap			= BREAKPOINT_INSTRUCTION,
	.nop			= PPC_RAW_NOP(),
	.branch_mask		= GENMASK(31, 26),
	.branch			= 18 << 26,
	.branch_bytes		= 4,
	.detour			= TT_DETOUR_EMULATES,
	.last_ftrace_offset	= 16,
	.few_detours		= true,
	.graph_unhooks		= true,
	.entry_follows_site	= IS_ENABLED(CONFIG_PPC_FTRACE_OUT_OF_LINE),
	.switch_returns_late	= true,
	.has_cpu_pointer	= true,
};

/*
 * Callers that share the function's TOC pointer skip the two instructions that
 * set it. A probe may have replaced either one, so the other must suffice.
 */
unsigned int tt_arch_local_entry(unsigned long start)
{
	u32 insn[2];

	if (copy_from_kernel_nofault(insn, (void *)start, sizeof(insn)))
		return 0;
	if ((insn[0] & OP_RT_RA_MASK) == ADDIS_R2_R12 || (insn[0] & OP_RT_RA_MASK) == LIS_R2 ||
	    (insn[1] & OP_RT_RA_MASK) == ADDI_R2_R2)
		return sizeof(insn);
	return 0;
}

/*
 * The kernel takes any offset up to 16 for the entry. But past the mflr, the
 * return address is already on its way to the stack. A return hook would never
 * fire, and its stale record would later send another return astray.
 */
bool tt_arch_is_entry(const struct kprobe *kp, unsigned long start)
{
	return kp->flags & KPROBE_FLAG_FTRACE ||
	       (unsigned long)kp->addr - start <= tt_arch_local_entry(start);
}

/* Decode what @kp displaced. True if emulating it takes only the registers. */
static bool analyse(const struct kprobe *kp, struct instruction_op *op)
{
	struct pt_regs regs = { .nip = (unsigned long)kp->addr, .msr = MSR_KERNEL };

	return analyse_instr(op, &regs, ppc_inst_read(kp->ainsn.insn)) == 1;
}

/*
 * The detour of an optimised probe keeps the registers in a frame below r1,
 * and pops that frame whatever the emulated instruction did to r1. The kernel
 * optimises such an instruction all the same, and panics at the first hit.
 */
bool tt_arch_branch_is_fatal(const struct kprobe *kp)
{
	struct instruction_op op;

	if (kp->flags & KPROBE_FLAG_FTRACE || !analyse(kp, &op))
		return false;
	if (GETTYPE(op.type) == COMPUTE)
		return op.type & SETREG && op.reg == 1;
	return GETTYPE(op.type) == MFSPR && op.reg == 1;
}

/* Either routine has restored its registers within so many instructions. */
bool tt_arch_restores_cpu_pointer(unsigned long start)
{
	u32 insn;

	for (int i = 0; start && i < 160 && !get_kernel_nofault(insn, (u32 *)start + i); i++)
		if ((insn & OP_RT_RA_MASK) == PPC_RAW_LD(_R13, _R1, 0))
			return true;
	return false;
}

/*
 * A probe from a larx to its stcx. loses the reservation at every hit, so the
 * loop around them never ends. The kernel checks for that on arm64, not here.
 */
static bool holds_reservation(const struct kprobe *kp)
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

/*
 * When an older ftrace patches a module's site out, it checks the instruction
 * before the site. It takes a trap there for corruption, and shuts itself down.
 */
static bool breaks_ftrace(const struct kprobe *kp, unsigned long offset)
{
	u32 next;

	if (!TT_FTRACE_READS_PROLOGUE || !is_vmalloc_addr(kp->addr) || offset > 12 ||
	    kp->flags & KPROBE_FLAG_FTRACE || get_kernel_nofault(next, kp->addr + 1))
		return false;
	return (kp->opcode == PPC_RAW_MFLR(_R0) || kp->opcode == PPC_INST_STD_LR) &&
	       (next == tt_arch_text.nop || tt_arch_is_branch(next));
}

const char *tt_arch_objection(const struct kprobe *kp, unsigned long offset)
{
	if (holds_reservation(kp))
		return "inside an atomic sequence (larx to stcx.), which would never finish";
	if (breaks_ftrace(kp, offset))
		return "just before a module's ftrace site, where a probe makes this kernel's ftrace fail";
	return NULL;
}

void tt_arch_decode(const struct kprobe *kp, struct tt_insn *insn)
{
	struct instruction_op op;
	bool emulated = analyse(kp, &op);

	insn->size = ppc_inst_len(ppc_inst_read(kp->ainsn.insn));
	if (GETTYPE(op.type) == BRANCH) {
		/* The link and count registers were zero, so only a real target shows. */
		insn->target = op.val;
		if (kp->opcode == PPC_RAW_BLR())
			insn->kind = TT_INSN_RETURN;
		else if (op.type & SETLK)
			insn->kind = TT_INSN_CALL;
		else if (tt_arch_is_branch(kp->opcode) || kp->opcode == PPC_RAW_BCTR())
			insn->kind = TT_INSN_JUMP;
		else
			insn->kind = TT_INSN_CONDITIONAL;
	} else if (OP_IS_LOAD_STORE(GETTYPE(op.type))) {
		insn->kind = TT_INSN_MEMORY;
	} else if (tt_arch_branch_is_fatal(kp)) {
		insn->kind = TT_INSN_WRITES_R1;
	} else if (!emulated) {
		insn->kind = TT_INSN_UNEMULATED;
	}
}
