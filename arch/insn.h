/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_DECODE_H
#define _TT_DECODE_H

#include <linux/kprobes.h>

/**
 * struct tt_insn - as much of an instruction as explains a probe on it
 * @size: its length in bytes
 * @kind: "call", "jump", "conditional" or "return" if it changes the flow; on
 *	ppc64 "memory", "r1" or "unemulated" if that rules out a branch; or "plain"
 * @target: where it goes, if it says so itself; otherwise 0
 */
struct tt_insn {
	unsigned int size;
	const char *kind;
	unsigned long target;
};

/* Decode the instruction that a registered probe has displaced. */
struct tt_insn tt_decode(const struct kprobe *kp);

#endif /* _TT_DECODE_H */
