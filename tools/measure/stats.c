// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "measure/stats.h"

/* Two such risks, one on each side of a ratio, make the 5% of its interval. */
#define RISK		0.025

/* An interval whose ends are further apart than this factor says too little. */
#define WIDEST_RATIO	3

static int compare(const void *a, const void *b)
{
	double x = *(const double *)a, y = *(const double *)b;

	return (x > y) - (x < y);
}

void sort_values(double *values, size_t n)
{
	qsort(values, n, sizeof(*values), compare);
}

double median(const double *sorted, size_t n)
{
	return (sorted[(n - 1) / 2] + sorted[n / 2]) / 2;
}

double percentile(const double *sorted, size_t n, unsigned int percent)
{
	size_t rank = (n * percent + 99) / 100;

	return sorted[rank ? rank - 1 : 0];
}

/*
 * Each round is below the true median as often as a coin shows heads. So the
 * interval that leaves out k rounds at each end misses it as often as there
 * are at most k heads, or at most k tails.
 */
static size_t rounds_to_leave_out(size_t rounds)
{
	double exactly = 1, at_most;
	size_t k;

	for (k = 0; k < rounds; k++)
		exactly /= 2;
	at_most = exactly;
	for (k = 0; ; k++) {
		exactly = exactly * (rounds - k) / (k + 1);
		at_most += exactly;
		if (2 * at_most > RISK)
			return k;
	}
}

struct estimate estimate_median(const double *sorted, size_t rounds, double resolution)
{
	size_t k = rounds_to_leave_out(rounds);

	return (struct estimate){
		.value = median(sorted, rounds),
		.low = sorted[k] - resolution,
		.high = sorted[rounds - 1 - k] + resolution,
	};
}

bool estimate_is_conclusive(struct estimate e)
{
	return e.low > 0 && e.high <= WIDEST_RATIO * e.low;
}

struct estimate estimate_difference(struct estimate a, struct estimate b)
{
	return (struct estimate){ a.value - b.value, a.low - b.high, a.high - b.low };
}

bool estimate_ratio(struct estimate a, struct estimate b, struct estimate *ratio)
{
	if (a.low <= 0 || b.low <= 0)
		return false;
	*ratio = (struct estimate){ a.value / b.value, a.low / b.high, a.high / b.low };
	return estimate_is_conclusive(*ratio);
}

double estimate_least_ratio(struct estimate a, struct estimate b)
{
	return a.low > 0 && b.high > 0 ? a.low / b.high : 0;
}

static double round_down(double value, double step)
{
	double near = (long long)(value / step) * step;

	return near > value ? near - step : near;
}

struct bins choose_bins(double low, double high, double resolution)
{
	/* Widths of 1, 2, 5, 10, 20 and so on. */
	static const double growth[] = { 2, 2.5, 2 };
	struct bins bins = { .width = 1 };
	size_t i;

	for (i = 0; ; i++) {
		bins.low = round_down(low, bins.width);
		bins.count = (size_t)((high - bins.low) / bins.width) + 2;
		if (bins.width >= resolution && bins.count <= MAX_BINS)
			return bins;
		bins.width *= growth[i % 3];
	}
}

size_t bin_of(const struct bins *bins, double value)
{
	double place = (value - bins->low) / bins->width;

	if (place < 0)
		return 0;
	return place < bins->count ? (size_t)place : bins->count - 1;
}
