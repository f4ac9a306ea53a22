/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_DECODE_HIT_H
#define _TT_DECODE_HIT_H

#include "common/decode/line.h"

/* Append the line's event, a probe's hit. Returns false if its words do not fit @entry. */
bool tt_line_hit(struct tt_line *line, const struct tt_entry *entry);

/* Append a string in quotes. It ends at a NUL, or after @most bytes. */
void tt_line_quoted(struct tt_line *line, const char *text, size_t most);

/* The word of a hit at which its arguments start. */
static inline unsigned int tt_hit_head_words(const struct tt_entry *entry)
{
	return entry->flags & TT_ENTRY_RETURN ? TT_RETURN_HEAD_WORDS : TT_HIT_HEAD_WORDS;
}

/* The word at which they end. */
unsigned int tt_hit_args_end(const struct tt_entry *entry);

/* Room for a packed hit with a word for each argument. */
#define TT_UNPACKED_WORDS	16

/*
 * Returns the *@nwords words of the hit that is packed at @word, as if it were not. They are in
 * @room, and *@nwords becomes their number; or 0, if the hit does not fit @entry.
 */
const u64 *tt_hit_unpack(const struct tt_entry *entry, const u64 *word, unsigned int *nwords,
			 u64 room[TT_UNPACKED_WORDS]);

/*
 * Returns the word at which a hit's strings end and its call chain starts, which is
 * at most @nwords. Bit N of *@symbols is set if argument N is an address to be named.
 */
unsigned int tt_hit_scan(const struct tt_entry *entry, const u64 *word, unsigned int nwords,
			 u32 *symbols);

#endif /* _TT_DECODE_HIT_H */
