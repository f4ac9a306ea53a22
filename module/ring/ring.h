/* SPDX-License-Identifier: GPL-2.0 */
/* The rings, as the rest of the module records into them. writer.h explains the steps. */
#ifndef _TT_RING_RING_H
#define _TT_RING_RING_H

#include <linux/minmax.h>
#include <linux/string.h>

#include "common/read/parts.h"
#include "lib/budget.h"
#include "ring/writer.h"

/* Whether in use or not. A set's structure is never freed, so this needs no lock. */
#define tt_for_each_recordings_rings(rings) \
	for (struct tt_rings *rings = tt_main_rings + 1; rings < tt_all_rings + TT_ALL_RINGS; rings++)

/* The switch of "on" and "off". It is for the main rings alone. */
static __always_inline bool tt_is_on(void)
{
	return static_branch_likely(&tt_enabled);
}

static inline bool tt_rings_are_on(const struct tt_rings *rings)
{
	return rings != tt_main_rings || tt_is_on();
}

static __always_inline void tt_count_drop(struct tt_rings *rings)
{
	tt_ring_add(tt_this_ring(rings->ring), dropped, 1);
}

/*
 * Step 1 for an event that does not come from tt_record(). Call this only if the
 * rings are on, and keep preemption off until the event has been written.
 * The rings' mask comes with it, for tt_claim_with().
 */
static __always_inline bool tt_admit_with(struct tt_rings *rings, unsigned long *mask)
{
	*mask = atomic64_read(&rings->freeze_word);
	if (likely((long)*mask >= 0))
		return true;
	tt_count_drop(rings);
	return false;
}

#define tt_admit(rings)	tt_admit_with(rings, &(unsigned long){ 0 })

/* Step 2 for an event of @nslots slots. Returns a cursor at the first. */
static __always_inline struct tt_cursor
tt_claim_with(struct tt_ring __percpu *percpu, unsigned long mask, unsigned int nslots)
{
	tt_ring_handle_t ring = tt_this_ring(percpu);
	unsigned long pos = tt_claim(ring, nslots);

	return (struct tt_cursor){ tt_ring_read(ring, slots), mask, pos };
}

/* Steps 3 and 4 for slot @i of an event. */
static __always_inline void tt_fill_slot(struct tt_cursor at, u32 id, unsigned int i, unsigned int from,
					 u64 (*word)(void *source, unsigned int n), void *source)
{
	struct tt_slot *slot;

	at.pos += i * TT_SLOT;
	slot = (struct tt_slot *)tt_cursor_slot(at);
#pragma GCC unroll 3
	for (unsigned int n = from; n < TT_SLOT_WORDS; n++)
		slot->word[n] = word(source, TT_SLOT_WORDS * i + n);
	tt_commit(slot, at.pos, id);
}

/*
 * Steps 3 and 4. The caller has stored the first @from words itself. @word gives the
 * event's word @n, from @source, and is asked for every other word of its slots in
 * turn. This is inlined, so that the calls of @word are too, and so that a constant
 * @nslots makes no loop.
 */
static __always_inline void tt_fill(struct tt_cursor at, u32 id, unsigned int nslots, unsigned int from,
				    u64 (*word)(void *source, unsigned int n), void *source)
{
	tt_fill_slot(at, id, 0, from, word, source);
	if (__builtin_constant_p(nslots)) {
#pragma GCC unroll 4
		for (unsigned int i = 1; i < nslots; i++)
			tt_fill_slot(at, 0, i, 0, word, source);
	} else {
		for (unsigned int i = 1; i < nslots; i++)
			tt_fill_slot(at, 0, i, 0, word, source);
	}
}

/* Steps 2 to 4. */
static __always_inline void tt_write(struct tt_rings *rings, u32 id, unsigned int nslots,
				     u64 (*word)(void *source, unsigned int n), void *source)
{
	struct tt_ring __percpu *ring = rings->ring;

	tt_fill(tt_claim_with(ring, tt_ring_read(tt_this_ring(ring), mask), nslots), id, nslots, 0,
		word, source);
}

/* Steps 2 to 4 for a call site without an id, or for one of the module's own. */
void tt_write_slowly(struct tt_rings *rings, struct tt_callsite *site, const char *fmt,
		     struct tt_copy *event);
int tt_mark(struct tt_rings *rings, const char *text);

/* They agree with each other only if no writer is under way on the ring's CPU. */
static inline struct tt_counters tt_counters_now(const struct tt_ring *ring)
{
	return (struct tt_counters){
		READ_ONCE(ring->head), READ_ONCE(ring->extra), READ_ONCE(ring->dropped),
	};
}

unsigned long tt_rings_dropped(const struct tt_rings *rings);
void tt_rings_switch(bool on);
unsigned int tt_rings_times_off(void);

/**
 * struct tt_ring_memory - slots for every CPU that are not in use
 * @slots: how many each CPU has
 * @of_cpu: indexed by CPU
 * @is_lent: they are not to be freed
 * @why: after a refusal, the rest of a sentence that begins with the number asked for
 */
struct tt_ring_memory {
	unsigned int slots;
	void **of_cpu;
	bool is_lent;
	char why[128];
};

int tt_rings_alloc(struct tt_ring_memory *memory, unsigned int slots, unsigned int replaced);
int tt_rings_borrow(struct tt_ring_memory *memory, void *slots);
void tt_rings_free(struct tt_ring_memory *memory);

/* Resizing the main rings. They must be frozen and quiesced, and have no reader. */
void tt_rings_copy_to(const struct tt_ring_memory *memory);
void tt_rings_exchange(struct tt_rings *rings, struct tt_ring_memory *memory);

/* Give a recording's @rings the slots of @memory; and free them when no writer is left. */
int tt_rings_open(struct tt_rings *rings, struct tt_ring_memory *memory);
void tt_rings_close(struct tt_rings *rings);

int tt_rings_init(void);
void tt_rings_exit(void);

#endif /* _TT_RING_RING_H */
