/* SPDX-License-Identifier: GPL-2.0 */
#include <asm/msr.h>
#include <asm/tsc.h>

#define tt_arch_counter()		rdtsc()

/* One unlocked instruction does each, through %gs, so there is no need of a pointer. */
#define tt_this_ring(percpu)		NULL
#define tt_ring_read(ring, field)	raw_cpu_read(tt_ring.field)
#define tt_ring_add(ring, field, n)	raw_cpu_add(tt_ring.field, n)
#define tt_arch_count(percpu, n)	({ raw_cpu_add(*(percpu), n); })
#define tt_ring_advance(ring, n)	(raw_cpu_add_return(tt_ring.head, n) - (n))
