/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What an event is, to the code that writes it and to the code that decodes it.
 * This header and schema.h need nothing of the kernel's but its integer types.
 */
#ifndef _TT_COMMON_EVENT_H
#define _TT_COMMON_EVENT_H

#include <linux/bits.h>
#include <linux/types.h>

#include "common/ring.h"

#define TT_MAX_RECORDINGS	8	/* at a time */
#define TT_RECORDING_NAME_LEN	31

#define TT_MIN_SLOTS	64	/* in a ring */
#define TT_MAX_SLOTS	(1 << 24)
#define TT_MAX_ARGS	4	/* of tt_record() */
#define TT_MAX_TEXT	4096	/* bytes of text in an event; a line cannot show more */
#define TT_MAX_WORDS	522	/* in an event; a whole number of slots */

/*
 * An event's id has its length in words, a flag, and its type. The length and
 * the flag are all that it takes to walk a ring and to sort it.
 */
#define TT_ID_WORDS		GENMASK(9, 0)
#define TT_ID_BACKDATED		BIT(10)
#define TT_ID_TYPE_SHIFT	11
#define TT_ID_ABOVE_MASK	BIT(31)	/* see tt_freeze_word */
#define TT_ID(type, nwords)	(TT_ID_ABOVE_MASK | (type) << TT_ID_TYPE_SHIFT | (nwords))

/* The type says what the words behind the time mean. */
enum tt_type {
	TT_TYPE_TEXT = 1,	/* text, which is not a format */
	TT_TYPE_COPY,		/* the rest of a &struct tt_copy, then the text of a format */
	TT_TYPE_REHEARSED,	/* nothing: it is no part of the trace; see rehearsal.c */
	TT_TYPE_SCHEMA = 4,	/* from here on: the index of an entry in the schema */
};

/* The start of an event that carries its own format. */
struct tt_copy {
	u64 ticks;
	u64 nargs;
	u64 arg[TT_MAX_ARGS];
};

/*
 * The words of a probe's hit:
 *
 *	the time
 *	the pid in 30 bits and the context in the next two; and in the upper half,
 *		bit N is set if argument N could not be read
 *	for a return probe, the duration in ns and the stack pointer at the entry
 *	a word for each argument: its value, or for a string its length,
 *		though a NUL may end it sooner
 *	the bytes of the strings, each padded to whole words
 *	with the stack action, return addresses
 *
 * So a hit with one integer fills one slot. A string or a call chain that is too
 * long is recorded as one byte or frame longer than its limit, to show the cut.
 *
 * In a *packed* hit, nothing can have failed to be read, and an argument takes only
 * its size. The first is in the upper half of the second word; see tt_packed_place().
 */
#define TT_HIT_HEAD_WORDS	2
#define TT_RETURN_HEAD_WORDS	4
#define TT_HIT_CONTEXT_SHIFT	30
#define TT_HIT_FAULTS_SHIFT	32
#define TT_HIT_STRING_LEN	256
#define TT_HIT_FRAMES		64
#define TT_HIT_FRAME_CUT	(~0ULL)	/* ends a chain that could not be followed further */

#define TT_PACKED_START		12

/*
 * Give the next argument of a packed hit its @size bytes, which lie in one word. They are counted
 * from the low end of each word. *@end starts as %TT_PACKED_START. Returns the first of them.
 */
static inline unsigned int tt_packed_place(unsigned int *end, unsigned int size)
{
	unsigned int left = -*end % sizeof(u64);

	*end += size + (size > left ? left : 0);
	return *end - size;
}

/* What was running when an event was recorded. */
enum tt_context { TT_IN_TASK, TT_IN_SOFTIRQ, TT_IN_IRQ, TT_IN_NMI, TT_IN_UNKNOWN };

static inline u32 tt_hit_pid(const u64 *word)
{
	return word[1] & (BIT(TT_HIT_CONTEXT_SHIFT) - 1);
}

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

/**
 * struct tt_clocks - the kernel's clocks at one value of the counter, in ns
 * @ticks: the counter
 * @mono_raw: CLOCK_MONOTONIC_RAW
 * @mono: CLOCK_MONOTONIC
 * @real: CLOCK_REALTIME
 * @sched_clock: ftrace's default clock
 * @local_clock: perf's default clock
 */
struct tt_clocks {
	u64 ticks;
	u64 mono_raw;
	u64 mono;
	u64 real;
	u64 sched_clock;
	u64 local_clock;
};

/* The counts that docs/module.md defines. The first five add up to the events offered. */
struct tt_counts {
	u64 shown;
	u64 overwritten;
	u64 trimmed;
	u64 dropped;
	u64 torn;
	u64 missed;
};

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

static inline bool tt_id_is_rehearsed(u32 id)
{
	return (id & ~TT_ID_WORDS) == TT_ID(TT_TYPE_REHEARSED, 0);
}

#endif /* _TT_COMMON_EVENT_H */
