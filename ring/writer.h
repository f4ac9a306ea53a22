/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The writer's side of the rings. It is inlined into every client, which is
 * the only reason that it is installed: nothing here is a stable interface.
 */
#ifndef _TIMETRACE_RING_H
#define _TIMETRACE_RING_H

#include <linux/atomic.h>
#include <linux/bits.h>
#include <linux/jump_label.h>
#include <linux/limits.h>
#include <linux/percpu.h>
#include <linux/preempt.h>

/**
 * DOC: The rings
 *
 * Each CPU has a ring of 32-byte slots that it alone writes, with preemption
 * off. Writers therefore never run side by side; they only nest, as a task,
 * an interrupt, a probe handler and an NMI do.
 *
 * An event is a row of 64-bit words, three to a slot, starting with its time.
 * To record one, a writer
 *
 *  1. looks at the freeze count, and if that is not zero only counts a drop;
 *  2. claims slots by advancing the head, in one step that no NMI can split;
 *  3. fills each slot;
 *  4. commits each slot by storing the position that it claimed in @seq.
 *
 * The head only grows, so a position names a slot and a lap, and a slot is
 * whole exactly when its @seq is the position that the reader expects there.
 * A slot that was claimed but not committed still shows the lap before. A
 * writer that was interrupted for a whole lap spoils the newer event in its
 * slot, but ends by storing its own stale position, which disowns both.
 *
 * A reader raises the freeze count and waits for the writers that are past
 * step 1. In a crash it cannot wait, so after copying an event every reader
 * looks at the head again, to see that nobody has claimed those slots since.
 *
 * Nesting leaves a ring slightly out of time order; the reader sorts that out.
 *
 * Barriers, for weakly ordered CPUs:
 *
 * ===  ==========================  ===========================  =================
 * Tag  Writer                      Reader                       Guarantees
 * ===  ==========================  ===========================  =================
 * A    tt_claim(): the slot's      head_after_copy(): a         Who has seen new
 *      address depends on the      release that writes the      data in a slot
 *      head that the claim read    head, adding nothing         sees its claim.
 * B    tt_commit(): release of     slot_is_whole(): acquire     The right @seq
 *      @seq                        of @seq                      implies its data.
 * C    preemption off from the     tt_drain(): a grace period   A writer sees the
 *      gate to the commit          and an IPI, after raising    freeze, or is
 *                                  the count                    waited for.
 * D    tt_catalog_add() and the    the loads that depend on     An id implies its
 *      site's id: releases         the id, after B              format's text.
 * E    the branch on the gate,     let_go(): the cmpxchg()      No slot changes
 *      before any store            that lowers the count        under a reader.
 * ===  ==========================  ===========================  =================
 *
 * test/model/ring.pml is a SPIN model of these steps.
 */

#define TT_MAX_ARGS	4
#define TT_SLOT_WORDS	3

/**
 * struct tt_slot - the unit of a ring
 * @seq: low half of the position at which the slot was last committed
 * @id: what the event is (see TT_ID), or 0 in its second and later slots
 * @word: the next three words of the event
 * @half: the same, for packing 32-bit arguments behind the time
 */
struct tt_slot {
	u32 seq;
	u32 id;
	union {
		u64 word[TT_SLOT_WORDS];
		u32 half[2 * TT_SLOT_WORDS];
	};
};

/**
 * struct tt_ring - one CPU's ring; the counters are never reset
 * @head: position of the next claim, in bytes
 * @mask: size of @slots in bytes, less one
 * @slots: the slots, on the CPU's own node
 * @extra: slots claimed beyond each event's first, to turn slots into events
 * @dropped: events offered while frozen
 */
struct tt_ring {
	unsigned long head;
	unsigned long mask;
	void *slots;
	unsigned long extra;
	unsigned long dropped;
};

/**
 * struct tt_layout - how a call site stores its arguments
 * @nargs: how many there are
 * @wide: they take a word each; otherwise half a word each
 * @signs: bit N is set if argument N is an int, to be sign-extended
 * @backdated: the time is the caller's, from tt_record_at()
 */
struct tt_layout {
	u8 nargs;
	bool wide;
	u8 signs;
	bool backdated;
};

DECLARE_PER_CPU_ALIGNED(struct tt_ring, tt_ring);
DECLARE_STATIC_KEY_FALSE(tt_enabled);

/*
 * The gate's lower half is the rings' mask, which is less than any id. Its
 * upper half is minus the freeze count. So with one load and one comparison a
 * call site learns that it has an id and is not frozen, and has the mask too.
 */
extern atomic64_t tt_gate;

/**
 * struct tt_site - one tt_record() in the source
 * @id: the id of its events; 0 until its first hit
 * @layout: how it stores its arguments
 * @literal: its format is the same at every hit; if not, it never gets an id
 * @gate: &tt_gate
 * @ring: &tt_ring
 * @dropped: &tt_ring.dropped
 *
 * A ppc64 module takes two instructions to find a symbol, and one to load its
 * address from the site.
 */
struct tt_site {
	unsigned long id;
	struct tt_layout layout;
	bool literal;
#ifdef CONFIG_PPC64
	atomic64_t *gate;
	struct tt_ring __percpu *ring;
	unsigned long __percpu *dropped;
#endif
};

/*
 * This CPU's ring, and additions to its counters that no NMI can split. On x86
 * an unlocked instruction does it, through %gs and with no need of a pointer.
 * Elsewhere this_cpu and local_t operations may only mask interrupts, and a
 * relaxed atomic is the cheapest that is safe.
 */
#ifdef CONFIG_X86
#define tt_this_ring(percpu)		NULL
#define tt_ring_read(ring, field)	raw_cpu_read(tt_ring.field)
#define tt_ring_add(ring, field, n)	raw_cpu_add(tt_ring.field, n)
#define tt_ring_advance(ring, n)	(raw_cpu_add_return(tt_ring.head, n) - (n))
#else
#define tt_this_ring(percpu)		raw_cpu_ptr(percpu)
#define tt_ring_read(ring, field)	((ring)->field)
#define tt_ring_add(ring, field, n)	atomic_long_add(n, (atomic_long_t *)&(ring)->field)
#define tt_ring_advance(ring, n) \
	atomic_long_fetch_add_relaxed(n, (atomic_long_t *)&(ring)->head)
#endif

#ifdef CONFIG_PPC64
#define TT_SITE_SYMBOLS		.gate = &tt_gate, .ring = &tt_ring, .dropped = &tt_ring.dropped,
#define tt_site_gate(site)	((site)->gate)
#define tt_site_ring(site)	tt_this_ring((site)->ring)

/* The indexed forms add this CPU's offset for nothing. */
static __always_inline void tt_site_drop(struct tt_site *site)
{
	unsigned long count;

	asm volatile("1:	ldarx	%0,%1,%2\n"
		     "	addi	%0,%0,1\n"
		     "	stdcx.	%0,%1,%2\n"
		     "	bne-	1b"
		     : "=&b"(count) : "b"(site->dropped), "r"(__my_cpu_offset) : "cr0", "memory");
}
#else
#define TT_SITE_SYMBOLS
#define tt_site_gate(site)	(&tt_gate)
#define tt_site_ring(site)	tt_this_ring(&tt_ring)
#define tt_site_drop(site)	tt_ring_add(tt_site_ring(site), dropped, 1)
#endif

void __tt_record_slow(struct tt_site *site, const char *fmt, u64 a, u64 b, u64 c, u64 d);
void __tt_record_slow_at(struct tt_site *site, const char *fmt, u64 a, u64 b, u64 c, u64 d,
			 u64 ticks);

static __always_inline unsigned long tt_claim(struct tt_ring *ring, unsigned long nslots)
{
	unsigned long pos;

	if (nslots > 1)
		tt_ring_add(ring, extra, nslots - 1);
	pos = tt_ring_advance(ring, nslots * sizeof(struct tt_slot));
	barrier(); /* A: pairs with head_after_copy() */
	return pos;
}

static __always_inline void tt_commit(struct tt_slot *slot, unsigned long pos, u32 id)
{
	slot->id = id;
	smp_store_release(&slot->seq, (u32)pos); /* B: pairs with slot_is_whole() */
}

/* Steps 2 to 4 for an event with arguments. A call site's @layout is a constant. */
static __always_inline void
tt_put_args(struct tt_ring *ring, unsigned long mask, u32 id, struct tt_layout layout,
	    u64 ticks, u64 a, u64 b, u64 c, u64 d)
{
	bool second_slot = layout.wide && layout.nargs > 2;
	unsigned long pos = tt_claim(ring, 1 + second_slot);
	void *slots = tt_ring_read(ring, slots);
	struct tt_slot *slot = slots + (pos & mask);

	slot->word[0] = ticks;
	if (layout.wide) {
		slot->word[1] = a;
		if (layout.nargs > 1)
			slot->word[2] = b;
	} else {
		if (layout.nargs > 0)
			slot->half[2] = a & U32_MAX;
		if (layout.nargs > 1)
			slot->half[3] = b & U32_MAX;
		if (layout.nargs > 2)
			slot->half[4] = c & U32_MAX;
		if (layout.nargs > 3)
			slot->half[5] = d & U32_MAX;
	}

	if (second_slot) {
		unsigned long pos2 = pos + sizeof(*slot);
		struct tt_slot *slot2 = slots + (pos2 & mask);

		slot2->word[0] = c;
		if (layout.nargs > 3)
			slot2->word[1] = d;
		slot->id = id;
		slot2->id = 0;
		smp_wmb(); /* B: as in tt_commit(), but one barrier serves both slots */
		WRITE_ONCE(slot->seq, pos);
		WRITE_ONCE(slot2->seq, pos2);
	} else {
		tt_commit(slot, pos, id);
	}
}

static __always_inline void
tt_record_site(struct tt_site *site, struct tt_layout layout, const char *fmt,
	       u64 ticks, u64 a, u64 b, u64 c, u64 d)
{
	u64 id, gate;

	preempt_disable_notrace(); /* C: pairs with tt_drain() */
	id = READ_ONCE(site->id);
	gate = atomic64_read(tt_site_gate(site));
	if (likely(id > gate)) {
		tt_put_args(tt_site_ring(site), gate, id, layout,
			    layout.backdated ? ticks : tt_clock(), a, b, c, d);
	} else if ((s64)id > (s64)gate) { /* frozen, and told by the same comparison */
		tt_site_drop(site);
	} else {
		barrier(); /* keeps the call's set-up out of the frozen path */
		if (layout.backdated)
			__tt_record_slow_at(site, fmt, a, b, c, d, ticks);
		else
			__tt_record_slow(site, fmt, a, b, c, d);
	}
	preempt_enable_notrace();
}

/* An argument as printf() would get it: promoted, or decayed to a pointer. */
#define __tt_promote(x)	(0 ? (x) : (x))
#define __tt_is_int(x)	_Generic(x, int : 1, default : 0)

#define __tt_layout(n, at, a, b, c, d) {					\
	.nargs = n,								\
	.wide = (sizeof(a) | sizeof(b) | sizeof(c) | sizeof(d)) > sizeof(u32),	\
	.signs = __tt_is_int(a) | __tt_is_int(b) << 1 |				\
		 __tt_is_int(c) << 2 | __tt_is_int(d) << 3,			\
	.backdated = at,							\
}

/*
 * .literal is decided in a static initialiser, before any inlining. Later, a
 * wrapper function's format would look constant too, but would differ between
 * the callers that share its one site.
 */
#define __tt_record(n, at, ticks, fmt, a, b, c, d, ...)				\
do {										\
	if (static_branch_likely(&tt_enabled)) {				\
		__auto_type _tt_a = __tt_promote(a);				\
		__auto_type _tt_b = __tt_promote(b);				\
		__auto_type _tt_c = __tt_promote(c);				\
		__auto_type _tt_d = __tt_promote(d);				\
		const struct tt_layout _tt_layout =				\
			__tt_layout(n, at, _tt_a, _tt_b, _tt_c, _tt_d);		\
		static struct tt_site _tt_site = {				\
			.layout = __tt_layout(n, at, _tt_a, _tt_b, _tt_c, _tt_d),	\
			.literal = __builtin_constant_p(fmt),			\
			TT_SITE_SYMBOLS						\
		};								\
										\
		tt_record_site(&_tt_site, _tt_layout, fmt, ticks,		\
			       (__force u64)_tt_a, (__force u64)_tt_b,		\
			       (__force u64)_tt_c, (__force u64)_tt_d);		\
	}									\
} while (0)

#endif /* _TIMETRACE_RING_H */
