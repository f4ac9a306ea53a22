// SPDX-License-Identifier: GPL-2.0
/*
 * What kind of instruction a probe is on. The kernel's decoders are mostly not
 * exported, but it has run them for the probe, and left a copy and a length.
 */
#include <linux/bitops.h>

#include "arch/insn.h"
#include "arch/kprobes.h"

#if defined(CONFIG_X86_64)

static bool is_prefix(u8 byte)
{
	/* REX, and those that pad or mark a jump: cs, ds, bnd and rep. */
	return (byte & 0xf0) == 0x40 || byte == 0x2e || byte == 0x3e ||
	       byte == 0xf2 || byte == 0xf3;
}

static void decode(const struct kprobe *kp, struct tt_insn *insn)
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
		insn->kind = "conditional";
		insn->target = target;
		break;
	case CALL_INSN_OPCODE:
		insn->kind = "call";
		insn->target = target;
		break;
	case JMP8_INSN_OPCODE:
	case JMP32_INSN_OPCODE:
		insn->kind = "jump";
		insn->target = target;
		break;
	case RET_INSN_OPCODE:
		insn->kind = "return";
		break;
	case 0xff:	/* through a register, by the middle bits of ModRM */
		if ((op[1] >> 3 & 7) == 2)
			insn->kind = "call";
		else if ((op[1] >> 3 & 7) == 4)
			insn->kind = "jump";
		break;
	}
}

#elif defined(CONFIG_PPC64)

static void decode(const struct kprobe *kp, struct tt_insn *insn)
{
	struct instruction_op op;
	bool emulated = tt_insn_analyse(kp, &op);

	insn->size = ppc_inst_len(ppc_inst_read(kp->ainsn.insn));
	if (GETTYPE(op.type) == BRANCH) {
		/* The link and count registers were zero, so only a real target shows. */
		insn->target = op.val;
		if (kp->opcode == PPC_RAW_BLR())
			insn->kind = "return";
		else if (op.type & SETLK)
			insn->kind = "call";
		else if (tt_insn_is_branch(kp->opcode) || kp->opcode == PPC_RAW_BCTR())
			insn->kind = "jump";
		else
			insn->kind = "conditional";
	} else if (OP_IS_LOAD_STORE(GETTYPE(op.type))) {
		insn->kind = "memory";
	} else if (tt_insn_branch_is_fatal(kp)) {
		insn->kind = "r1";
	} else if (!emulated) {
		insn->kind = "unemulated";
	}
}

#else /* arm64 */

#include <asm/insn.h>

/* The target of a branch whose offset, in instructions, is @bits wide at @shift. */
static unsigned long target_of(const struct kprobe *kp, int shift, int bits)
{
	return (unsigned long)(kp->addr + sign_extend32((__force u32)kp->opcode >> shift, bits - 1));
}

static void decode(const struct kprobe *kp, struct tt_insn *insn)
{
	u32 op = (__force u32)kp->opcode;

	insn->size = AARCH64_INSN_SIZE;
	if (aarch64_insn_is_bl(op) || aarch64_insn_is_blr(op))
		insn->kind = "call";
	else if (aarch64_insn_is_b(op) || aarch64_insn_is_br(op))
		insn->kind = "jump";
	else if (aarch64_insn_is_ret(op))
		insn->kind = "return";
	else if (aarch64_insn_is_branch_imm(op))
		insn->kind = "conditional";

	if (aarch64_insn_is_b(op) || aarch64_insn_is_bl(op))
		insn->target = target_of(kp, 0, 26);
	else if (aarch64_insn_is_tbz(op) || aarch64_insn_is_tbnz(op))
		insn->target = target_of(kp, 5, 14);
	else if (aarch64_insn_is_branch_imm(op))
		insn->target = target_of(kp, 5, 19);
}

#endif

struct tt_insn tt_decode(const struct kprobe *kp)
{
	/* An ftrace site is as long as a branch, and a probe on it keeps no copy. */
	struct tt_insn insn = { .size = TT_BRANCH_BYTES, .kind = "plain" };

	if (!(kp->flags & KPROBE_FLAG_FTRACE))
		decode(kp, &insn);
	return insn;
}
