// SPDX-License-Identifier: GPL-2.0
/*
 * The mechanisms here were found by trial. The reasons are inferred, from the
 * rules in the kernel's arch/x86/kernel/kprobes/opt.c and
 * arch/powerpc/kernel/optprobes.c.
 */
#include "measure/function.h"

const struct tt_insn *insn_at(const struct tt_survey *f, u64 offset)
{
	for (const struct tt_insn *insn = f->insns; insn < f->insns + f->count; insn++) {
		if (insn->offset == offset)
			return insn;
	}
	return NULL;
}

static u64 distance(const struct tt_insn *insn, u64 offset)
{
	return insn->offset > offset ? insn->offset - offset : offset - insn->offset;
}

const struct tt_insn *nearest(const struct tt_survey *f, u64 offset, enum tt_mechanism mechanism)
{
	const struct tt_insn *best = NULL;

	/* Most calls skip what comes before the entry. */
	for (const struct tt_insn *insn = f->insns; insn < f->insns + f->count; insn++) {
		if (insn->mechanism == mechanism && insn->offset >= f->entry &&
		    (!best || distance(insn, offset) <= distance(best, offset)))
			best = insn;
	}
	return best;
}

static const char *why_no_copy(const struct tt_survey *f, const struct tt_insn *insn)
{
	const struct tt_insn *end = f->insns + f->count;
	u64 next = insn->offset + f->branch_bytes;

	for (const struct tt_insn *other = insn; other < end && other->offset < next; other++) {
		if (other->kind == TT_INSN_CALL)
			return "a branch would displace a call";
		if (other->kind == TT_INSN_JUMP)
			return "a branch would displace a jump";
		if (other->kind == TT_INSN_RETURN && other->size == f->branch_bytes)
			return "a branch would displace a jump to a return thunk";
		if (other->kind == TT_INSN_CONDITIONAL)
			return "a branch would displace a conditional branch";
		if (other->mechanism == TT_MECH_NONE || other->mechanism == TT_MECH_FTRACE)
			return "a branch would displace an instruction that the kernel reserves";
		if (other->shared && other != insn)
			return "another probe is within the 5 bytes of a branch";
	}
	if (next > f->size)
		return "a branch would reach past the end of the function";

	/* The kernel counts the byte after the branch too. */
	for (const struct tt_insn *other = f->insns; other < end; other++) {
		if (other->kind != TT_INSN_CALL && other->target > f->start + insn->offset &&
		    other->target <= f->start + next)
			return "a jump lands within the bytes of a branch";
	}
	if (insn->shared)
		return "another probe here may be keeping it a trap";
	if (!nearest(f, 0, TT_MECH_BRANCH))
		return "the whole function is ruled out, as by an exception-table entry or an indirect jump";
	return "a branch would displace an instruction that cannot run elsewhere, or that the kernel patches or jumps to";
}

static const char *why_no_emulation(const struct tt_survey *f, const struct tt_insn *insn)
{
	if (strchr(f->name, ':'))
		return "module text, which is out of a branch's reach";
	if (insn->kind == TT_INSN_MEMORY)
		return "load or store";
	if (insn->kind == TT_INSN_WRITES_R1)
		return "writes r1, where a branch would crash the kernel";
	if (insn->kind == TT_INSN_UNEMULATED)
		return "the kernel cannot emulate this instruction";
	if (insn->kind == TT_INSN_CONDITIONAL)
		return "conditional branch";
	if (insn->kind != TT_INSN_PLAIN && !insn->target)
		return "branch through a register, which counts as a conditional branch";
	if (insn->shared)
		return "another probe here may be keeping it a trap";
	return "detour slots used up by other probes";
}

const char *why_no_branch(const struct tt_survey *f, const struct tt_insn *insn)
{
	if (insn->mechanism == TT_MECH_BRANCH)
		return "";
	if (insn->mechanism == TT_MECH_NONE)
		return f->detour == TT_DETOUR_COPIES ?
		       "no probe is allowed: the kernel patches this instruction, or traps on it" :
		       "no probe is allowed: the kernel patches this instruction, traps on it or cannot step it, or it is in an atomic sequence";
	if (insn->mechanism == TT_MECH_FTRACE)
		return "ftrace site, where a probe is a call through ftrace";
	if (f->detour == TT_DETOUR_NONE)
		return "arm64 has no optimised probes";
	if (!f->optprobes)
		return "this kernel has no optimised probes (CONFIG_OPTPROBES)";
	return f->detour == TT_DETOUR_COPIES ? why_no_copy(f, insn) : why_no_emulation(f, insn);
}
