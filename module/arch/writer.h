/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What recording an event needs from the architecture. Clients compile this
 * header, so it is installed, with each architecture's writer.h. Those define:
 *
 * tt_arch_counter()		the counter that stamps events
 *
 * They may replace the defaults below for reaching the ring:
 *
 * tt_this_ring(percpu)		a tt_ring_handle_t on this CPU's ring, for the next three
 * tt_ring_read(ring, field)	read a field of the ring
 * tt_ring_add(ring, field, n)	add to a field, in one step that no NMI can split
 * tt_ring_advance(ring, n)	add to the head likewise, and return the old head
 *
 * tt_arch_count(percpu, n)	add likewise to this CPU's copy of a per-CPU long
 *
 * An architecture may also define the tt_callsite_*() macros, if it has a quicker
 * way for a call site to reach the module's variables.
 */
#ifndef _TT_ARCH_WRITER_H
#define _TT_ARCH_WRITER_H

#if defined(CONFIG_X86_64)
#include "x86_64/writer.h"
#elif defined(CONFIG_PPC64)
#include "ppc64/writer.h"
#elif defined(CONFIG_ARM64)
#include "arm64/writer.h"
#elif defined(TIMETRACE_DISABLE)
#define tt_arch_counter()		0
#else
#error "timetrace needs x86_64, ppc64 or arm64"
#endif

/*
 * The this_cpu and local_t operations of most architectures only mask
 * interrupts, which does not stop an NMI. A relaxed atomic is the cheapest safe way.
 */
#ifndef tt_this_ring
typedef struct tt_ring *tt_ring_handle_t;

#define tt_this_ring(percpu)		raw_cpu_ptr(percpu)
#define tt_ring_read(ring, field)	((ring)->field)
#define tt_ring_add(ring, field, n)	atomic_long_add(n, (atomic_long_t *)&(ring)->field)
#define tt_arch_count(percpu, n)	atomic_long_add(n, (atomic_long_t *)raw_cpu_ptr(percpu))
#define tt_ring_advance(ring, n) \
	atomic_long_fetch_add_relaxed(n, (atomic_long_t *)&(ring)->head)
#endif

#ifndef TT_CALLSITE_MEMBERS
#define TT_CALLSITE_MEMBERS
#define TT_CALLSITE_INITIALISERS
#define tt_callsite_freeze_word(site)	(&tt_main_rings->freeze_word)
#define tt_callsite_ring(site)		tt_this_ring(&tt_ring)
#define tt_callsite_drop(site)		tt_ring_add(tt_callsite_ring(site), dropped, 1)
#endif

#endif /* _TT_ARCH_WRITER_H */
