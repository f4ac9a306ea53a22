/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a probe's arguments at a hit, and testing its condition. Safe in any context. */
#ifndef _TT_PROBE_FETCH_H
#define _TT_PROBE_FETCH_H

#include <linux/ptrace.h>

#include "probe/parse/def.h"

/**
 * struct tt_context - what a source knows at a hit
 * @regs: the registers, or NULL if the source has none
 * @parameters: the function's parameters in a row, or NULL if they are in @regs
 * @result: at a return, the function's result
 */
struct tt_context {
	struct pt_regs *regs;
	const u64 *parameters;
	u64 result;
};

/**
 * struct tt_fetch - the arguments of one hit
 * @def: the probe's definition
 * @context: what they are fetched from
 * @saved: in a return probe, what tt_fetch_parameters() saved; else NULL
 * @values: a word for each argument, and room behind them for the strings
 * @faults: bit N is set if argument N could not be read
 * @duration: in a return probe, of the call, in ns
 */
struct tt_fetch {
	const struct tt_def *def;
	const struct tt_context *context;
	const u64 *saved;
	u64 *values;
	u32 faults;
	u64 duration;
};

/* A return probe saves each $argN at the entry, in a word of its own. */
unsigned int tt_count_parameters(const struct tt_def *def);
void tt_fetch_parameters(const struct tt_def *def, const struct tt_context *context, u64 *saved);

/*
 * The steps of a hit, in order; the second is only for a probe with a
 * condition. Strings come last, so that a hit that fails its condition does
 * not pay for them. That step returns the end of the words.
 */
void tt_fetch_integers(struct tt_fetch *fetch);
bool tt_fetch_passes(const struct tt_fetch *fetch);
u64 *tt_fetch_strings(struct tt_fetch *fetch);

#endif /* _TT_PROBE_FETCH_H */
