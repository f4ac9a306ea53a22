/* SPDX-License-Identifier: GPL-2.0 */
/* What sampling needs to know of an architecture: its registers. */
#ifndef TT_SAMPLE_ARCH_H
#define TT_SAMPLE_ARCH_H

#include "util.h"

/*
 * The general registers have their numbers from DWARF. Then come the program
 * counter, the return address, and the stack pointer before the call (DWARF's CFA).
 */
enum { USER_PC = 32, USER_RETURN, USER_CFA, USER_REGS };

#if defined(__x86_64__)

#define USER_GENERAL	16
#define USER_SP		7
#define PERF_REGS	0xff01ffULL
#define PERF_REG_ORDER	0, 3, 2, 1, 4, 5, 6, 7, USER_PC, 8, 9, 10, 11, 12, 13, 14, 15

#else

#define FIRST_30_REGS	0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, \
			21, 22, 23, 24, 25, 26, 27, 28, 29
#define USER_GENERAL	32

#if defined(__powerpc64__)
#define USER_SP		1
#define PERF_REGS	0x11ffffffffULL
#define PERF_REG_ORDER	FIRST_30_REGS, 30, 31, USER_PC, USER_RETURN
/* The second address of a kernel's chain is the link register, even if that is stale. */
#define CHAIN_HAS_LINK	true
#elif defined(__aarch64__)
#define USER_SP		31
#define PERF_REGS	0x1ffffffffULL
#define PERF_REG_ORDER	FIRST_30_REGS, USER_RETURN, 31, USER_PC
/* The others may hold a signature. */
#define RETURN_BITS	(~0ULL >> 16)
#else
/* The module does not run here, so this tt only reads traces. */
#define USER_SP		0
#define PERF_REGS	0
#define PERF_REG_ORDER	0
#endif

#endif

#ifndef CHAIN_HAS_LINK
#define CHAIN_HAS_LINK	false
#endif
#ifndef RETURN_BITS
#define RETURN_BITS	(~0ULL)
#endif

#endif
