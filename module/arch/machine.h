/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What reading a trace, and keeping it over a crash, need from the
 * architecture. Each one defines:
 *
 * tt_arch_counter_ordered()	the counter, read after all the instructions
 *				before it and ahead of all those after it
 * tt_arch_counter_hz()		the counter's rate, or 0 if it is not known
 * tt_arch_counter_name()	what the status calls the counter
 * TT_ARCH_DOUBTS_HZ		true if firmware may state a wrong rate
 * TT_ARCH_ORDERS_STORES	true if other CPUs see a CPU's stores in their order
 * tt_arch_scale(n, factor)	n * factor >> 32, without overflow; there is a default
 * tt_arch_write_back(p, len)	start writing memory back to RAM, and out of the caches
 */
#ifndef _TT_ARCH_MACHINE_H
#define _TT_ARCH_MACHINE_H

#include "arch/writer.h"

#if defined(CONFIG_X86_64)
#include "arch/x86_64/machine.h"
#elif defined(CONFIG_PPC64)
#include "arch/ppc64/machine.h"
#else
#include "arch/arm64/machine.h"
#endif

#ifndef tt_arch_scale
#define tt_arch_scale(n, factor)	((u64)((unsigned __int128)(n) * (factor) >> 32))
#endif

#endif /* _TT_ARCH_MACHINE_H */
