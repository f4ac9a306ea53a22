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
 */
static __always_inline bool tt_admit(void)
{
	if (likely(atomic64_read(&tt_freeze_word) >= 0))
		return true;
	tt_count_drop();
	return false;
}

/* Steps 3 and 4 for slot @i of an event. */
static __always_inline void tt_write_slot(struct tt_cursor start, u32 id, unsigned int i,
					  u64 (*word)(void *source, unsigned int n), void *source)
{
	unsigned long pos = start.pos + i * sizeof(struct tt_slot);
	struct tt_slot *slot = (void *)start.slots + (pos & start.mask);

	slot->word[0] = word(source, TT_SLOT_WORDS * i);
	slot->word[1] = word(source, TT_SLOT_WORDS * i + 1);
	slot->word[2] = word(source, TT_SLOT_WORDS * i + 2);
	tt_commit(slot, pos, i ? 0 : id);
}

/*
 * Steps 2 to 4 for an event of @nslots slots. @word gives the event's word @n, from
 * @source, and is asked for every word of those slots in turn. This is inlined, so
 * that the calls of @word are too, and so that a constant @nslots makes no loop.
 */
static __always_inline void tt_write(u32 id, unsigned int nslots,
				     u64 (*word)(void *source, unsigned int n), void *source)
{
	struct tt_ring *ring = tt_this_ring(&tt_ring);
	struct tt_cursor start = { .pos = tt_claim(ring, nslots) };

	start.slots = tt_ring_read(ring, slots);
	start.mask = tt_ring_read(ring, mask);
	tt_write_slot(start, id, 0, word, source);
	if (__builtin_constant_p(nslots)) {
#pragma GCC unroll 4
		for (unsigned int i = 1; i < nslots; i++)
			tt_write_slot(start, id, i, word, source);
	} else {
		for (unsigned int i = 1; i < nslots; i++)
			tt_write_slot(start, id, i, word, source);
	}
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

/* For these two the rings must be frozen and drained, and have no reader. */
void tt_rings_copy_to(const struct tt_ring_memory *memory);
void tt_rings_exchange(struct tt_ring_memory *memory);

int tt_rings_init(void);
void tt_rings_exit(void);

#endif /* _TT_RING_RING_H */
