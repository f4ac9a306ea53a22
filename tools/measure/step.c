// SPDX-License-Identifier: GPL-2.0
#include "measure/step.h"

/* So many different times hardly have a common divisor by chance. */
#define ENOUGH_TIMES	12

/* Within a tick of a multiple means little for a smaller step. */
#define MIN_UNEVEN_STEP	5

/* An uneven step is believed if the times would fit it by chance less often than this. */
#define MAX_CHANCE	1e-4

/**
 * struct readings - what the passes say about the counter
 * @times: their different lengths in ticks, sorted
 * @count: entries in @times
 * @start_divisor: the greatest common divisor of the distances between their starts
 */
struct readings {
	double *times;
	size_t count;
	uint64_t start_divisor;
};

static uint64_t gcd(uint64_t a, uint64_t b)
{
	return b ? gcd(b, a % b) : a;
}

static void add_passes(struct readings *r, const struct pass *passes, size_t count)
{
	size_t i;

	for (i = 0; i < count; i++) {
		APPEND(r->times, r->count) = passes[i].ticks;
		r->start_divisor = gcd(r->start_divisor, passes[i].start - passes->start);
	}
}

static struct readings gather(const struct series *series, size_t count)
{
	struct readings r = {};
	size_t i, all;

	for (; count--; series++) {
		for (i = 0; i < series->count; i++) {
			const struct round *round = &series->rounds[i];

			add_passes(&r, round->passes[false], round->count[false]);
			add_passes(&r, round->passes[true], round->count[true]);
		}
	}

	all = r.count;
	if (all)
		sort_values(r.times, all);
	for (i = 0, r.count = 0; i < all; i++) {
		if (!r.count || r.times[i] != r.times[r.count - 1])
			r.times[r.count++] = r.times[i];
	}
	return r;
}

/*
 * A step of a whole number of ticks divides every time. If there are few
 * different times, as under instruction counting, it must divide the distances
 * between the starts too. Those are not always asked, since two starts may
 * come from the counters of different CPUs.
 */
static uint64_t even_step(const struct readings *r)
{
	uint64_t step = r->count < ENOUGH_TIMES ? r->start_divisor : 0;
	size_t i;

	for (i = 0; i < r->count; i++)
		step = gcd(step, r->times[i]);
	return step ?: 1;
}

/*
 * Look for a step between @low and @high such that each time is within a tick
 * of a multiple of it. Each time narrows the range. Returns 0 if there is none.
 */
static double fit_step(const double *times, size_t count, double low, double high)
{
	double chance = 1;
	size_t i;

	for (i = 1; i < count; i++) {
		uint64_t most = (times[i] + 1) / low;
		double from = (times[i] - 1) / most, to = (times[i] + 1) / most;

		if (from > high)
			return 0;
		/* This time is so long that more than one multiple could fit it. */
		if ((most - 1) * high >= times[i] - 1)
			break;
		if (times[i] - times[i - 1] > 2)
			chance *= (most * (high - low) + 2) / low;
		low = from > low ? from : low;
		high = to < high ? to : high;
	}
	return chance < MAX_CHANCE ? (low + high) / 2 : 0;
}

/* The shortest time is one step, or two, and so on. Returns 0 if no such step fits the others. */
static double uneven_step(const struct readings *r)
{
	const double *times = r->times;
	size_t count = r->count;
	double step = 0;
	uint64_t n;

	/* A pass may have seen no step at all. */
	for (; count && *times <= 1; count--)
		times++;
	for (n = 1; count && !step && *times >= n * MIN_UNEVEN_STEP; n++)
		step = fit_step(times, count, (*times - 1) / n, (*times + 1) / n);
	return step;
}

double counter_step(const struct series *series, size_t count)
{
	struct readings r = gather(series, count);
	double even = even_step(&r), uneven = uneven_step(&r);

	free(r.times);
	return uneven > even + 1 ? uneven : even;
}
