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
 * ===  ===========================  =========================  ================
 * Tag  Writer                       Reader                     Guarantees
 * ===  ===========================  =========================  ================
 * A    tt_claim(): smp_wmb()        tt_view_fetch():           New data in a
 *      between head and data        smp_rmb() between data     slot implies the
 *                                   and head                   new head.
 * B    tt_commit(): release of      slot_is_whole(): acquire   The right @seq
 *      @seq                         of @seq                    implies its data.
 * C    preemption off from the      tt_drain(): a grace        A writer sees the
 *      freeze count to the commit   period and an IPI after    freeze, or is
 *                                   raising the count          waited for.
 * D    tt_catalog_add(): cmpxchg()  the dependent load in      An id implies its
 *      that publishes an entry      tt_catalog_get(), after B  format's text.
 * E    the branch on the freeze     let_go(): cmpxchg() that   No slot changes
 *      count, before any store      lowers the count           under a reader.
 * ===  ===========================  =========================  ================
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

/**
 * struct tt_site - one tt_record() in the source
 * @id: the id of its events; 0 until its first hit, and for ever if !@literal
 * @layout: how it stores its arguments
 * @literal: its format is the same at every hit
 */
struct tt_site {
	u32 id;
	struct tt_layout layout;
	bool literal;
};

DECLARE_PER_CPU_ALIGNED(struct tt_ring, tt_ring);
DECLARE_STATIC_KEY_FALSE(tt_enabled);

/*
 * The freeze count lives in the upper half of this word. When frozen it is
 * thus above every id, and a call site finds out with one comparison that it
 * is neither frozen nor still without an id.
 */
extern atomic64_t tt_frozen;

void __tt_record_slow(struct tt_site *site, const char *fmt,
		      u64 a, u64 b, u64 c, u64 d);
void __tt_record_slow_at(struct tt_site *site, const char *fmt,
			 u64 a, u64 b, u64 c, u64 d, u64 ticks);

/*
 * Add to a counter of this CPU's ring so that no NMI can come in between, and
 * return the old value. One unlocked instruction does it on x86. Elsewhere
 * this_cpu and local_t operations may only mask interrupts, and a relaxed
 * atomic is the cheapest that is safe.
 */
#ifdef CONFIG_X86
#define tt_ring_read(field)	raw_cpu_read(tt_ring.field)
#define tt_ring_add(field, n)	raw_cpu_add(tt_ring.field, n)
#define tt_ring_fetch_add(field, n) (raw_cpu_add_return(tt_ring.field, n) - (n))
#else
#define tt_ring_read(field)	(raw_cpu_ptr(&tt_ring)->field)
#define tt_ring_atomic(field)	((atomic_long_t *)&tt_ring_read(field))
#define tt_ring_add(field, n)	atomic_long_add(n, tt_ring_atomic(field))
#define tt_ring_fetch_add(field, n) \
	atomic_long_fetch_add_relaxed(n, tt_ring_atomic(field))
#endif

static __always_inline unsigned long tt_claim(unsigned long nslots)
{
	unsigned long pos;

	if (nslots > 1)
		tt_ring_add(extra, nslots - 1);
	pos = tt_ring_fetch_add(head, nslots * sizeof(struct tt_slot));
	smp_wmb(); /* A: pairs with tt_view_fetch() */
	return pos;
}

static __always_inline struct tt_slot *tt_slot_at(unsigned long pos)
{
	return tt_ring_read(slots) + (pos & tt_ring_read(mask));
}

static __always_inline void
tt_commit(struct tt_slot *slot, unsigned long pos, u32 id)
{
	slot->id = id;
	smp_store_release(&slot->seq, (u32)pos); /* B: pairs with slot_is_whole() */
}

/* Steps 2 to 4 for a formatted event. A call site's @layout is a constant. */
static __always_inline void
tt_put_args(u32 id, struct tt_layout layout, u64 ticks,
	    u64 a, u64 b, u64 c, u64 d)
{
	bool second_slot = layout.wide && layout.nargs > 2;
	unsigned long pos = tt_claim(1 + second_slot);
	struct tt_slot *slot = tt_slot_at(pos);

	slot->word[0] = ticks;
	if (layout.wide) {
		slot->word[1] = a;
		if (layout.nargs > 1)
			slot->word[2] = b;
	} else {
		if (layout.nargs > 0)
			slot->half[2] = a;
		if (layout.nargs > 1)
			slot->half[3] = b;
		if (layout.nargs > 2)
			slot->half[4] = c;
		if (layout.nargs > 3)
			slot->half[5] = d;
	}
	tt_commit(slot, pos, id);

	if (second_slot) {
		pos += sizeof(*slot);
		slot = tt_slot_at(pos);
		slot->word[0] = c;
		if (layout.nargs > 3)
			slot->word[1] = d;
		tt_commit(slot, pos, 0);
	}
}

static __always_inline void
tt_record_site(struct tt_site *site, struct tt_layout layout, const char *fmt,
	       u64 ticks, u64 a, u64 b, u64 c, u64 d)
{
	u64 frozen;
	u32 id;

	preempt_disable_notrace(); /* C: pairs with tt_drain() */
	id = READ_ONCE(site->id);
	frozen = atomic64_read(&tt_frozen);
	if (likely(id > frozen))
		tt_put_args(id, layout, layout.backdated ? ticks : tt_clock(),
			    a, b, c, d);
	else if (frozen)
		tt_ring_add(dropped, 1);
	else if (layout.backdated)
		__tt_record_slow_at(site, fmt, a, b, c, d, ticks);
	else
		__tt_record_slow(site, fmt, a, b, c, d);
	preempt_enable_notrace();
}

/* An argument as printf() would get it: promoted, or decayed to a pointer. */
#define __tt_promote(x)	(0 ? (x) : (x))
#define __tt_is_int(x)	_Generic(x, int : 1, default : 0)

#define __tt_layout(n, at, a, b, c, d) {				\
	.nargs = n,							\
	.wide = (sizeof(a) | sizeof(b) | sizeof(c) | sizeof(d)) > 4,	\
	.signs = __tt_is_int(a) | __tt_is_int(b) << 1 |			\
		 __tt_is_int(c) << 2 | __tt_is_int(d) << 3,		\
	.backdated = at,						\
}

/*
 * .literal is decided in a static initialiser, before any inlining. Later,
 * a wrapper function's format would look constant too, but differ between
 * the callers that share its one site.
 */
#define __tt_record(n, at, ticks, fmt, a, b, c, d, ...)			\
do {									\
	if (static_branch_likely(&tt_enabled)) {			\
		__auto_type __a = __tt_promote(a);			\
		__auto_type __b = __tt_promote(b);			\
		__auto_type __c = __tt_promote(c);			\
		__auto_type __d = __tt_promote(d);			\
		const struct tt_layout __layout =			\
			__tt_layout(n, at, __a, __b, __c, __d);		\
		static struct tt_site __site = {			\
			.layout = __tt_layout(n, at, __a, __b, __c, __d), \
			.literal = __builtin_constant_p(fmt),		\
		};							\
									\
		tt_record_site(&__site, __layout, fmt, ticks,		\
			       (__force u64)__a, (__force u64)__b,	\
			       (__force u64)__c, (__force u64)__d);	\
	}								\
} while (0)

#endif /* _TIMETRACE_RING_H */
