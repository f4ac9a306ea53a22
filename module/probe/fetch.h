/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a probe's arguments at a hit. Safe in any context. */
#ifndef _TT_PROBE_FETCH_H
#define _TT_PROBE_FETCH_H

#include "common/parse/def.h"

/**
 * struct tt_input - what a source knows at a hit; small enough to pass in registers
 * @values: with a @caller, the parameters in a row. Otherwise the registers, as in
 *	&struct pt_regs; if tt_needs_only_parameters(), only those of the parameters
 *	and of the result need be there.
 * @caller: from a source with &tt_source.parameters_in_row, where its handler returns
 *	to. The stack is walked from there, for want of registers. Otherwise 0.
 */
struct tt_input {
	const void *values;
	unsigned long caller;
};

/**
 * struct tt_fetch - the arguments of one hit
 * @def: the probe's definition
 * @from: &tt_input.values; or for $fields, those
 * @saved: in a return probe, what tt_fetch_parameters() saved; else NULL
 * @values: a word for each argument, and room behind them for the strings
 * @faults: bit N is set if argument N could not be read
 * @duration: in a return probe, of the call, in ns
 * @caller: in any other probe, &tt_input.caller
 */
struct tt_fetch {
	const struct tt_def *def;
	const void *from;
	const u64 *saved;
	u64 *values;
	u32 faults;
	union {
		u64 duration;
		unsigned long caller;
	};
};

/* At the entry of a return probe's function: save each $argN in its argument's word. */
void tt_fetch_parameters(const struct tt_def *def, const void *from, u64 *saved);

/* The two steps of fetching, in order. The second returns the end of the words. */
void tt_fetch_integers(struct tt_fetch *fetch);
u64 *tt_fetch_strings(struct tt_fetch *fetch);

/* After both: the bytes that were kept of the string that is argument @index. */
const char *tt_fetched_string(const struct tt_fetch *fetch, unsigned int index, size_t *len);

#endif /* _TT_PROBE_FETCH_H */
