/* SPDX-License-Identifier: GPL-2.0 */
/* The events of all CPUs in a snapshot, in time order, forward or backward. */
#ifndef _TT_COMMON_MERGE_H
#define _TT_COMMON_MERGE_H

#include "common/read/snapshot.h"

#define TT_ALL_CPUS	(-1)

struct tt_merge;

struct tt_merge *tt_merge_alloc(unsigned int nr_rings);
void tt_merge_rewind(struct tt_merge *merge, const struct tt_snapshot *snapshot, bool to_end);
void tt_merge_aim(struct tt_merge *merge, bool backward, int cpu);
bool tt_merge_peek(struct tt_merge *merge, struct tt_event *event);
void tt_merge_step(struct tt_merge *merge);

#endif /* _TT_COMMON_MERGE_H */
