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

/* How many times @b that @a is at least, with that confidence; or 0. @b may be next to nothing. */
double estimate_least_ratio(struct estimate a, struct estimate b);

u64 gcd(u64 a, u64 b);

/*
 * A counter need not move one tick at a time. Some move two, and some are brought up to date
 * every 10 ns, by 35 or 36 ticks. A time can be off by that step, however many passes agree on it.
 * Find the step from their @times, which this spoils, and a divisor of the gaps between starts.
 */
double counter_step(double *times, size_t count, u64 start_divisor);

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

#endif
