/* SPDX-License-Identifier: GPL-2.0 */
/* Making the records of a binary trace. Each call writes at @to, and returns the end. */
#ifndef _TT_OUTPUT_PACK_H
#define _TT_OUTPUT_PACK_H

#include "output/binary.h"
#include "output/decode/decode.h"
#include "read/follower.h"

/* An id has room for more types than the schema has. */
#define TT_ID_TYPES	(TT_ID_ABOVE_MASK >> TT_ID_TYPE_SHIFT)

/**
 * struct tt_packer - what one binary trace has been told so far; it starts as zeros
 * @described: the types whose entries it has, so that their events can go in as they are
 * @event: the event at hand, if it cannot
 */
struct tt_packer {
	DECLARE_BITMAP(described, TT_ID_TYPES);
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
