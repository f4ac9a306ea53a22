// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "measure/series.h"

_Static_assert(ROUNDS >= MIN_ROUNDS, "too few rounds for a confidence interval");

static int compare_starts(const void *a, const void *b)
{
	const struct pass *x = a, *y = b;

	return (x->start > y->start) - (x->start < y->start);
}

int round_parse(struct round *round, char *reply)
{
	char *line, word[16];
	struct pass pass;
	int probed;

	*round = (struct round){};
	while ((line = next_line(&reply))) {
		if (sscanf(line, "mechanism %15s", word) == 1) {
			if (mechanism_parse(&round->mechanism, word))
				return -1;
			continue;
		}
		if (sscanf(line, "%15s %" SCNu64 " %" SCNu64, word, &pass.start, &pass.ticks) != 3)
			return fail("the module's timings have a strange line: %s", line);
		probed = !strcmp(word, "probed");
		APPEND(round->passes[probed], round->count[probed]) = pass;
	}

	/* Passes on different CPUs need not end in the order in which they began. */
	for (probed = 0; probed < 2; probed++) {
		if (round->count[probed])
			qsort(round->passes[probed], round->count[probed], sizeof(pass),
			      compare_starts);
	}
	return 0;
}

size_t round_print(const struct round *round, FILE *out)
{
	static const char * const labels[] = { "No probe", "Time" };
	int probed;
	size_t i;

	for (probed = 0; probed < 2; probed++) {
		const struct pass *passes = round->passes[probed];

		if (probed)
			fprintf(out, "%" PRIu64 " [C00] timediff: mechanism=%s\n", passes->start,
				mechanism_names[round->mechanism]);
		for (i = 0; i < round->count[probed]; i++)
			fprintf(out, "%" PRIu64 " [C00] %s Diff = 0x%" PRIx64 "\n", passes[i].start,
				labels[probed], passes[i].ticks);
	}
	return round->count[false] + 1 + round->count[true];
}

void series_sum_up(struct series *series, double tick_ns, double step_ns)
{
	double *all[2] = {}, medians[2], nets[ROUNDS];
	size_t count[2] = {}, r, i;
	int probed;

	for (r = 0; r < series->count; r++) {
		const struct round *round = &series->rounds[r];

		for (probed = 0; probed < 2; probed++) {
			size_t first = count[probed], n = round->count[probed];

			for (i = 0; i < n; i++)
				APPEND(all[probed], count[probed]) =
					round->passes[probed][i].ticks * tick_ns;
			sort_values(all[probed] + first, n);
			medians[probed] = median(all[probed] + first, n);
		}
		nets[r] = medians[true] - medians[false];
		for (i = series->passes; i < count[true]; i++)
			APPEND(series->net_passes, series->passes) = all[true][i] - medians[false];
	}

	sort_values(nets, series->count);
	series->net = estimate_median(nets, series->count, step_ns);
	sort_values(series->net_passes, series->passes);

	for (probed = 0; probed < 2; probed++)
		sort_values(all[probed], count[probed]);
	series->no_probe = median(all[false], count[false]);
	series->median = median(all[true], count[true]);
	series->p99 = percentile(all[true], count[true], 99);
	free(all[false]);
	free(all[true]);
}
