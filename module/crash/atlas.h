/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping the atlas up to date. common/atlas.h says what it is. */
#ifndef _TT_CRASH_ATLAS_H
#define _TT_CRASH_ATLAS_H

#include "read/trace.h"

/* For resizing: add the new slots, exchange them for the old, say so, and remove the old. */
int tt_atlas_add_slots(const struct tt_ring_memory *memory);
void tt_atlas_slots_changed(void);
void tt_atlas_remove_slots(const struct tt_ring_memory *memory);

/* For a recording's trace. */
int tt_atlas_add_trace(struct tt_trace *trace);
void tt_atlas_remove_trace(struct tt_trace *trace);

/* Note a trace's start; or its end, with the missed hits. These take no lock. */
void tt_atlas_moved(struct tt_trace *trace);
void tt_atlas_crashed(struct tt_trace *trace);

int tt_atlas_init(void);
void tt_atlas_exit(void);

#endif /* _TT_CRASH_ATLAS_H */
