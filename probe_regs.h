/* SPDX-License-Identifier: GPL-2.0 */
/* Registers and calling conventions, for which the kernel exports nothing. */
#ifndef _TT_PROBE_REGS_H
#define _TT_PROBE_REGS_H

#include <linux/types.h>

#if defined(CONFIG_X86_64)
#define TT_MAX_PARAMETERS	16
#define TT_REGISTER_EXAMPLES	"%di, %ax and %r8"
#elif defined(CONFIG_PPC64)
#define TT_MAX_PARAMETERS	8
#define TT_REGISTER_EXAMPLES	"%gpr3, %r3 and %link"
#else
#define TT_MAX_PARAMETERS	8
#define TT_REGISTER_EXAMPLES	"%x0, %lr and %sp"
#endif

struct pt_regs;

/* The offset in struct pt_regs of the register that kprobe_events calls @name, or -1. */
int tt_register_offset(const char *name);

/* Parameter @n, counted from 0, at the entry of a function. */
u64 tt_parameter(struct pt_regs *regs, unsigned int n);
u64 tt_return_value(struct pt_regs *regs);

#endif /* _TT_PROBE_REGS_H */
