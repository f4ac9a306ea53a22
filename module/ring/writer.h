/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The writer's side of the rings. This header is installed only because
 * tt_record() is inlined into every client: nothing here is a stable interface.
 */
#ifndef _TT_RING_WRITER_H
#define _TT_RING_WRITER_H

#include <linux/atomic.h>
#include <linux/bits.h>
#include <linux/cache.h>
#include <linux/jump_label.h>
#include <linux/limits.h>
#include <linux/percpu.h>
#include <linux/preempt.h>

#include "../../common/ring.h"
#include "../arch/writer.h"

/**
 * DOC: The rings
 *
 * Each CPU has a ring of 32-byte slots, which only that CPU writes, with
 * preemption off. So two writers of one ring never run side by side, but they
 * can nest: an interrupt, a probe's handler or an NMI can record in the middle
 * of another event.
 *
 * An event is a row of 64-bit words, of which the first is its time. A slot
 * holds three words, and a longer event takes several slots in a row. The
 * event's *id* gives its length and its type. The type selects an entry in the
 * *schema* (common/schema.h), which says how to print the event.
 *
 * A *position* is a count of the bytes that the ring has handed out since the
 * module was loaded. The low bits of a position, which the ring's *mask* picks
 * out, select a slot. The bits above them count the *laps* of the ring. The
 * *head* is the next position to hand out, and only ever grows.
 *
 * Rings come in sets, with one for each CPU. tt_record() writes to the *main*
 * rings, and each recording has a set of its own. A *trace* is the events in one
 * set. While it is *frozen*, no new event is let in. The set's *freeze word* says
 * whether it is; freeze.c has the states.
 *
 * Writing
 * -------
 *
 *  1. Check. If the freeze word says that the trace is frozen,
 *     count the event as dropped, and stop.
 *  2. Claim. Advance the head past the event's slots, in one step that not even
 *     an NMI can split. The slots now belong to this writer.
 *  3. Fill. Store the event's words in the slots.
 *  4. Commit. In each slot, store the slot's position in @seq.
 *
 * Reading
 * -------
 *
 * A reader knows the position that it expects in each slot, and the slot is
 * *whole* if @seq matches that position. The test fails in two cases:
 *
 * - The slot is claimed but not committed, so @seq is still a lap behind.
 * - A writer was interrupted between steps 2 and 4 for a whole lap, and then
 *   filled a slot that held a newer event. That writer commits its own position,
 *   which is a lap old. So the reader skips the slot, and does not show a
 *   mixture of the two events.
 *
 * An event with a slot that is not whole is left out, and counted as *torn*.
 * There is one limit: if a crash stops such a lapped writer between steps 3 and
 * 4, the slot passes the test although it holds a mixture.
 *
 * A reader normally freezes the trace, and waits for the writers that had
 * passed step 1. In a crash the reader cannot wait, so such a writer may claim a
 * slot while the reader is copying that slot. After each copy the reader
 * therefore looks at the head again, and discards the copy if the head has come
 * round to the event's slots.
 *
 * A stream reads without any freeze; read/follower.c says how that stays safe.
 *
 * A writer can be interrupted between reading the time and step 2, which leaves
 * its event behind a later one. The reader sorts such events into place.
 *
 * Barriers
 * --------
 *
 * Five guarantees need care on weakly ordered CPUs. Comments in the code refer
 * to them by letter.
 *
 * A. If the reader sees a new event's data in a slot, it also sees the head
 *    that claimed the slot. In tt_claim(), the slot's address depends on the
 *    head that the claim read. In head_after_copy(), the reader reads the head
 *    with a release operation that adds 0.
 * B. If the reader sees the right @seq, it also sees the slot's data.
 *    tt_commit() stores @seq with a release, and tt_slot_is_whole() loads it
 *    with an acquire.
 * C. A writer either sees the freeze in step 1, or finishes step 4 before the
 *    reader starts. The writer has preemption off from step 1 to step 4, and
 *    after the freeze tt_quiesce() waits for an RCU grace period and an IPI.
 * D. If the reader sees an event's id, it also sees the schema's entry for that
 *    id. The entry and the call site's id are published with releases, and the
 *    reader's loads of the entry depend on the id that it got under B.
 * E. The reader never sees the stores of a writer that it has let in by ending
 *    the freeze. A writer's stores all depend on its branch in step 1, and the
 *    reader ends the freeze with a fully ordered cmpxchg() in let_go().
 *
 * test/model/ring.pml is a SPIN model of these steps.
 */

/**
 * struct tt_layout - how a call site stores its arguments
 * @nargs: the number of arguments
 * @wide: each argument takes a word; otherwise half a word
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
 * struct tt_rings - a set of rings
 * @freeze_word: equals the rings' mask while events are being recorded, and is negative
 *	while the trace is frozen. So a writer gets the mask and the state with one load.
 *	The mask is less than any id, so the unsigned comparison "id > word" tests both
 *	that a call site has an id and that it may record.
 * @ring: each CPU's
 * @slots: in each ring; 0 if the set is not in use
 * @is_lent: as in &struct tt_ring_memory
 * @stops_at: the TT_AT_* bits of what stops a recording's rings, besides its own probes
 * @stopped_by: the one among them that made the latest stop, or 0
 * @stopped_at: the time of the latest stop
 * @main_at_stop: the main rings' counters then, by CPU; NULL in the main rings
 * @dropped_at_stop: a recording's own dropped events then
 * @pauses: see tt_freeze_pauses()
 * @drops_marked: the dropped events that came before the latest resumption
 */
struct tt_rings {
	atomic64_t freeze_word;
	struct tt_ring __percpu *ring;
	unsigned int slots;
	bool is_lent;
	unsigned int stops_at;
	unsigned int stopped_by;
	u64 stopped_at;
	struct tt_counters *main_at_stop;
	unsigned long dropped_at_stop;
	atomic_t pauses;
	unsigned long drops_marked;
} ____cacheline_aligned;

extern struct tt_rings tt_all_rings[];

#define tt_main_rings	(&tt_all_rings[0])

/* The main rings, which a call site reaches without a load. */
DECLARE_PER_CPU_ALIGNED(struct tt_ring, tt_ring);
DECLARE_STATIC_KEY_FALSE(tt_enabled);

/**
 * struct tt_callsite - one tt_record() in the source
 * @id: the id of the site's events; 0 until the site first records
 * @layout: how the site stores its arguments
 * @literal: the format is a string literal; any other site never gets an id
 */
struct tt_callsite {
	unsigned long id;
	struct tt_layout layout;
	bool literal;

	TT_CALLSITE_MEMBERS
};

void __tt_record_slow(struct tt_callsite *site, const char *fmt, u64 a, u64 b, u64 c, u64 d);
void __tt_record_slow_at(struct tt_callsite *site, const char *fmt, u64 a, u64 b, u64 c, u64 d,
			 u64 ticks);

/* Step 2. Returns the position of the first slot. */
static __always_inline unsigned long tt_claim(tt_ring_handle_t ring, unsigned long nslots)
{
	unsigned long pos;

	if (nslots > 1)
		tt_ring_add(ring, extra, nslots - 1);
	pos = tt_ring_advance(ring, nslots * sizeof(struct tt_slot));
	barrier(); /* A: pairs with head_after_copy() */
	return pos;
}

/* Step 4, for one slot. */
static __always_inline void tt_commit(struct tt_slot *slot, unsigned long pos, u32 id)
{
	slot->id = id;
	smp_store_release(&slot->seq, (u32)pos); /* B: pairs with tt_slot_is_whole() */
}

/*
 * Steps 2 to 4 for up to four arguments. A call site's @layout is a constant, so
 * this compiles to straight-line code. Every other event goes through tt_write().
 */
static __always_inline void
tt_put_args(tt_ring_handle_t ring, unsigned long mask, u32 id, struct tt_layout layout,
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
tt_record_inline(struct tt_callsite *site, struct tt_layout layout, const char *fmt,
		 u64 ticks, u64 a, u64 b, u64 c, u64 d)
{
	u64 id, word;

	preempt_disable_notrace(); /* C: pairs with tt_quiesce() */
	id = READ_ONCE(site->id);
	word = atomic64_read(tt_callsite_freeze_word(site));
	if (likely(id > word)) {
		tt_put_args(tt_callsite_ring(site), word, id, layout,
			    layout.backdated ? ticks : tt_arch_counter(), a, b, c, d);
	} else if ((s64)id > (s64)word) { /* frozen; the same comparison, read as signed */
		tt_callsite_drop(site);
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
		static struct tt_callsite _tt_site = {				\
			.layout = __tt_layout(n, at, _tt_a, _tt_b, _tt_c, _tt_d),	\
			.literal = __builtin_constant_p(fmt),			\
			TT_CALLSITE_INITIALISERS				\
		};								\
										\
		tt_record_inline(&_tt_site, _tt_layout, fmt, ticks,		\
				 (__force u64)_tt_a, (__force u64)_tt_b,		\
				 (__force u64)_tt_c, (__force u64)_tt_d);		\
	}									\
} while (0)

#endif /* _TT_RING_WRITER_H */
