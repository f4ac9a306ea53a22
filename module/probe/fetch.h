/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a probe's arguments at a hit. Safe in any context. */
#ifndef _TT_PROBE_FETCH_H
#define _TT_PROBE_FETCH_H

#include "common/parse/def.h"

/**
 * struct tt_input - what a source knows at a hit; small enough to pass in registers
 * @values: for a tracepoint, its parameters in a row. For code, the registers as
 *	in &struct pt_regs. If tt_needs_only_parameters(), only those of the
 *	parameters and of the result need be there.
 * @caller: for a tracepoint, where its handler returns to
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
 */
struct tt_fetch {
	const struct tt_def *def;
	const void *from;
	const u64 *saved;
	u64 *values;
	u32 faults;
	u64 duration;
};

/* At the entry of a return probe's function: save each $argN in its argument's word. */
void tt_fetch_parameters(const struct tt_def *def, const void *from, u64 *saved);

/* The two steps of fetching, in order. The second returns the end of the words. */
void tt_fetch_integers(struct tt_fetch *fetch);
u64 *tt_fetch_strings(struct tt_fetch *fetch);

/* After both: the bytes that were kept of the string that is argument @index. */
const char *tt_fetched_string(const struct tt_fetch *fetch, unsigned int index, size_t *len);

#endif /* _TT_PROBE_FETCH_H */
