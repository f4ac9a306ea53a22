/* SPDX-License-Identifier: GPL-2.0 */
/* What an event is, to the code that writes it and to the code that prints it. */
#ifndef _TT_EVENT_H
#define _TT_EVENT_H

#include "timetrace.h"

/* The longest text that an event carries; a line cannot show more. */
#define TT_MAX_TEXT	4096
#define TT_MAX_WORDS	(TT_MAX_TEXT / 8 + 4 * TT_SLOT_WORDS)

/* What the words behind the time mean. */
enum tt_type {
	TT_TYPE_TEXT = 1,	/* text, which is not a format */
	TT_TYPE_COPY,		/* a tt_copy, then the text of its format */
	TT_TYPE_PROBE,		/* a probe hit, which tt_probe_format() knows */
	TT_TYPE_CATALOG,	/* from here on: arguments for a catalogued format */
};

/* An id is a type, a flag and a length: enough to walk a ring and to sort it. */
#define TT_ID_WORDS		GENMASK(9, 0)
#define TT_ID_BACKDATED		BIT(10)
#define TT_ID_TYPE_SHIFT	11
#define TT_ID_ABOVE_MASK	BIT(31)	/* see tt_gate */
#define TT_ID(type, nwords)	(TT_ID_ABOVE_MASK | (type) << TT_ID_TYPE_SHIFT | (nwords))

/* The start of an event that carries its own format. */
struct tt_copy {
	u64 ticks;
	struct tt_layout layout;
	u64 arg[TT_MAX_ARGS];
};

/**
 * struct tt_event - an event, copied out of its slots
 * @cpu: the CPU that recorded it
 * @id: as in its first slot
 * @word: the time, then what the type says; the length in @id covers both
 * @half: the same, as in &struct tt_slot
 * @copy: the same, for %TT_TYPE_COPY
 */
struct tt_event {
	unsigned int cpu;
	u32 id;
	union {
		u64 word[TT_MAX_WORDS];
		u32 half[2 * TT_MAX_WORDS];
		struct tt_copy copy;
	};
};

static inline struct tt_slot *tt_ring_slot(const struct tt_ring *ring, unsigned long pos)
{
	return ring->slots + (pos & ring->mask);
}

static inline unsigned int tt_id_type(u32 id)
{
	return (id & ~TT_ID_ABOVE_MASK) >> TT_ID_TYPE_SHIFT;
}

static inline unsigned int tt_id_words(u32 id)
{
	return id & TT_ID_WORDS;
}

static inline unsigned int tt_id_slots(u32 id)
{
	return (tt_id_words(id) + TT_SLOT_WORDS - 1) / TT_SLOT_WORDS;
}

/* The length of what tt_put_args() records. */
static inline unsigned int tt_layout_words(struct tt_layout layout)
{
	return 1 + (layout.wide ? layout.nargs : (layout.nargs + 1) / 2);
}

#endif /* _TT_EVENT_H */
