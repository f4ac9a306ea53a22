/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Any number of durations, in bounded memory. The *bins* are what the user sees: they begin
 * at 0, 10, 20, 50, 100, 200 ns and so on. Within its bin, a duration is counted in one of a
 * hundred equal steps, whose middle is off by 0.75% at most.
 */
#ifndef TT_HIST_HISTOGRAM_H
#define TT_HIST_HISTOGRAM_H

#include "util.h"

#define HISTOGRAM_BINS	55	/* to 1e19 ns, where 64 bits end */

/**
 * struct histogram - a histogram; it starts as zeros
 * @calls: how many durations it has
 * @sum: of those, in ns
 * @least: the shortest
 * @most: the longest
 * @latest: the bin of the latest, near which the next is likely to be
 * @steps: the counts in each bin, or NULL for a bin that is empty
 */
struct histogram {
	u64 calls;
	double sum;
	u64 least;
	u64 most;
	unsigned int latest;
	u64 *steps[HISTOGRAM_BINS];
};

void histogram_add(struct histogram *h, u64 ns);
void histogram_free(struct histogram *h);

/* Where a bin begins, in ns; with %HISTOGRAM_BINS, where the last ends. */
u64 histogram_edge(unsigned int bin);
u64 histogram_calls_in(const struct histogram *h, unsigned int bin);

/* The duration that so many thousandths of the calls do not exceed. There must be a call. */
u64 histogram_quantile(const struct histogram *h, unsigned int thousandths);

#endif
