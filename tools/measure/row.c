// SPDX-License-Identifier: GPL-2.0
#include "measure/row.h"
#include "util.h"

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
