/* SPDX-License-Identifier: GPL-2.0 */
/* Copying a dump's rings, so that the module's own snapshot and merge can read them. */
#ifndef TT_RECOVER_RINGS_H
#define TT_RECOVER_RINGS_H

#include "common/read/snapshot.h"
#include "recover/atlas.h"

/**
 * struct copies - the rings of one trace in a dump
 * @where: what the atlas says of it; only the main trace has no name
 * @snapshot: has them, with their bounds; it has yet to be indexed
 * @rings: indexed by CPU
 * @missing_slots: slots in use that are not in the dump
 * @miscounted_rings: rings whose counters are not in the dump, or make no sense
 */
struct copies {
	struct tt_atlas_trace where;
	struct tt_snapshot *snapshot;
	struct tt_ring *rings;
	u64 missing_slots;
	unsigned int miscounted_rings;
};

void copies_make(struct copies *copies, const struct atlas *atlas, const struct tt_atlas_trace *where,
		 const struct tt_schema *schema);

#endif
