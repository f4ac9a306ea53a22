/* SPDX-License-Identifier: GPL-2.0 */
/* What the hits of a recording's probes cost, found by timing other probes in their stead. */
#ifndef _TT_COST_STAND_IN_H
#define _TT_COST_STAND_IN_H

#include "probe/registry.h"

struct tt_stand_ins;

/* NULL for want of memory. Each call below does nothing if it is given NULL. */
struct tt_stand_ins *tt_stand_ins_create(struct tt_rings *rings);

/* With the registry open: after each new probe, and once just before closing it. */
void tt_stand_ins_note(struct tt_stand_ins *s, const struct tt_probe *probe,
		       const struct tt_hints *hints);
void tt_stand_ins_add(struct tt_stand_ins *s);

/* With the registry closed: set the costs of @owner's probes, as far as they can be found. */
void tt_stand_ins_measure(struct tt_stand_ins *s, const struct tt_owner *owner);

/* With the registry closed. */
void tt_stand_ins_destroy(struct tt_stand_ins *s);

/*
 * Apart from any recording: add to @round, which has a series without a probe, one in which
 * a stand-in records. It adds none if there is no room for one more recording.
 */
int tt_stand_in_round(const struct tt_stand_in *which, struct tt_round *round);

#endif /* _TT_COST_STAND_IN_H */
