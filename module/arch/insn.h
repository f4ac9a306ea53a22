/* SPDX-License-Identifier: GPL-2.0 */
/* The terms in which an architecture describes its instructions, to the module and to tt. */
#ifndef _TT_ARCH_INSN_H
#define _TT_ARCH_INSN_H

#include <linux/types.h>

/* How a branch's detour carries out what the branch has replaced. That decides where one can be. */
enum tt_detour {
	TT_DETOUR_NONE,		/* every probe is a trap */
	TT_DETOUR_COPIES,
	TT_DETOUR_EMULATES,
};

enum tt_insn_kind {
	TT_INSN_PLAIN,
	TT_INSN_CALL,
	TT_INSN_JUMP,
	TT_INSN_CONDITIONAL,
	TT_INSN_RETURN,
	/* Told from plain ones only where a detour emulates, since they rule out a branch there. */
	TT_INSN_MEMORY,
	TT_INSN_WRITES_R1,
	TT_INSN_UNEMULATED,
};

/**
 * struct tt_insn - as much of an instruction as explains a probe on it
 * @target: where it goes, if the instruction itself says so; otherwise 0
 * @size: its length in bytes, or 0 if no probe is allowed on it
 * @kind: an &enum tt_insn_kind
 * @mechanism: a survey adds this and the rest: the &enum tt_mechanism that a probe would get
 * @shared: somebody else has a probe on it
 * @offset: within its function
 */
struct tt_insn {
	u64 target;
	u8 size;
	u8 kind;
	u8 mechanism;
	bool shared;
	u32 offset;
};

#endif /* _TT_ARCH_INSN_H */
