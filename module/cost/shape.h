/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A definition's *shape* is a definition that takes as much work at a hit, but is
 * harmless on any function: its fetches succeed, its condition holds, and its only
 * action is to record a stack. It has no names, so many definitions share one shape.
 */
#ifndef _TT_COST_SHAPE_H
#define _TT_COST_SHAPE_H

#include "probe/probe.h"

/* @shape has room for any definition. */
void tt_shape_of(struct tt_def *shape, const struct tt_def *def);

/* As tt_plan_make(), for the shape of @probe. */
unsigned int tt_shape_plan(struct tt_plan *plan, const struct tt_def *shape,
			   const struct tt_probe *probe);

/* Make the condition fail instead. */
void tt_shape_reject_all(struct tt_def *shape);

#endif /* _TT_COST_SHAPE_H */
