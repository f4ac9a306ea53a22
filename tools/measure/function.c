// SPDX-License-Identifier: GPL-2.0
/*
 * The mechanisms here were found by trial. The reasons are inferred, from the
 * rules in the kernel's arch/x86/kernel/kprobes/opt.c and
 * arch/powerpc/kernel/optprobes.c.
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "measure/function.h"

const char * const mechanism_names[] = {
	[NONE] = "none", [TRAP] = "trap", [BRANCH] = "branch", [FTRACE] = "ftrace",
};

static const char * const kind_names[] = {
	[PLAIN] = "plain", [CALL] = "call", [JUMP] = "jump", [CONDITIONAL] = "conditional",
	[RETURN] = "return", [MEMORY] = "memory", [WRITES_R1] = "r1", [UNEMULATED] = "unemulated",
};

/* Returns the index of @name, or fails. */
static int index_of(const char * const *names, int count, const char *name)
{
	int i;

	for (i = 0; i < count; i++) {
		if (!strcmp(names[i], name))
			return i;
	}
	return fail("the module says \"%s\", which this tt does not know", name);
}

int mechanism_parse(enum mechanism *mechanism, const char *name)
{
	int index = index_of(mechanism_names, MECHANISMS, name);

	if (index < 0)
		return -1;
	*mechanism = index;
	return 0;
}

static int parse_insn(struct function *f, const char *line)
{
	char mechanism[16], kind_name[16];
	struct insn insn;
	int shared, kind;

	if (sscanf(line, "insn %" SCNx64 " %15s %15s %" SCNx64 " %d",
		   &insn.offset, mechanism, kind_name, &insn.target, &shared) != 5)
		return fail("the module's survey has a strange line: %s", line);
	kind = index_of(kind_names, ARRAY_SIZE(kind_names), kind_name);
	if (kind < 0 || mechanism_parse(&insn.mechanism, mechanism))
		return -1;
	insn.kind = kind;
	insn.shared = shared;
	APPEND(f->insns, f->count) = insn;
	return 0;
}

int function_parse(struct function *f, char *reply)
{
	char module[64], symbol[512];
	char *line = next_line(&reply);

	if (!line || sscanf(line, "function %" SCNx64 " %" SCNx64 " %" SCNx64 " %" SCNx64 " %63s %511s",
			    &f->start, &f->size, &f->site, &f->local_entry, module, symbol) != 6)
		return fail("the module's survey names no function");
	f->site -= f->start;
	f->entry = f->local_entry;
	f->name = strcmp(module, "-") ? format("%s:%s", module, symbol) : format("%s", symbol);

	while ((line = next_line(&reply))) {
		if (parse_insn(f, line))
			return -1;
	}
	return 0;
}

unsigned int branch_bytes(const struct function *f)
{
	return f->arch == X86_64 ? 5 : 4;
}

const struct insn *insn_at(const struct function *f, uint64_t offset)
{
	const struct insn *insn;

	for (insn = f->insns; insn < f->insns + f->count; insn++) {
		if (insn->offset == offset)
			return insn;
	}
	return NULL;
}

static uint64_t distance(const struct insn *insn, uint64_t offset)
{
	return insn->offset > offset ? insn->offset - offset : offset - insn->offset;
}

const struct insn *nearest(const struct function *f, uint64_t offset, enum mechanism mechanism)
{
	const struct insn *insn, *best = NULL;

	/* Most calls skip what comes before the entry. */
	for (insn = f->insns; insn < f->insns + f->count; insn++) {
		if (insn->mechanism == mechanism && insn->offset >= f->entry &&
		    (!best || distance(insn, offset) <= distance(best, offset)))
			best = insn;
	}
	return best;
}

static uint64_t length_of(const struct function *f, const struct insn *insn)
{
	return (insn + 1 < f->insns + f->count ? insn[1].offset : f->size) - insn->offset;
}

static const char *why_trap_on_x86(const struct function *f, const struct insn *insn)
{
	const struct insn *end = f->insns + f->count, *other;
	uint64_t next = insn->offset + branch_bytes(f);

	for (other = insn; other < end && other->offset < next; other++) {
		if (other->kind == CALL)
			return "a branch would displace a call";
		if (other->kind == JUMP)
			return "a branch would displace a jump";
		if (other->kind == RETURN && length_of(f, other) == branch_bytes(f))
			return "a branch would displace a jump to a return thunk";
		if (other->kind == CONDITIONAL)
			return "a branch would displace a conditional branch";
		if (other->mechanism == NONE || other->mechanism == FTRACE)
			return "a branch would displace an instruction that the kernel reserves";
		if (other->shared && other != insn)
			return "another probe is within the 5 bytes of a branch";
	}
	if (next > f->size)
		return "a branch would reach past the end of the function";

	/* The kernel counts the byte after the branch too. */
	for (other = f->insns; other < end; other++) {
		if (other->kind != CALL && other->target > f->start + insn->offset &&
		    other->target <= f->start + next)
			return "a jump lands within the bytes of a branch";
	}
	if (insn->shared)
		return "another probe here may be keeping it a trap";
	if (!nearest(f, 0, BRANCH))
		return "the whole function is ruled out, as by an exception-table entry or an indirect jump";
	return "a branch would displace an instruction that cannot run elsewhere, or that the kernel patches or jumps to";
}

static const char *why_trap_on_ppc64(const struct function *f, const struct insn *insn)
{
	if (strchr(f->name, ':'))
		return "module text, which is out of a branch's reach";
	if (insn->kind == MEMORY)
		return "load or store";
	if (insn->kind == WRITES_R1)
		return "writes r1, where a branch would crash the kernel";
	if (insn->kind == UNEMULATED)
		return "the kernel cannot emulate this instruction";
	if (insn->kind == CONDITIONAL)
		return "conditional branch";
	if (insn->kind != PLAIN && !insn->target)
		return "branch through a register, which counts as a conditional branch";
	if (insn->shared)
		return "another probe here may be keeping it a trap";
	return "detour slots used up by other probes";
}

const char *why_no_branch(const struct function *f, const struct insn *insn)
{
	if (insn->mechanism == BRANCH)
		return "";
	if (insn->mechanism == NONE)
		return f->arch == X86_64 ?
		       "no probe is allowed: the kernel patches this instruction, or traps on it" :
		       "no probe is allowed: the kernel patches this instruction, traps on it or cannot step it, or it is in an atomic sequence";
	if (insn->mechanism == FTRACE)
		return "ftrace site, where a probe is a call through ftrace";
	if (f->arch == ARM64)
		return "arm64 has no optimised probes";
	if (!f->optprobes)
		return "this kernel has no optimised probes (CONFIG_OPTPROBES)";
	return f->arch == X86_64 ? why_trap_on_x86(f, insn) : why_trap_on_ppc64(f, insn);
}
