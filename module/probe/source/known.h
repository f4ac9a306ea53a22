/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How to write a known tracepoint's handler, its fields and its row in a table.
 *
 * These handlers are compiled against the kernel's headers. So they need no BTF,
 * and they read a field with one load. Each has exactly its tracepoint's type, and
 * where kernels differ in that, there is one for each type. The fields have the
 * names that ftrace gives them.
 */
#ifndef _TT_PROBE_KNOWN_H
#define _TT_PROBE_KNOWN_H

#include "lib/tracepoint.h"
#include "probe/quick.h"
#include "probe/source/tracepoint.h"

#define NAME_SIZE	16

/* An argument that is a string has its length in its word, and its bytes behind all words. */
#define NAME		NAME_SIZE
#define BYTES(array)	word_of(array, 0), word_of(array, 1)

static __always_inline u64 word_of(const char *array, int index)
{
	u64 word;

	__builtin_memcpy(&word, array + index * sizeof(word), sizeof(word));
	return word;
}

/*
 * Record these words behind a hit's head. They must have no side effects: each slot
 * of a quick hit evaluates them anew, so that gcc loads only the three that it needs.
 */
#define HIT(probe, ...)										\
do {												\
	u64 now, whom;										\
	const unsigned int nfields = sizeof((u64 []){ __VA_ARGS__ }) / sizeof(u64);		\
	struct tt_probe *hit = probe;								\
	struct tt_cursor at;									\
												\
	preempt_disable_notrace();								\
	if (unlikely(!tt_may_be_quick(hit, false, &whom) || !hit->plan.slots)) {		\
		tt_hit_slowly(hit, (struct tt_input){ (u64 []){ __VA_ARGS__ }, true }, NULL);	\
	} else if (tt_hit_begin(hit, whom, TT_HIT_SLOTS(nfields), &at, &now)) {			\
		_Pragma("GCC unroll 8")								\
		for (unsigned int i = 0; i < TT_HIT_SLOTS(nfields); i++)			\
			tt_fill_slot(at, i ? 0 : hit->quick_id, i, i ? 0 : TT_HIT_HEAD_WORDS,	\
				     tt_word_in_row,						\
				     &(struct tt_arguments){ nfields, (u64 []){ __VA_ARGS__ } }); \
	}											\
	preempt_enable_notrace();								\
} while (0)

/* Among the words of HIT(): the hit's context. */
#define CONTEXT		(whom >> TT_HIT_CONTEXT_SHIFT)

#define FIELDS(name, ...) \
	static const struct tt_known_field name##_fields[] = { __VA_ARGS__, { } }

/* In brief.c, a size follows the name. */
#define INT(name, ...)		{ name, TT_AS_SIGNED, __VA_ARGS__ }
#define HEX(name, ...)		{ name, TT_AS_HEX, __VA_ARGS__ }
#define STRING(name, ...)	{ name, TT_AS_STRING, __VA_ARGS__ }
#define SYMBOL(name, ...)	{ name, TT_AS_SYMBOL, __VA_ARGS__ }
#define CHAR(name, ...)		{ name, TT_AS_CHAR, __VA_ARGS__ }
#define ERRNO(name, ...)	{ name, TT_AS_ERRNO, __VA_ARGS__ }
#define SYSCALL(name, ...)	{ name, TT_AS_SYSCALL, __VA_ARGS__ }

/* A row stays if the kernel cannot have its tracepoint, so that tt's sets suit every kernel. */
#define HANDLER_0(...)		NULL
#define HANDLER_1(handler)	handler
#define ROW_AS(exists, name, tracepoint, fields, ...)				\
	{ #name, #tracepoint, __PASTE(HANDLER_, exists)(TT_CHOOSE(tracepoint, __VA_ARGS__)), \
	  fields##_fields }
#define ROW(exists, name, ...)		ROW_AS(exists, name, name, __VA_ARGS__)

#define KNOWN_IF(exists, name, handler)	ROW(exists, name, handler, TT_CHOICE(handler))
#define KNOWN(name, handler)		KNOWN_IF(1, name, handler)
#define PAIR_IF(exists, stem, handler) \
	KNOWN_IF(exists, stem##_entry, handler), KNOWN_IF(exists, stem##_exit, handler)

/* The tables of delays.c and brief.c. Each ends in a row without a name. */
extern const struct tt_known_tracepoint tt_delay_tracepoints[], tt_brief_tracepoints[];

#endif /* _TT_PROBE_KNOWN_H */
