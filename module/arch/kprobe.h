/* SPDX-License-Identifier: GPL-2.0 */
/* What kprobes look like in an architecture's text, and where they go wrong. See its kprobe.c. */
#ifndef _TT_ARCH_KPROBE_H
#define _TT_ARCH_KPROBE_H

#include <linux/kprobes.h>

#include "arch/insn.h"

/**
 * struct tt_arch_text - facts of the kernel's text
 * @trap: the instruction of a probe that is a trap; on x86, its first byte
 * @nop: likewise, an ftrace site that is not in use
 * @branch_mask: the bits that tell a branch from other instructions
 * @branch: their value in the branch of an optimised probe
 * @branch_bytes: how much text that branch covers
 * @detour: how the code that it leads to carries out that text
 * @last_ftrace_offset: the furthest that an ftrace site is from its function's start
 * @few_detours: only a few probes can be branches at once, and none in a module
 * @graph_unhooks: the function graph tracer undoes a return hook that was set before it ran
 * @entry_follows_site: behind an ftrace site, all registers are still as at the entry
 * @switch_returns_late: __switch_to() changes stacks within itself, so it returns in its own task
 * @has_cpu_pointer: a general register points to the data of the CPU
 */
struct tt_arch_text {
	u32 trap;
	u32 nop;
	u32 branch_mask;
	u32 branch;
	unsigned int branch_bytes;
	enum tt_detour detour;
	unsigned int last_ftrace_offset;
	bool few_detours;
	bool graph_unhooks;
	bool entry_follows_site;
	bool switch_returns_late;
	bool has_cpu_pointer;
};

extern const struct tt_arch_text tt_arch_text;

static inline bool tt_arch_is_branch(u32 insn)
{
	return (insn & tt_arch_text.branch_mask) == tt_arch_text.branch;
}

/*
 * Fill in @insn, which starts out plain, for the instruction that a registered
 * probe has displaced. The probe is not on an ftrace site.
 */
void tt_arch_decode(const struct kprobe *kp, struct tt_insn *insn);

#ifdef CONFIG_PPC64

/* The offset at which calls from nearby code enter the function at @start. */
unsigned int tt_arch_local_entry(unsigned long start);

/* The kernel takes @kp to be at the entry of the function at @start. Is that so? */
bool tt_arch_is_entry(const struct kprobe *kp, unsigned long start);

/* Why @kp, which the kernel has accepted @offset into a function, must not be armed; or NULL. */
const char *tt_arch_objection(const struct kprobe *kp, unsigned long offset);

/* Would the kernel optimise @kp into a branch, and then crash at its first hit? */
bool tt_arch_branch_is_fatal(const struct kprobe *kp);

/* Does the kernel's routine at @start, which may be 0, load that pointer from its stack? */
bool tt_arch_restores_cpu_pointer(unsigned long start);

#else

static inline unsigned int tt_arch_local_entry(unsigned long start)
{
	return 0;
}

static inline bool tt_arch_is_entry(const struct kprobe *kp, unsigned long start)
{
	return true;
}

static inline const char *tt_arch_objection(const struct kprobe *kp, unsigned long offset)
{
	return NULL;
}

static inline bool tt_arch_branch_is_fatal(const struct kprobe *kp)
{
	return false;
}

static inline bool tt_arch_restores_cpu_pointer(unsigned long start)
{
	return false;
}

#endif

#endif /* _TT_ARCH_KPROBE_H */
