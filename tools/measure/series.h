/* SPDX-License-Identifier: GPL-2.0 */
/* The timings of one kind of probe, round by round, and what they come to. */
#ifndef TT_SERIES_H
#define TT_SERIES_H

#include <stdio.h>

#include "measure/function.h"
#include "measure/stats.h"

#define ROUNDS	10

/* One timed pass, in the counter's ticks. */
struct pass {
	uint64_t start;
	uint64_t ticks;
};

/**
 * struct round - passes without a probe and then with one, as the module timed them
 * @mechanism: what the probe was, before and after its passes
 * @passes: [false] without the probe and [true] with it, each in order of time
 * @count: entries in each of @passes
 */
struct round {
	enum mechanism mechanism;
	struct pass *passes[2];
	size_t count[2];
};

int round_parse(struct round *round, char *reply);

/* Print a round as "timediff" would have recorded it. Returns the number of events. */
size_t round_print(const struct round *round, FILE *out);

/**
 * struct series - the rounds of one kind of probe; times are in ns
 * @rounds: as measured
 * @count: entries in @rounds; series_sum_up() fills in the members below
 * @passes: the number of passes with the probe
 * @median: of those passes
 * @p99: of those passes
 * @no_probe: the median of the passes without
 * @net: the probe's cost. Each round gives the difference of its two medians, in
 *	which drift between rounds cancels; this is the median of those differences.
 * @net_passes: each pass with the probe, less its round's median without one; sorted
 */
struct series {
	struct round rounds[ROUNDS];
	size_t count;
	size_t passes;
	double median;
	double p99;
	double no_probe;
	struct estimate net;
	double *net_passes;
};

/* The interval of the net cost is widened by @step_ns each way; see step.h. */
void series_sum_up(struct series *series, double tick_ns, double step_ns);

#endif
