/* SPDX-License-Identifier: GPL-2.0 */
/* The counter and the kernel's clocks, as a process can read them. */
#ifndef TT_ADDED_CLOCKS_H
#define TT_ADDED_CLOCKS_H

#include <time.h>

#include "common/event.h"
#include "util.h"

#if defined(__x86_64__)
#define read_counter()	({ __builtin_ia32_lfence(); __builtin_ia32_rdtsc(); })
#elif defined(__powerpc64__)
#define read_counter()	__builtin_ppc_get_timebase()
#elif defined(__aarch64__)
#define read_counter()	({ u64 t; __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(t)); t; })
#else
/* Nothing records here, so this tt only reads traces. */
#define read_counter()	0ULL
#endif

u64 clock_ns(clockid_t clock);

/* Only the kernel can read sched_clock and local_clock, so those are 0. */
struct tt_clocks read_clocks(void);

#endif
