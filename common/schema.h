/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The schema says how to print every kind of event. It is one block of memory
 * without pointers, so a copy of it and of the rings is all that a decoder needs.
 */
#ifndef _TT_COMMON_SCHEMA_H
#define _TT_COMMON_SCHEMA_H

#include "common/event.h"

/* How an argument of a probe prints. */
enum tt_style {
	TT_AS_UNSIGNED,
	TT_AS_SIGNED,
	TT_AS_HEX,
	TT_AS_STRING,
	TT_AS_ERRNO,		/* signed, but an error by its name */
	TT_AS_ANY_ERRNO,	/* the same, from a register that may hold an int or a long */
	TT_AS_SYMBOL,
	TT_AS_CHAR,
	TT_AS_SYSCALL,		/* a system call's number, with %TT_SYSCALL_COMPAT */
	TT_AS_ERR_PTR,		/* a pointer in hexadecimal, but an error by its name */
	TT_AS_ERR_VALUE,	/* unsigned, but by its name if IS_ERR_VALUE() */
};

#define TT_SYSCALL_COMPAT	BIT_ULL(32)	/* made by a 32-bit program */
#define TT_MAX_ERRNO		4095

/* What %pe prints, from -1 down. */
#define TT_ERROR_NAMES		544
#define TT_ERROR_NAME_SIZE	32

static inline bool tt_style_is_signed(u8 style)
{
	return style == TT_AS_SIGNED || style == TT_AS_ERRNO || style == TT_AS_ANY_ERRNO;
}

/* A hit may have all 64 bits of a register. This is the value of the @size bytes that count. */
static inline u64 tt_value_of(u8 style, u8 size, u64 word)
{
	unsigned int unused = -8 * size & 63;

	if (style == TT_AS_ANY_ERRNO && word == (u32)word && word >= (u32)-TT_MAX_ERRNO)
		unused = 32;
	word <<= unused;
	return tt_style_is_signed(style) ? (u64)((s64)word >> unused) : word >> unused;
}

/* The flags of an entry. It has one of the first two. */
#define TT_ENTRY_FORMAT		BIT(0)	/* for the events of tt_record() */
#define TT_ENTRY_PROBE		BIT(1)	/* for the hits of a probe */
#define TT_ENTRY_WIDE		BIT(2)	/* a format's arguments take a word each, not half */
#define TT_ENTRY_RETURN		BIT(3)	/* a hit has a duration and a stack pointer */
#define TT_ENTRY_STACK		BIT(4)	/* a hit has a call chain */
#define TT_ENTRY_PRODUCER_SHIFT	5	/* the other bits of a probe's flags: its producer */

/* What records an event. Later releases add theirs at the end. */
enum tt_producer {
	TT_BY_UNKNOWN,		/* a hit from release 1.0, which also did not note the context */
	TT_BY_MESSAGE,		/* tt_record(), the command "mark", or the module itself */
	TT_BY_MARKER,
	TT_BY_TRACEPOINT,
	TT_BY_FUNCTION,		/* a probe at a function's entry or return, or within it */
};

/**
 * struct tt_entry - how to print the events of one type
 * @next: the type of the next entry with the same hash, or 0; not for decoders
 * @users: how many probes have this entry; not for decoders
 * @len: the bytes in @text, without its final NUL
 * @flags: TT_ENTRY_FORMAT and the others
 * @nargs: how many arguments an event has
 * @signs: in a format, bit N is set if argument N is to be sign-extended
 * @is_packed: in a probe, its hits are packed; see common/event.h
 * @text: a format. Or the probe's name and a NUL, and then for each argument
 *	its style and its size in bytes (a byte each), its name and a NUL.
 *
 * From @len on, an entry never changes while an event has its type.
 */
struct tt_entry {
	u32 next;
	u32 users;
	u16 len;
	u8 flags;
	u8 nargs;
	union {
		u8 signs;
		u8 is_packed;
	};
	char text[];
};

/**
 * struct tt_unloaded - addresses that a module has given up
 * @start: the first
 * @end: just past the last
 * @ticks: when. In older events, such an address is not what has that address now.
 */
struct tt_unloaded {
	u64 start;
	u64 end;
	u64 ticks;
};

#define TT_SCHEMA_FORMAT_BYTES	(1 << 20)
#define TT_SCHEMA_PROBE_BYTES	(3 << 20)
#define TT_SCHEMA_WORDS		((TT_SCHEMA_FORMAT_BYTES + TT_SCHEMA_PROBE_BYTES) / 8)
#define TT_SCHEMA_UNLOADED	128
#define TT_SCHEMA_SYSCALLS	640
#define TT_SYSCALL_NAME_SIZE	32

/**
 * struct tt_schema - the schema
 * @word: the entries, first those of formats and then those of probes. An
 *	event's type is the index of the word at which its entry starts.
 * @end: zeros, which end every text however the entries are damaged
 * @unloaded: in no order; unused ones are zero
 * @syscalls: the names of the system calls by number, padded with NULs
 */
struct tt_schema {
	u64 word[TT_SCHEMA_WORDS];
	u64 end[2];
	struct tt_unloaded unloaded[TT_SCHEMA_UNLOADED];
	char syscalls[TT_SCHEMA_SYSCALLS][TT_SYSCALL_NAME_SIZE];
};

/* NULL if @type is out of range. %TT_TYPE_TEXT and %TT_TYPE_COPY get an entry without flags. */
static inline const struct tt_entry *tt_schema_entry(const struct tt_schema *schema,
						     unsigned int type)
{
	return type < TT_SCHEMA_WORDS ? (const struct tt_entry *)&schema->word[type] : NULL;
}

/* When a module last gave up @address, or 0. In an older event, it is not what has it now. */
static inline u64 tt_unloaded_at(const struct tt_schema *schema, u64 address)
{
	const struct tt_unloaded *range = schema->unloaded;
	u64 ticks = 0;

	for (int i = 0; i < TT_SCHEMA_UNLOADED; i++, range++)
		if (address >= range->start && address < range->end && range->ticks > ticks)
			ticks = range->ticks;
	return ticks;
}

static inline bool tt_entry_is_packed(const struct tt_entry *entry)
{
	return entry->flags & TT_ENTRY_PROBE && entry->is_packed;
}

static inline enum tt_producer tt_producer_of(const struct tt_entry *entry)
{
	return entry->flags & TT_ENTRY_PROBE ? entry->flags >> TT_ENTRY_PRODUCER_SHIFT : TT_BY_MESSAGE;
}

/* Only a hit has its context. To note that too, tt_record() would have to be slower. */
static inline enum tt_context tt_context_of(const struct tt_entry *entry, const u64 *word)
{
	return tt_producer_of(entry) <= TT_BY_MESSAGE ? TT_IN_UNKNOWN :
	       (u32)word[1] >> TT_HIT_CONTEXT_SHIFT;
}

/* Could a writer have made @id? If not, a stray write has spoilt it, and its event is torn. */
static inline bool tt_id_is_sound(const struct tt_schema *schema, u32 id)
{
	unsigned int type = tt_id_type(id);
	const struct tt_entry *entry = tt_schema_entry(schema, type);

	if (!(id & TT_ID_ABOVE_MASK) || !tt_id_words(id) || tt_id_words(id) > TT_MAX_WORDS)
		return false;
	if (type < TT_TYPE_SCHEMA)
		return type == TT_TYPE_TEXT || type == TT_TYPE_COPY;
	return entry && entry->flags & (TT_ENTRY_FORMAT | TT_ENTRY_PROBE) && entry->len <= TT_MAX_TEXT;
}

#endif /* _TT_COMMON_SCHEMA_H */
