/* SPDX-License-Identifier: GPL-2.0 */
#include <linux/percpu.h>
#include <asm/time.h>

#define tt_arch_counter()		mftb()

/*
 * A module takes two instructions to find a symbol, but only one to load the
 * symbol's address from its call site's own structure.
 */
#define TT_CALLSITE_MEMBERS			\
	atomic64_t *freeze_word;		\
	struct tt_ring __percpu *ring;		\
	unsigned long __percpu *dropped;

#define TT_CALLSITE_INITIALISERS \
	.freeze_word = &tt_main_rings->freeze_word, .ring = &tt_ring, .dropped = &tt_ring.dropped,

#define tt_callsite_freeze_word(site)	((site)->freeze_word)
#define tt_callsite_ring(site)		tt_this_ring((site)->ring)
#define tt_callsite_drop(site)		tt_arch_increment((site)->dropped)

/* The indexed forms of these instructions add this CPU's offset for nothing. */
static __always_inline void tt_arch_increment(unsigned long __percpu *counter)
{
	unsigned long count;

	asm volatile("1:	ldarx	%0,%1,%2\n"
		     "	addi	%0,%0,1\n"
		     "	stdcx.	%0,%1,%2\n"
		     "	bne-	1b"
		     : "=&b"(count) : "b"(counter), "r"(__my_cpu_offset) : "cr0", "memory");
}
