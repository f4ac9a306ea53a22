/* SPDX-License-Identifier: GPL-2.0 */
/* The rings, as the rest of the module records into them. writer.h explains the steps. */
#ifndef _TT_RING_RING_H
#define _TT_RING_RING_H

#include <linux/string.h>

#include "ring/event.h"
#include "ring/writer.h"

extern unsigned int tt_events_per_cpu;

static __always_inline bool tt_is_on(void)
{
	return static_branch_likely(&tt_enabled);
}

static inline struct tt_slot *tt_ring_slot(const struct tt_ring *ring, unsigned long pos)
{
	return ring->slots + (pos & ring->mask);
}

static inline unsigned long tt_ring_slots(const struct tt_ring *ring)
{
	return (ring->mask + 1) / sizeof(struct tt_slot);
}

static inline unsigned int tt_id_slots(u32 id)
{
	return (tt_id_words(id) + TT_SLOT_WORDS - 1) / TT_SLOT_WORDS;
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

/*
 * Steps 2 to 4 for an event of @nslots slots. For each slot in
 * turn, @fill stores the slot's three words, and keeps its place in @source.
 * This function is inlined so that the calls of @fill are direct.
 */
static __always_inline void tt_write(u32 id, unsigned long nslots,
				     void (*fill)(u64 *word, void *source), void *source)
{
	struct tt_ring *ring = tt_this_ring(&tt_ring);
	unsigned long pos = tt_claim(ring, nslots);

	do {
		struct tt_slot *slot = tt_ring_read(ring, slots) + (pos & tt_ring_read(ring, mask));

		fill(slot->word, source);
		tt_commit(slot, pos, id);
		pos += sizeof(*slot);
		id = 0;
	} while (--nslots);
}

static __always_inline void tt_fill_from_words(u64 *word, void *source)
{
	const u64 **next = source;

	memcpy(word, *next, TT_SLOT_WORDS * sizeof(u64));
	*next += TT_SLOT_WORDS;
}

/* tt_write() for an event that is ready in @words, which has room for whole slots. */
static __always_inline void tt_write_words(u32 id, unsigned long nslots, const u64 *words)
{
	tt_write(id, nslots, tt_fill_from_words, &words);
}

int tt_mark(const char *text);

unsigned long tt_rings_dropped(void);
void tt_rings_switch(bool on);
unsigned int tt_rings_times_off(void);
void tt_drain(void);

int tt_rings_init(void);
void tt_rings_exit(void);

#endif /* _TT_RING_RING_H */
