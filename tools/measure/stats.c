// SPDX-License-Identifier: GPL-2.0
#include "measure/stats.h"
#include "util.h"

/* An interval whose ends are further apart than this factor says too little. */
#define WIDEST_RATIO	3

#define STEP_TIMINGS	16384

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

/*
 * A counter need not move one tick at a time. Some move two, and some are brought up to date
 * every 10 ns, by 35 or 36 ticks. A time can be off by that step, however many passes agree on it.
 * The times of delays of every length then lie in clusters, which are a step apart.
 */
double counter_step(u64 (*counter)(void))
{
	static double times[STEP_TIMINGS];
	double *first = times + STEP_TIMINGS / 20, *last = times + STEP_TIMINGS * 19 / 20;
	double squares = 0, steps = 0;

	for (int i = 0; i < STEP_TIMINGS; i++) {
		u64 start = counter();

		/* With two loops, whose turns differ by one instruction, no length is left out. */
		for (int n = i % 1021; n; n--)
			asm volatile("");
		for (int n = i % 16; n; n--)
			asm volatile("nop");
		times[i] = counter() - start;
	}
	sort_values(times, STEP_TIMINGS);

	/* A gap parts two clusters if it is over half as wide as that around an average tick. */
	for (double *t = first; t < last; t++)
		squares += (t[1] - t[0]) * (t[1] - t[0]);
	for (double *t = first; t < last; t++)
		steps += 2 * (t[1] - t[0]) * (*last - *first) > squares;
	return steps ? (*last - *first) / steps : 1;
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

void rows_sum_up(struct row *rows, size_t count, double tick_ns, double step_ns)
{
	for (struct row *row = rows; row < rows + count; row++) {
		if (row->count == ROUNDS)
			sum_up(row, tick_ns, step_ns);
		else
			row->count = 0;
	}
}
