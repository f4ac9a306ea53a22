/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a probe's arguments at a hit. Safe in any context. */
#ifndef _TT_PROBE_FETCH_H
#define _TT_PROBE_FETCH_H

#include "common/parse/def.h"

struct pt_regs;

/**
 * struct tt_input - what a source knows at a hit; small enough to pass in registers
 * @values: the registers, as in &struct pt_regs; if tt_needs_only_parameters(), only
 *	those of the parameters and of the result need be there
 * @in_row: @values are the parameters in a row instead, on the stack of the source's handler.
 *	A call chain is walked from that handler, for want of registers.
 */
struct tt_input {
	const void *values;
	bool in_row;
};

/**
 * struct tt_fetch - the arguments of one hit
 * @def: the probe's definition
 * @from: &tt_input.values; or for $fields, those
 * @saved: in a return probe, what tt_fetch_parameters() saved; else NULL
 * @values: a word for each argument, and room behind them for the strings
 * @faults: bit N is set if argument N could not be read
 * @in_row: as in &struct tt_input
 * @duration: in a return probe, of the call, in ns
 */
struct tt_fetch {
	const struct tt_def *def;
	const void *from;
	const u64 *saved;
	u64 *values;
	u32 faults;
	bool in_row;
	u64 duration;
};

/* At the entry of a return probe's function: save each $argN in its argument's word. */
void tt_fetch_parameters(const struct tt_def *def, const void *from, u64 *saved);

/* The word that argument @index starts from. */
u64 tt_fetch_origin(const struct tt_fetch *fetch, unsigned int index);

/* Make an integer of the word that @arg starts from. Only a stack slot needs @regs. */
bool tt_fetch_follow(const struct tt_arg *arg, struct pt_regs *regs, u64 *value);

/* The two steps of fetching, in order. The second returns the end of the words. */
void tt_fetch_integers(struct tt_fetch *fetch);
u64 *tt_fetch_strings(struct tt_fetch *fetch);

/* After both: the bytes that were kept of the string that is argument @index. */
const char *tt_fetched_string(const struct tt_fetch *fetch, unsigned int index, size_t *len);

#endif /* _TT_PROBE_FETCH_H */
