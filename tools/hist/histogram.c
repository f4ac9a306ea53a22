// SPDX-License-Identifier: GPL-2.0
#include "hist/histogram.h"

#define STEPS		100

#define DECADE(ns)	(ns), 2 * (ns), 5 * (ns)
#define DECADES(ns)	DECADE(ns), DECADE(10 * (ns)), DECADE(100 * (ns))

static const u64 edges[HISTOGRAM_BINS + 1] = {
	0, DECADES(10), DECADES((u64)1e4), DECADES((u64)1e7), DECADES((u64)1e10),
	DECADES((u64)1e13), DECADES((u64)1e16), (u64)1e19,
};

u64 histogram_edge(unsigned int bin)
{
	return edges[bin];
}

static u64 step_in(unsigned int bin)
{
	return (edges[bin + 1] - edges[bin]) / STEPS ?: 1;
}

void histogram_add(struct histogram *h, u64 ns)
{
	unsigned int bin = h->latest;

	ns = min(ns, edges[HISTOGRAM_BINS] - 1);
	while (ns < edges[bin])
		bin--;
	while (ns >= edges[bin + 1])
		bin++;
	if (!h->steps[bin])
		h->steps[bin] = allocated(calloc(STEPS, sizeof(u64)));
	h->steps[bin][(ns - edges[bin]) / step_in(bin)]++;
	h->latest = bin;
	h->least = h->calls++ ? min(h->least, ns) : ns;
	h->most = max(h->most, ns);
	h->sum += ns;
}

void histogram_free(struct histogram *h)
{
	for (unsigned int bin = 0; bin < HISTOGRAM_BINS; bin++)
		free(h->steps[bin]);
}

u64 histogram_calls_in(const struct histogram *h, unsigned int bin)
{
	u64 calls = 0;

	for (unsigned int i = 0; h->steps[bin] && i < STEPS; i++)
		calls += h->steps[bin][i];
	return calls;
}

/* By nearest rank, as in the reports. */
u64 histogram_quantile(const struct histogram *h, unsigned int thousandths)
{
	u64 above = h->calls * (1000 - thousandths) / 1000, passed = 0;

	for (unsigned int bin = 0; above && bin < HISTOGRAM_BINS; bin++) {
		for (unsigned int i = 0; h->steps[bin] && i < STEPS; i++) {
			u64 middle = edges[bin] + i * step_in(bin) + step_in(bin) / 2;

			passed += h->steps[bin][i];
			if (passed >= h->calls - above)
				return middle < h->least ? h->least : min(middle, h->most);
		}
	}
	return h->most;
}
