// SPDX-License-Identifier: GPL-2.0
/* The functions behind kernel.h that both machines share. */
#include "kernel.h"

unsigned long native_percpu_offset;
unsigned int nr_cpu_ids;
__weak struct task_struct *current = &(struct task_struct){};
__thread unsigned int native_cpu;

u64 native_ns;
struct work_struct *native_work[NATIVE_MAX_CPUS];
unsigned long native_offline;
struct syscore_ops *native_syscore;
struct notifier_block *native_module_notifier;

void native_set_cpus(unsigned int cpus)
{
	static char areas[NATIVE_MAX_CPUS][4096] __attribute__((__aligned__(4096)));
	extern char __start_percpu[];

	assert(cpus <= NATIVE_MAX_CPUS);
	nr_cpu_ids = cpus;
	native_percpu_offset = (unsigned long)areas - (unsigned long)__start_percpu;
}

u64 native_clock(void)
{
	return native_ns;
}

u64 sched_clock(void)
{
	return native_ns;
}

u64 local_clock(void)
{
	return native_ns;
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

size_t bitmap_find_next_zero_area(const bool *map, size_t size, size_t start, size_t count,
				  size_t align_mask)
{
	const bool *taken;

	for (; start + count <= size; start = taken - map + 1) {
		const bool *vacant = memchr(map + start, false, size - start);

		if (!vacant || vacant + count > map + size)
			break;
		taken = memchr(vacant, true, count);
		if (!taken)
			return vacant - map;
	}
	return size + 1;
}

void native_run_work(void)
{
	unsigned int own = native_cpu;

	for_each_possible_cpu(native_cpu) {
		struct work_struct *work = xchg(&native_work[native_cpu], NULL);

		if (work)
			work->func(work);
	}
	native_cpu = own;
}
