// SPDX-License-Identifier: GPL-2.0
/* The counter's rate, on a machine whose firmware may state a wrong one. */
#include "check.h"
#include "kernel.h"
#include "ring/clock.h"

/* A reading takes some time, and one in four is interrupted. */
u64 native_counter(void)
{
	static unsigned int readings;

	native_ns += ++readings % 4 ? 20 : 50000;
	return mul_u64_u64_div_u64(native_ns, native_hz, NSEC_PER_SEC);
}

static int init(u64 hz, u64 stated)
{
	native_hz = hz;
	native_stated_hz = stated;
	return tt_clock_init();
}

int main(void)
{
	static const u64 rates[] = { 1000000, 19200000, 24000000, 62500000, 1000000000 };

	for (const u64 *hz = rates; hz < rates + ARRAY_SIZE(rates); hz++) {
		const u64 near[] = { *hz, *hz + *hz / 200, *hz - *hz / 200 };
		const u64 wrong[] = { 0, *hz / 50, *hz - *hz / 50, *hz + *hz / 50, *hz * 4 };

		for (int i = 0; i < ARRAY_SIZE(near); i++)
			check(!init(*hz, near[i]) && tt_clock_hz == near[i],
			      "%llu Hz, though %llu is near enough", tt_clock_hz, near[i]);
		for (int i = 0; i < ARRAY_SIZE(wrong); i++)
			check(!init(*hz, wrong[i]) && abs((s64)(tt_clock_hz - *hz)) <= *hz / 10000,
			      "%llu Hz, for %llu stated as %llu", tt_clock_hz, *hz, wrong[i]);
	}
	check(init(0, 0) == -ENODEV, "%llu Hz, though nothing tells a rate", tt_clock_hz);
	puts("done");
	return 0;
}
