/* SPDX-License-Identifier: GPL-2.0 */
/* The timings of one kind of probe, round by round, and what they come to. */
#ifndef TT_ROW_H
#define TT_ROW_H

#include "measure/stats.h"

/**
 * struct row - the rounds of one kind of probe; times are in ns
 * @rounds: as measured
 * @missing: why a row that only the built-in site has was not measured, or NULL
 * @count: entries in @rounds; rows_sum_up() fills in the members below
 * @passes: the number of passes with the probe
 * @median: of those passes
 * @p99: of those passes
 * @no_probe: the median of the passes without
 * @net: the probe's cost. Each round gives the difference of its two medians, in
 *	which drift between rounds cancels; this is the median of those differences.
 * @net_passes: each pass with the probe, less its round's median without one; sorted
 */
struct row {
	struct tt_round *rounds[ROUNDS];
	const char *missing;
	size_t count;
	size_t passes;
	double median;
	double p99;
	double no_probe;
	struct estimate net;
	double *net_passes;
};

/* A row that lacks a round is emptied. Returns the counter's step in ns, which widens each @net. */
double rows_sum_up(struct row *rows, size_t count, double tick_ns);

#endif
