/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoints around interrupts that only one architecture has. */
#ifndef _TT_ARCH_TRACEPOINTS_H
#define _TT_ARCH_TRACEPOINTS_H

#if defined(CONFIG_X86_64)
#include <asm/trace/irq_vectors.h>
#elif defined(CONFIG_PPC64)
#include <asm/trace.h>
#else
#include <trace/events/ipi.h>
#endif

#define TT_ARCH_TRACES_VECTORS		IS_ENABLED(CONFIG_X86_64)
#define TT_ARCH_TRACES_SMP_VECTORS	__and(IS_ENABLED(CONFIG_X86_64), IS_ENABLED(CONFIG_SMP))
#define TT_ARCH_TRACES_TIMER		IS_ENABLED(CONFIG_PPC64)
#define TT_ARCH_TRACES_IPIS		IS_ENABLED(CONFIG_ARM64)

#endif /* _TT_ARCH_TRACEPOINTS_H */
