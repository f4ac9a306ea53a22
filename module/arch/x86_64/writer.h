/* SPDX-License-Identifier: GPL-2.0 */
#include <asm/msr.h>
#include <asm/tsc.h>

#define tt_arch_counter()		rdtsc()

/* One unlocked instruction does each, through %gs, so the CPU's offset is never added. */
typedef struct tt_ring __percpu *tt_ring_handle_t;

#define tt_this_ring(percpu)		(percpu)
#define tt_ring_read(ring, field)	raw_cpu_read((ring)->field)
#define tt_ring_add(ring, field, n)	raw_cpu_add((ring)->field, n)
#define tt_arch_count(percpu, n)	({ raw_cpu_add(*(percpu), n); })
#define tt_ring_advance(ring, n)	(raw_cpu_add_return((ring)->head, n) - (n))
