// SPDX-License-Identifier: GPL-2.0
#include <linux/bitops.h>
#include <asm/debug-monitors.h>
#include <asm/insn.h>

#include "arch/kprobe.h"

const struct tt_arch_text tt_arch_text = {
	.trap			= BRK64_OPCODE_KPROBES,
	.nop			= 0xd503201f,
	.branch			= 1,	/* matches nothing, for every probe is a trap */
	.branch_bytes		= AARCH64_INSN_SIZE,
	.last_ftrace_offset	= 8,	/* behind a bti and a copy of the link register */
};

/* The target of a branch whose offset, in instructions, is @bits wide at @shift. */
static unsigned long target_of(const struct kprobe *kp, int shift, int bits)
{
	return (unsigned long)(kp->addr + sign_extend32((__force u32)kp->opcode >> shift, bits - 1));
}

void tt_arch_decode(const struct kprobe *kp, struct tt_insn *insn)
{
	u32 op = (__force u32)kp->opcode;

	insn->size = AARCH64_INSN_SIZE;
	if (aarch64_insn_is_bl(op) || aarch64_insn_is_blr(op))
		insn->kind = TT_INSN_CALL;
	else if (aarch64_insn_is_b(op) || aarch64_insn_is_br(op))
		insn->kind = TT_INSN_JUMP;
	else if (aarch64_insn_is_ret(op))
		insn->kind = TT_INSN_RETURN;
	else if (aarch64_insn_is_branch_imm(op))
		insn->kind = TT_INSN_CONDITIONAL;

	if (aarch64_insn_is_b(op) || aarch64_insn_is_bl(op))
		insn->target = target_of(kp, 0, 26);
	else if (aarch64_insn_is_tbz(op) || aarch64_insn_is_tbnz(op))
		insn->target = target_of(kp, 5, 14);
	else if (aarch64_insn_is_branch_imm(op))
		insn->target = target_of(kp, 5, 19);
}
