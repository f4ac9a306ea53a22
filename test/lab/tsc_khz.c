// SPDX-License-Identifier: GPL-2.0
/* Print the rate of an x86 host's time-stamp counter, in kHz. */
#include <stdio.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

struct sample {
	unsigned long long ticks;
	double ms;
};

/* The tightest of many tries, since any one of them may be preempted. */
static struct sample sample(void)
{
	unsigned long long tightest = -1;
	struct sample best = {};

	for (int i = 0; i < 100; i++) {
		unsigned long long before = __rdtsc(), width;
		struct timespec now;

		clock_gettime(CLOCK_MONOTONIC_RAW, &now);
		width = __rdtsc() - before;
		if (width < tightest) {
			tightest = width;
			best.ticks = before;
			best.ms = now.tv_sec * 1e3 + now.tv_nsec / 1e6;
		}
	}
	return best;
}

int main(void)
{
	struct sample start = sample(), end;

	usleep(50000);
	end = sample();
	printf("%.0f\n", (end.ticks - start.ticks) / (end.ms - start.ms));
	return 0;
}
