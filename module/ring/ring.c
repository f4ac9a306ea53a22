// SPDX-License-Identifier: GPL-2.0
/* The rings' memory, and the switch that turns the main rings on and off. */
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "ring/ring.h"

DEFINE_PER_CPU_ALIGNED(struct tt_ring, tt_ring);
EXPORT_PER_CPU_SYMBOL_GPL(tt_ring);

struct recordings_rings {
	struct {
		struct tt_ring ring;
	} ____cacheline_aligned of[TT_MAX_RECORDINGS];
};

static DEFINE_PER_CPU_ALIGNED(struct recordings_rings, recordings_rings);

/* Every event reads a freeze word, so they are kept apart from data that is often written. */
struct tt_rings tt_all_rings[TT_ALL_RINGS] __read_mostly = { { .ring = &tt_ring } };
EXPORT_SYMBOL_GPL(tt_all_rings);

/* False until the rings exist, so that built-in code may call tt_record() early in the boot. */
DEFINE_STATIC_KEY_FALSE(tt_enabled);
EXPORT_SYMBOL_GPL(tt_enabled);

static unsigned int events_per_cpu = 16384;
module_param(events_per_cpu, uint, 0444);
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

/* The events that were offered while frozen, on all CPUs, since the rings were made. */
unsigned long tt_rings_dropped(const struct tt_rings *rings)
{
	unsigned long dropped = 0;
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		dropped += READ_ONCE(per_cpu_ptr(rings->ring, cpu)->dropped);
	return dropped;
}

/*
 * A crash and a read each index the rings. The smallest are outside the budget, or the
 * main rings could not be recorded once memory is short.
 */
static size_t weight_of(unsigned int slots)
{
	if (slots == TT_MIN_SLOTS)
		return 0;
	return (PAGE_ALIGN(slots * sizeof(struct tt_slot)) + 2 * PAGE_ALIGN(slots * sizeof(u32))) *
	       num_possible_cpus();
}

void tt_rings_free(struct tt_ring_memory *memory)
{
	unsigned int cpu;

	tt_budget_give(weight_of(memory->slots));
	if (!memory->of_cpu)
		return;
	for_each_possible_cpu(cpu)
		if (!memory->is_lent)
			kvfree(memory->of_cpu[cpu]);
	kvfree(memory->of_cpu);
}

/* All but the slots themselves. They will take the place of so many @replaced ones. */
static int prepare(struct tt_ring_memory *memory, unsigned int slots, unsigned int replaced)
{
	struct tt_shortage shortage;

	*memory = (struct tt_ring_memory){};
	if (slots < TT_MIN_SLOTS || slots > TT_MAX_SLOTS) {
		snprintf(memory->why, sizeof(memory->why), "is not between %u and %u",
			 TT_MIN_SLOTS, TT_MAX_SLOTS);
		return -EINVAL;
	}
	slots = roundup_pow_of_two(slots);
	if (tt_budget_take(weight_of(slots), weight_of(replaced), &shortage)) {
		snprintf(memory->why, sizeof(memory->why), "on %u possible CPUs needs %s",
			 num_possible_cpus(), shortage.text);
		return -ENOMEM;
	}
	memory->slots = slots;

	snprintf(memory->why, sizeof(memory->why), "needs memory that the kernel did not give");
	memory->of_cpu = kvcalloc(nr_cpu_ids, sizeof(void *), GFP_KERNEL);
	return memory->of_cpu ? 0 : -ENOMEM;
}

/* A seq of 0 would say that position 0 has been committed. No position is odd. */
static void *unused(struct tt_slot *zeros)
{
	if (zeros)
		zeros->seq = 1;
	return zeros;
}

/*
 * Every possible CPU gets a ring, so hotplug needs no code and loses no event.
 * The caller frees @memory, even after a failure.
 */
int tt_rings_alloc(struct tt_ring_memory *memory, unsigned int slots, unsigned int replaced)
{
	int err = prepare(memory, slots, replaced);
	unsigned int cpu;

	if (err)
		return err;
	for_each_possible_cpu(cpu) {
		memory->of_cpu[cpu] = unused(kvzalloc_node(memory->slots * TT_SLOT, GFP_KERNEL | __GFP_NOWARN,
							   cpu_to_node(cpu)));
		if (!memory->of_cpu[cpu])
			return -ENOMEM;
	}
	return 0;
}

/* The same for the main rings at their present size, in the zeros at @slots. */
int tt_rings_borrow(struct tt_ring_memory *memory, void *slots)
{
	int err = prepare(memory, tt_main_rings->slots, tt_main_rings->slots);
	unsigned int cpu;

	if (err)
		return err;
	memory->is_lent = true;
	for_each_possible_cpu(cpu)
		memory->of_cpu[cpu] = unused(slots + cpu * TT_SLOT * memory->slots);
	return 0;
}

/* The newest slots that fit keep their positions, so every count stays right. */
void tt_rings_copy_to(const struct tt_ring_memory *memory)
{
	unsigned long size = memory->slots * sizeof(struct tt_slot);
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		const struct tt_ring *ring = &per_cpu(tt_ring, cpu);
		unsigned long pos = ring->head - min(ring->head - tt_ring_oldest(ring, ring->head), size);

		for (; pos < ring->head; pos += sizeof(struct tt_slot)) {
			*(struct tt_slot *)(memory->of_cpu[cpu] + (pos & (size - 1))) =
				*tt_ring_slot(ring, pos);
			if (!(pos % SZ_1M))
				cond_resched();
		}
	}
}

/* The rings take the slots of @memory, and leave it their old ones. */
void tt_rings_exchange(struct tt_rings *rings, struct tt_ring_memory *memory)
{
	long mask = memory->slots * sizeof(struct tt_slot) - 1;
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct tt_ring *ring = per_cpu_ptr(rings->ring, cpu);

		ring->floor = tt_ring_oldest(ring, ring->head);
		ring->mask = mask;
		swap(ring->slots, memory->of_cpu[cpu]);
	}
	swap(rings->slots, memory->slots);
	swap(rings->is_lent, memory->is_lent);
	events_per_cpu = tt_main_rings->slots;
	atomic64_add(mask - (u32)atomic64_read(&rings->freeze_word), &rings->freeze_word);
}

int tt_rings_open(struct tt_rings *rings, struct tt_ring_memory *memory)
{
	unsigned int cpu;

	*rings = (struct tt_rings){
		.ring = &recordings_rings.of[rings - tt_main_rings - 1].ring,
		.main_at_stop = kvcalloc(nr_cpu_ids, sizeof(*rings->main_at_stop), GFP_KERNEL),
	};
	if (!rings->main_at_stop)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		*per_cpu_ptr(rings->ring, cpu) = (struct tt_ring){};
	tt_rings_exchange(rings, memory);
	return 0;
}

void tt_rings_close(struct tt_rings *rings)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		if (!rings->is_lent)
			kvfree(per_cpu_ptr(rings->ring, cpu)->slots);
	kvfree(rings->main_at_stop);
	tt_budget_give(weight_of(rings->slots));
	rings->stopped_by = 0;
	rings->slots = 0;
}

int tt_rings_init(void)
{
	struct tt_ring_memory memory;
	int err = tt_rings_alloc(&memory, events_per_cpu, 0);

	if (err)
		pr_err("events_per_cpu=%u %s\n", events_per_cpu, memory.why);
	else
		tt_rings_exchange(tt_main_rings, &memory);
	tt_rings_free(&memory);
	return err;
}

void tt_rings_exit(void)
{
	tt_rings_close(tt_main_rings);
}
