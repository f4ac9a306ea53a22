/* SPDX-License-Identifier: GPL-2.0 */
/* The names of registers, whose table the kernel does not export. */
#ifndef _TT_PROBE_REGS_H
#define _TT_PROBE_REGS_H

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

/* The offset in struct pt_regs of the register that kprobe_events calls @name, or -1. */
int tt_register_offset(const char *name);

#endif /* _TT_PROBE_REGS_H */
