// SPDX-License-Identifier: GPL-2.0
#include "added/clocks.h"

#define TRIES	3

u64 clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

/* A reading can be slow or be interrupted, so this takes the quickest of several. */
struct tt_clocks read_clocks(void)
{
	struct tt_clocks best = {};
	u64 tightest = ~0ULL;

	for (int i = 0; i < TRIES; i++) {
		u64 before = read_counter(), mono = clock_ns(CLOCK_MONOTONIC);
		u64 raw = clock_ns(CLOCK_MONOTONIC_RAW), real = clock_ns(CLOCK_REALTIME);
		u64 width = read_counter() - before;

		if (width < tightest) {
			tightest = width;
			best = (struct tt_clocks){ before + width / 2, raw, mono, real };
		}
	}
	return best;
}
