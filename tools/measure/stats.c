// SPDX-License-Identifier: GPL-2.0
/*
 * tt overhead must work without Python, and ttreport without tt. So ttreport has the ratio's
 * interval (stats.py) and the counter's step (step.py) too, and
 * test/unit/test_overhead.py holds both to the same figures.
 */
#include "measure/stats.h"
#include "util.h"

/* An interval whose ends are further apart than this factor says too little. */
#define WIDEST_RATIO	3

/* So many different times hardly have a common divisor by chance. */
#define ENOUGH_TIMES	12

/* Within a tick of a multiple means little for a smaller step. */
#define MIN_UNEVEN_STEP	5

/* An uneven step is believed if the times would fit it by chance less often than this. */
#define MAX_CHANCE	1e-4

static int compare(const void *a, const void *b)
{
	double x = *(const double *)a, y = *(const double *)b;

	return (x > y) - (x < y);
}

void sort_values(double *values, size_t n)
{
	qsort(values, n, sizeof(*values), compare);
}

double percentile(const double *sorted, size_t n, unsigned int percent)
{
	size_t rank = (n * percent + 99) / 100;

	return sorted[rank ? rank - 1 : 0];
}

/*
 * Each round is below the true median as often as a coin shows heads. So without the lowest
 * and the highest of ten, their range misses it in 2 * (1 + 10) of 1024 cases.
 */
struct estimate estimate_median(const double sorted[ROUNDS], double step)
{
	_Static_assert(ROUNDS == 10, "the interval leaves out one round at each end");
	return (struct estimate){ tt_median(sorted, ROUNDS), sorted[1] - step, sorted[8] + step };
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

static u64 gcd(u64 a, u64 b)
{
	return b ? gcd(b, a % b) : a;
}

/*
 * Look for a step between @low and @high such that each time is within a tick
 * of a multiple of it. Each time narrows the range. Returns 0 if there is none.
 */
static double fit_step(const double *times, size_t count, double low, double high)
{
	double chance = 1;

	for (size_t i = 1; i < count; i++) {
		u64 most = (times[i] + 1) / low;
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

/*
 * A counter need not move one tick at a time. Some move two, and some are brought up to date
 * every 10 ns, by 35 or 36 ticks. A time can be off by that step, however many passes agree on it.
 * Find the step from their @times, which this spoils, and a divisor of the gaps between starts.
 */
static double counter_step(double *times, size_t count, u64 start_divisor)
{
	size_t different = 0;
	double uneven = 0;
	u64 even = 0;

	sort_values(times, count);
	for (size_t i = 0; i < count; i++) {
		even = gcd(even, times[i]);
		if (!i || times[i] != times[different - 1])
			times[different++] = times[i];
	}
	/* Two starts may be from two CPUs, so they count only if the times are too few. */
	even = gcd(even, different < ENOUGH_TIMES ? start_divisor : 0) ?: 1;

	/* A pass may have seen no step. The shortest other is one step, or two, and so on. */
	for (; different && *times <= 1; different--)
		times++;
	for (u64 n = 1; different && !uneven && *times >= n * MIN_UNEVEN_STEP; n++)
		uneven = fit_step(times, different, (*times - 1) / n, (*times + 1) / n);
	return uneven > even + 1 ? uneven : even;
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

	for (size_t i = 0; ; i++) {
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

static double step_of(const struct row *rows, size_t count)
{
	double *times = NULL, step;
	u64 start_divisor = 0;
	size_t all = 0;

	for (const struct row *row = rows; row < rows + count; row++) {
		for (size_t n = 0; n < 2 * row->count; n++) {
			const struct tt_pass *series = tt_passes(row->rounds[n / 2], n % 2);

			for (size_t i = 0; i < row->rounds[n / 2]->count[n % 2]; i++) {
				APPEND(times, all) = series[i].ticks;
				start_divisor = gcd(start_divisor, series[i].start - series->start);
			}
		}
	}
	step = counter_step(times, all, start_divisor);
	free(times);
	return step;
}

static double median(double *values, size_t n)
{
	sort_values(values, n);
	return tt_median(values, n);
}

static void sum_up(struct row *row, double tick_ns, double step_ns)
{
	double *all[2] = {}, medians[2], nets[ROUNDS];
	size_t count[2] = {};

	for (size_t r = 0; r < ROUNDS; r++) {
		const struct tt_round *round = row->rounds[r];

		for (int probed = 0; probed < 2; probed++) {
			double excess = probed * round->excess_ps / 1000.0;
			size_t n = round->count[probed];

			for (size_t i = 0; i < n; i++)
				APPEND(all[probed], count[probed]) =
					tt_passes(round, probed)[i].ticks * tick_ns - excess;
			medians[probed] = median(all[probed] + count[probed] - n, n);
		}
		nets[r] = medians[true] - medians[false];
		for (size_t i = row->passes; i < count[true]; i++)
			APPEND(row->net_passes, row->passes) = all[true][i] - medians[false];
	}

	sort_values(nets, ROUNDS);
	row->net = estimate_median(nets, step_ns);
	sort_values(row->net_passes, row->passes);
	row->no_probe = median(all[false], count[false]);
	row->median = median(all[true], count[true]);
	row->p99 = percentile(all[true], count[true], 99);
	free(all[false]);
	free(all[true]);
}

double rows_sum_up(struct row *rows, size_t count, double tick_ns)
{
	double step_ns = step_of(rows, count) * tick_ns;

	for (struct row *row = rows; row < rows + count; row++) {
		if (row->count == ROUNDS)
			sum_up(row, tick_ns, step_ns);
		else
			row->count = 0;
	}
	return step_ns;
}
