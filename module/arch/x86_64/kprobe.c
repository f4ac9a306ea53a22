// SPDX-License-Identifier: GPL-2.0
#include <linux/kprobes.h>
#include <linux/string.h>
#include <asm/text-patching.h>

#include "arch/kprobe.h"

const struct tt_arch_text tt_arch_text = {
	.trap			= INT3_INSN_OPCODE,
	.nop			= 0x0f,
	.branch_mask		= 0xff,
	.branch			= JMP32_INSN_OPCODE,
	.branch_bytes		= JMP32_INSN_SIZE,
	.detour			= TT_DETOUR_COPIES,
	.last_ftrace_offset	= 4,	/* behind an endbr64 */
};

static bool is_prefix(u8 byte)
{
	/* REX, and those that pad or mark a jump: cs, ds, bnd and rep. */
	return (byte & 0xf0) == 0x40 || byte == 0x2e || byte == 0x3e ||
	       byte == 0xf2 || byte == 0xf3;
}

/*
 * Against Spectre, the compiler replaces a return, and a jump or call through a
 * register, by a jump or call to a thunk. Report what the instruction stands for.
 */
static void see_through_thunk(struct tt_insn *insn)
{
	char name[48];

	snprintf(name, sizeof(name), "%ps", (void *)insn->target);
	if (strstr(name, "_return_thunk") && insn->kind == TT_INSN_JUMP)
		insn->kind = TT_INSN_RETURN;
	if (strstr(name, "_return_thunk") || str_has_prefix(name, "__x86_indirect_"))
		insn->target = 0;
}

/* The kernel's decoder is not exported, but it has run for the probe and left its findings. */
void tt_arch_decode(const struct kprobe *kp, struct tt_insn *insn)
{
	const u8 *op = kp->ainsn.insn;
	unsigned long target;

	insn->size = kp->ainsn.size;
	target = (unsigned long)kp->addr + insn->size + kp->ainsn.rel32;
	while (is_prefix(*op) && op < kp->ainsn.insn + insn->size - 1)
		op++;

	switch (op[0]) {
	case 0x0f:
		if ((op[1] & 0xf0) != 0x80)
			break;
		fallthrough;
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		insn->kind = TT_INSN_CONDITIONAL;
		insn->target = target;
		break;
	case CALL_INSN_OPCODE:
		insn->kind = TT_INSN_CALL;
		insn->target = target;
		break;
	case JMP8_INSN_OPCODE:
	case JMP32_INSN_OPCODE:
		insn->kind = TT_INSN_JUMP;
		insn->target = target;
		break;
	case RET_INSN_OPCODE:
		insn->kind = TT_INSN_RETURN;
		break;
	case 0xff:	/* through a register, by the middle bits of ModRM */
		if ((op[1] >> 3 & 7) == 2)
			insn->kind = TT_INSN_CALL;
		else if ((op[1] >> 3 & 7) == 4)
			insn->kind = TT_INSN_JUMP;
		break;
	}
	if (insn->target)
		see_through_thunk(insn);
}
