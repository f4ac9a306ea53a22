/* SPDX-License-Identifier: GPL-2.0 */
/* Statistics that assume nothing about the distribution, for times never follow one. */
#ifndef TT_STATS_H
#define TT_STATS_H

#include "common/measure.h"

#define ROUNDS	10

/* A value with its confidence interval. */
struct estimate {
	double value;
	double low;
	double high;
};

void sort_values(double *values, size_t n);

/* Of @n > 0 sorted values. It is by nearest rank, and so is one of them. */
double percentile(const double *sorted, size_t n, unsigned int percent);

/* The median of the rounds' results, with 97.8% confidence. Each may be off by @step. */
struct estimate estimate_median(const double sorted[ROUNDS], double step);

/* Whether a cost is surely above zero, with an interval narrow enough to say something. */
bool estimate_is_conclusive(struct estimate e);

/* @a less @b, with an interval that holds whenever both of theirs do. */
struct estimate estimate_difference(struct estimate a, struct estimate b);

/* @a over @b, with 95% confidence or more. False if noise leaves it inconclusive. */
bool estimate_ratio(struct estimate a, struct estimate b, struct estimate *ratio);

/* How many ticks @counter moves at a time. */
double counter_step(u64 (*counter)(void));

/**
 * struct bins - the equal steps of a histogram
 * @low: where the first begins, though it takes all that is below too
 * @width: the step
 * @count: how many; the last takes all that is above
 */
struct bins {
	double low;
	double width;
	size_t count;
};

#define MAX_BINS	16

/* Round steps of at least @resolution, with @low in the first and @high before the last. */
struct bins choose_bins(double low, double high, double resolution);
size_t bin_of(const struct bins *bins, double value);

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

/* A row that lacks a round is emptied. The counter's step widens each @net. */
void rows_sum_up(struct row *rows, size_t count, double tick_ns, double step_ns);

#endif
