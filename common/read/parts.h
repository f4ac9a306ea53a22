/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A crash ends every trace, and its dump has them one after another, as *parts*. No event
 * is in two of them: a recording's part has only its own rings. But the main rings join
 * those of the newest recording without a name, so that one "tt record" gives one trace.
 */
#ifndef _TT_COMMON_PARTS_H
#define _TT_COMMON_PARTS_H

#include "common/read/snapshot.h"

#define TT_ALL_RINGS	(1 + TT_MAX_RECORDINGS)

/**
 * struct tt_parts - the parts of a dump
 * @count: how many there are
 * @snapshot: of each; the first has the main rings
 * @from: for each, the index that its snapshot had
 */
struct tt_parts {
	unsigned int count;
	const struct tt_snapshot *snapshot[TT_ALL_RINGS];
	u8 from[TT_ALL_RINGS];
};

/*
 * Index @snapshots, whose bounds have been filled in. The first is the main trace's. Each other
 * is NULL, or a recording's with room for the main rings. Neither allocates nor waits.
 */
void tt_parts_index(struct tt_parts *parts, struct tt_snapshot *const snapshots[TT_ALL_RINGS]);

#endif /* _TT_COMMON_PARTS_H */
