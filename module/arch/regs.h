/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a probe reads from the registers that it is handed. Each architecture
 * defines the following inline, and the rest in its regs.c.
 *
 * TT_MAX_PARAMETERS		the highest N of $argN
 * TT_REGISTER_EXAMPLES		for the message that refuses a register's name
 * tt_arch_trap_is_nmi(site)	is the probe there a trap, and one that the kernel counts as an NMI?
 * TT_ARCH_RETURN_IS_KPROBE	defined as 1 only where a hooked call returns to a kprobe
 * TT_REGISTER_PARAMETERS	how many parameters are passed in registers
 * tt_arch_parameter_offset(n)	where such a one is in &struct pt_regs, and in ftrace_regs
 * TT_ARCH_RESULT_OFFSET	likewise, a function's result
 * TT_ARCH_CALL_PUSHES		the bytes of a return address that a call puts on the stack, or 0
 * TT_ARCH_CODE_IS_READABLE	a program's unwinder can read the page of the uprobes' return hook
 * tt_arch_parameter(regs, n)	at a function's entry: its parameter n, counted from 0
 * tt_arch_return_address(regs)	at its first or last instruction: where it returns to
 * tt_arch_ending_syscall(regs)	the number of the system call that is returning, or -1
 */
#ifndef _TT_ARCH_REGS_H
#define _TT_ARCH_REGS_H

#if defined(CONFIG_X86_64)
#include "arch/x86_64/regs.h"
#elif defined(CONFIG_PPC64)
#include "arch/ppc64/regs.h"
#else
#include "arch/arm64/regs.h"
#endif

/**
 * struct tt_register - a register, as kprobe_events names it
 * @name: its name; NULL ends the table
 * @offset: its place in &struct pt_regs
 * @count: if not 0, this is a row of so many registers, whose names end in their number
 */
struct tt_register {
	const char *name;
	unsigned int offset;
	unsigned int count;
};

#define TT_REGISTER_AS(name, member)	{ name, offsetof(struct pt_regs, member) }
#define TT_REGISTER(member)		TT_REGISTER_AS(#member, member)
#define TT_REGISTER_ROW(name, member, n) { name, offsetof(struct pt_regs, member), n }

extern const struct tt_register tt_arch_registers[];

/* The offset in &struct pt_regs of the register that kprobe_events calls @name, or -1. */
int tt_register_offset(const char *name);

#endif /* _TT_ARCH_REGS_H */
