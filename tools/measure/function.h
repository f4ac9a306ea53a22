/* SPDX-License-Identifier: GPL-2.0 */
/* A kernel function as the module's survey saw it, and what follows from that. */
#ifndef TT_FUNCTION_H
#define TT_FUNCTION_H

#include <stdint.h>

#include "util.h"

enum arch { X86_64, PPC64, ARM64 };
enum mechanism { NONE, TRAP, BRANCH, FTRACE, MECHANISMS };
enum kind { PLAIN, CALL, JUMP, CONDITIONAL, RETURN, MEMORY, WRITES_R1, UNEMULATED };

extern const char * const mechanism_names[MECHANISMS];
int mechanism_parse(enum mechanism *mechanism, const char *name);

/**
 * struct insn - one instruction
 * @offset: within its function
 * @mechanism: what a probe on it would be, with optimisation on
 * @kind: what it does
 * @target: the address that it goes to, or 0
 * @shared: somebody else has a probe on it
 */
struct insn {
	uint64_t offset;
	enum mechanism mechanism;
	enum kind kind;
	uint64_t target;
	bool shared;
};

/**
 * struct function - a function and its instructions
 * @arch: the architecture of its code
 * @optprobes: the kernel can optimise probes at all
 * @name: "[MODULE:]SYMBOL"
 * @start: its address
 * @size: its length in bytes
 * @local_entry: the offset at which calls from the same binary enter. On ppc64
 *	they skip the instructions that set up the TOC pointer; elsewhere this is 0.
 * @entry: the offset at which the kernel puts a probe on the bare name
 * @site: the offset that the user asked for
 * @insns: in order
 * @count: entries in @insns
 */
struct function {
	enum arch arch;
	bool optprobes;
	char *name;
	uint64_t start;
	uint64_t size;
	uint64_t local_entry;
	uint64_t entry;
	uint64_t site;
	struct insn *insns;
	size_t count;
};

/* Fill in @f from a survey's reply. @f->site becomes where the kernel put the first probe. */
int function_parse(struct function *f, char *reply);

/* How many bytes a branch covers. */
unsigned int branch_bytes(const struct function *f);

/* The instruction at @offset, and the nearest one with @mechanism; or NULL. */
const struct insn *insn_at(const struct function *f, uint64_t offset);
const struct insn *nearest(const struct function *f, uint64_t offset, enum mechanism mechanism);

/* Why a probe on @insn is not a branch; "" if it is. */
const char *why_no_branch(const struct function *f, const struct insn *insn);

#endif
