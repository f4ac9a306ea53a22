/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The binary trace, for the module that writes it and for tt that reads it.
 * docs/formats.md describes it. Once released, a version never changes.
 */
#ifndef _TT_COMMON_BINARY_H
#define _TT_COMMON_BINARY_H

#include <linux/compiler.h>

#include "common/schema.h"

#define TT_BINARY_MAGIC		"\211ttrace\n"
#define TT_BINARY_ORDER		0x01020304
#define TT_BINARY_VERSION	2

/* The start of the file. All its numbers are in the byte order that @order shows. */
struct tt_binary_head {
	char magic[8];
	u32 order;
	u32 version;
};

/* The rest of the file is records. Here is what follows each kind's &struct tt_record_head. */
enum tt_record_kind {
	TT_RECORD_COMMENT = 1,	/* only in version 1: a time or 0, then lines of text */
	TT_RECORD_SYSCALLS,	/* their names from number 0 on, each with a NUL */
	TT_RECORD_ERRORS,	/* what %pe prints from -1 down, each with a NUL */
	TT_RECORD_ENTRY,	/* a &struct tt_entry whose @next is its type */
	TT_RECORD_EVENTS,	/* a 32-bit count, then each event's id and words, unaligned */
	TT_RECORD_LOST,		/* how many of this CPU's events are gone; maybe from and until when */
	TT_RECORD_HORIZON,	/* a time; only a late event in a later record is older */
	TT_RECORD_COUNTS,	/* a &struct tt_binary_counts */
	TT_RECORD_END,		/* nothing */

	/* From version 2 on. Each of these is a &struct tt_note. */
	TT_RECORD_MACHINE,
	TT_RECORD_CLOCKS,
	TT_RECORD_RECORDING,
	TT_RECORD_TASK,
	TT_RECORD_COST,
	TT_RECORD_INCOMPLETE,
	TT_RECORD_SYMBOL,
	TT_RECORD_FORGET_SYMBOLS,	/* the symbols so far name no later record's addresses */

	/* As %TT_RECORD_ENTRY, in a kind of its own so that no older reader misreads the hits. */
	TT_RECORD_PACKED_ENTRY,
	TT_RECORD_KINDS,

	/* A reader that does not know a kind with this bit passes over the record. */
	TT_RECORD_OPTIONAL = 0x8000,

	/* Notes that are in no file: a reader makes them. */
	TT_NOTE_LATE = 0x10000,
};

/**
 * struct tt_record_head - the start of a record
 * @sum: see tt_record_sum()
 * @size: of the whole record, which is padded with zeros to a multiple of 8
 * @kind: an &enum tt_record_kind
 * @cpu: whose events it has or counts
 * @nwords: in a note, how many words come before the texts
 */
struct tt_record_head {
	u64 sum;
	u32 size;
	u16 kind;
	union {
		u16 cpu;
		u16 nwords;
	};
};

#define TT_RECORD_MAX		65536

/* The CPU of a program's events. No message can imitate that, so it is how readers know them. */
#define TT_PROGRAM_CPU		9999

/* In place of the hash of a %p, from a kernel that had no random key for hashing yet. */
#define TT_NO_HASH		BIT_ULL(63)

/* The losses so far that have no record of their own. */
struct tt_binary_counts {
	u64 trimmed;
	u64 dropped;
	u64 missed;
};

/* Fletcher's checksum, in 64 bits, of the words behind @sum. It costs a stream next to nothing. */
static __always_inline u64 tt_record_sum(const struct tt_record_head *head, size_t size, bool swap)
{
	const u64 *word = (const u64 *)head + 1, *end = (const u64 *)head + size / sizeof(u64);
	u64 a = 1, b = 0;

#pragma GCC unroll 8
	for (; word < end; word++) {
		a += swap ? __builtin_bswap64(*word) : *word;
		b += a;
	}
	return a + (b << 32 | b >> 32);
}

/* Finish the record at @head, whose contents end at @end. Returns the end of its padding. */
static inline char *tt_record_seal(struct tt_record_head *head, char *end, u16 kind, u16 cpu)
{
	while ((end - (char *)head) % sizeof(u64))
		*end++ = '\0';
	*head = (struct tt_record_head){ .size = end - (char *)head, .kind = kind, .cpu = cpu };
	head->sum = tt_record_sum(head, head->size, false);
	return end;
}

#endif /* _TT_COMMON_BINARY_H */
