/* SPDX-License-Identifier: GPL-2.0 */
/* Making the records of a binary trace. Each call writes at @to, and returns the end. */
#ifndef _TT_OUTPUT_PACK_H
#define _TT_OUTPUT_PACK_H

#include "output/symbols.h"
#include "read/follower.h"

/* An id has room for more types than the schema has. */
#define TT_ID_TYPES	(TT_ID_ABOVE_MASK >> TT_ID_TYPE_SHIFT)

/**
 * struct tt_packer - what one binary trace has been told so far; it starts as zeros
 * @described: the types whose entries it has
 * @plain: those of them whose events have no address, and so go in as they are
 * @symbols: the names of the addresses
 * @event: the event at hand, if it is not plain
 */
struct tt_packer {
	DECLARE_BITMAP(described, TT_ID_TYPES);
	DECLARE_BITMAP(plain, TT_ID_TYPES);
	struct tt_symbols symbols;
	struct tt_event event;
};

/* All that comes before the first event: at most %TT_RECORD_MAX bytes. */
char *tt_pack_opening(char *to, const struct tt_clocks *since);

char *tt_pack_clocks(char *to, const struct tt_clocks *clocks);
char *tt_pack_words(char *to, u16 kind, u16 cpu, const void *words, size_t size);

/*
 * Move @f over as many whole events as fit in %TT_RECORD_MAX bytes. *@newest
 * becomes the time of one of the last, if that says how far the ring had got.
 */
char *tt_pack_events(char *to, struct tt_packer *packer, struct tt_follower *f, u64 *newest);

#endif /* _TT_OUTPUT_PACK_H */
