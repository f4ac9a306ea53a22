/* SPDX-License-Identifier: GPL-2.0 */
/* What follows from the module's survey of a function. */
#ifndef TT_FUNCTION_H
#define TT_FUNCTION_H

#include "common/measure.h"
#include "util.h"

/* The instruction at @offset, and the nearest one with @mechanism; or NULL. */
const struct tt_insn *insn_at(const struct tt_survey *f, u64 offset);
const struct tt_insn *nearest(const struct tt_survey *f, u64 offset, enum tt_mechanism mechanism);

/* Why a probe on @insn is not a branch; "" if it is. */
const char *why_no_branch(const struct tt_survey *f, const struct tt_insn *insn);

static inline bool jumps_out(const struct tt_survey *f, const struct tt_insn *insn)
{
	return insn->kind == TT_INSN_JUMP && insn->target - f->start >= f->size;
}

#endif
