/* SPDX-License-Identifier: GPL-2.0 */
/* The rings, as the rest of the module records into them. writer.h explains the steps. */
#ifndef _TT_RING_RING_H
#define _TT_RING_RING_H

#include <linux/minmax.h>
#include <linux/string.h>

#include "common/read/cursor.h"
#include "lib/budget.h"
#include "ring/writer.h"

extern unsigned int tt_events_per_cpu;

static __always_inline bool tt_is_on(void)
{
	return static_branch_likely(&tt_enabled);
}

static __always_inline void tt_count_drop(void)
{
	tt_ring_add(tt_this_ring(&tt_ring), dropped, 1);
}

/*
 * Step 1 for an event that does not come from tt_record(). Call this only if
 * tt_is_on(), and keep preemption off until the event has been written.
 * The rings' mask comes with it, for tt_claim_with().
 */
static __always_inline bool tt_admit_with(unsigned long *mask)
{
	*mask = atomic64_read(&tt_freeze_word);
	if (likely((long)*mask >= 0))
		return true;
	tt_count_drop();
	return false;
}

#define tt_admit()	tt_admit_with(&(unsigned long){ 0 })

/* Step 2 for an event of @nslots slots. Returns a cursor at the first. */
static __always_inline struct tt_cursor tt_claim_with(unsigned long mask, unsigned int nslots)
{
	struct tt_ring *ring = tt_this_ring(&tt_ring);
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
static __always_inline void tt_write(u32 id, unsigned int nslots,
				     u64 (*word)(void *source, unsigned int n), void *source)
{
	tt_fill(tt_claim_with(tt_ring_read(tt_this_ring(&tt_ring), mask), nslots), id, nslots, 0, word,
		source);
}

int tt_mark(const char *text);

unsigned long tt_rings_dropped(void);
void tt_rings_switch(bool on);
unsigned int tt_rings_times_off(void);

/**
 * struct tt_ring_memory - slots for every CPU that are not in use
 * @slots: how many each CPU has
 * @of_cpu: indexed by CPU
 * @why: after a refusal, the rest of a sentence that begins with the number asked for
 */
struct tt_ring_memory {
	unsigned int slots;
	void **of_cpu;
	char why[128];
};

int tt_rings_alloc(struct tt_ring_memory *memory, unsigned int slots);
void tt_rings_free(struct tt_ring_memory *memory);

/* For these two the rings must be frozen and quiesced, and have no reader. */
void tt_rings_copy_to(const struct tt_ring_memory *memory);
void tt_rings_exchange(struct tt_ring_memory *memory);

int tt_rings_init(void);
void tt_rings_exit(void);

#endif /* _TT_RING_RING_H */
