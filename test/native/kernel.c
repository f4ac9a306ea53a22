// SPDX-License-Identifier: GPL-2.0
/* The functions behind kernel.h, and the parts of the module that need a real kernel. */
#include "kernel.h"

#include "ring/clock.h"
#include "output/crash.h"
#include "output/dump.h"
#include "cost/measure.h"
#include "probe/registry.h"
#include "proc/proc.h"

unsigned long native_percpu_offset;
unsigned int nr_cpu_ids;
__thread unsigned int native_cpu;

void native_boot(unsigned int cpus, unsigned int slots)
{
	static char areas[NATIVE_MAX_CPUS][4096] __attribute__((__aligned__(4096)));
	extern char __start_percpu[];

	assert(cpus <= NATIVE_MAX_CPUS);
	nr_cpu_ids = cpus;
	native_percpu_offset = (unsigned long)areas - (unsigned long)__start_percpu;
	*(unsigned int *)param_events_per_cpu = slots;
	assert(!native_load());
}

struct new_utsname *init_utsname(void)
{
	static struct new_utsname name = { "a host\n", "native", "0" };

	return &name;
}

u32 jhash(const void *key, u32 len, u32 seed)
{
	while (len--)
		seed = seed * 31 + ((const u8 *)key)[len];
	return seed;
}

void sort_r(void *base, size_t count, size_t size,
	    int (*compare)(const void *, const void *, const void *), void *swap, const void *priv)
{
	int compare_r(const void *a, const void *b, void *arg);

	qsort_r(base, count, size, (typeof(&compare_r))compare, (void *)priv);
}

u64 tt_clock_hz(void)
{
	return 512000000;
}

const char *tt_clock_name(void)
{
	return "native counter";
}

void tt_clocks_read(struct tt_clocks *clocks)
{
	*clocks = (struct tt_clocks) { };
}

#define ABSENT(part)	void tt_##part##_exit(void) { } int tt_##part##_init(void) { return 0; }

ABSENT(probes)
ABSENT(dump)
ABSENT(crash)
ABSENT(proc)
ABSENT(measure)

void tt_probe_format(struct tt_line *line, const struct tt_event *event)
{
	abort();
}

u64 tt_probes_missed(void)
{
	return 0;
}

void tt_probes_emptied(void)
{
}
