// SPDX-License-Identifier: GPL-2.0
/* The rings' memory, and the switch that turns all recording on and off. */
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/rcupdate.h>
#include <linux/slab.h>
#include <linux/smp.h>

#include "ring/ring.h"

#define MIN_SLOTS	64
#define MAX_SLOTS	(1 << 24)

DEFINE_PER_CPU_ALIGNED(struct tt_ring, tt_ring);
EXPORT_PER_CPU_SYMBOL_GPL(tt_ring);

/* False until the rings exist, so that built-in code may call tt_record() early in the boot. */
DEFINE_STATIC_KEY_FALSE(tt_enabled);
EXPORT_SYMBOL_GPL(tt_enabled);

unsigned int tt_events_per_cpu = 16384;
module_param_named(events_per_cpu, tt_events_per_cpu, uint, 0444);
MODULE_PARM_DESC(events_per_cpu, "Slots in each CPU's ring, 64 to 16777216 (default 16384)");

static atomic_t times_off;

/* Patch every call site in or out. */
void tt_rings_switch(bool on)
{
	if (on) {
		static_branch_enable(&tt_enabled);
	} else {
		atomic_inc(&times_off);
		static_branch_disable(&tt_enabled);
	}
}

unsigned int tt_rings_times_off(void)
{
	return atomic_read(&times_off);
}

/* The events that were offered while frozen, on all CPUs, since the load. */
unsigned long tt_rings_dropped(void)
{
	unsigned long dropped = 0;
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		dropped += READ_ONCE(per_cpu(tt_ring, cpu).dropped);
	return dropped;
}

/*
 * Wait for the writers that did not see a freeze (C in writer.h). The grace
 * period is expedited because nothing is recorded meanwhile. RCU does not watch
 * idle and entry code, but that code has interrupts off, so the IPI waits for it.
 */
void tt_drain(void)
{
	synchronize_rcu_expedited();
	kick_all_cpus_sync();
}

void tt_rings_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		kvfree(per_cpu(tt_ring, cpu).slots);
}

/* Every possible CPU gets a ring, so hotplug needs no code and loses no event. */
int tt_rings_init(void)
{
	unsigned long size, need, have;
	unsigned int cpu;

	if (tt_events_per_cpu < MIN_SLOTS || tt_events_per_cpu > MAX_SLOTS) {
		pr_err("events_per_cpu=%u is not between %u and %u\n",
		       tt_events_per_cpu, MIN_SLOTS, MAX_SLOTS);
		return -EINVAL;
	}
	tt_events_per_cpu = roundup_pow_of_two(tt_events_per_cpu);
	size = tt_events_per_cpu * sizeof(struct tt_slot);

	/* Refuse rather than wake the OOM killer. A crash and a read each index the rings. */
	need = (size + 2 * tt_events_per_cpu * sizeof(u32)) * num_possible_cpus();
	have = si_mem_available() << PAGE_SHIFT;
	if (need > have) {
		pr_err("events_per_cpu=%u needs %lu MiB for %u CPUs, but only %lu MiB of memory is available\n",
		       tt_events_per_cpu, need >> 20, num_possible_cpus(), have >> 20);
		return -ENOMEM;
	}

	for_each_possible_cpu(cpu) {
		struct tt_ring *ring = &per_cpu(tt_ring, cpu);

		ring->mask = size - 1;
		ring->slots = kvzalloc_node(size, GFP_KERNEL | __GFP_NOWARN, cpu_to_node(cpu));
		if (!ring->slots) {
			tt_rings_exit();
			return -ENOMEM;
		}
		/* A seq of 0 would say that position 0 has been committed. No position is odd. */
		tt_ring_slot(ring, 0)->seq = 1;
	}
	atomic64_or(size - 1, &tt_freeze_word);
	return 0;
}
