// SPDX-License-Identifier: GPL-2.0
/*
 * What recording costs a client. Writing a case's name to the "run" parameter
 * times it, and reading gives picoseconds a pass. Writing N to "fill" gives
 * every possible CPU N events to be read.
 */
#include <linux/math64.h>
#include <linux/module.h>
#include <linux/sched.h>

#include "timetrace.h"

#define PASSES	1000
#define ROUNDS	50

#define FORMAT	"request %u on sock %u: sent %u, tcp flags 0x%x"

static u64 sink;

/* Interrupts are off around a loop, and the best round counts. */
#define LOOP(name, type, body)			\
static noinline void loop_##name(void)		\
{						\
	type i;					\
						\
	for (i = 0; i < PASSES; i++) {		\
		body;				\
		asm volatile("" : "+r"(i) : : "memory"); \
	}					\
}

/* In a function of its own, a site gets no help from addresses kept in registers. */
static noinline void site_empty(u32 i)
{
	barrier();
}

static noinline void site_record0(u32 i)
{
	tt_record("request done");
}

static noinline void site_record4(u32 i)
{
	tt_record4(FORMAT, i, i + 1, i + 2, i + 3);
}

LOOP(empty, u32, barrier())
LOOP(clock, u32, WRITE_ONCE(sink, tt_clock()))
LOOP(record0, u32, tt_record("request done"))
LOOP(record4, u32, tt_record4(FORMAT, i, i + 1, i + 2, i + 3))
LOOP(record4_wide, u64, tt_record4(FORMAT, i, i + 1, i + 2, i + 3))
LOOP(trace_printk, u32, trace_printk(FORMAT "\n", i, i + 1, i + 2, i + 3))
LOOP(call_empty, u32, site_empty(i))
LOOP(call_record0, u32, site_record0(i))
LOOP(call_record4, u32, site_record4(i))

#define CASE(name) { #name, loop_##name }

static const struct {
	const char *name;
	void (*loop)(void);
} cases[] = {
	CASE(empty), CASE(clock), CASE(record0), CASE(record4), CASE(record4_wide),
	CASE(trace_printk), CASE(call_empty), CASE(call_record0), CASE(call_record4),
};

static unsigned long long picoseconds;

static void time_loop(void (*loop)(void))
{
	u64 best = U64_MAX, start;
	int round;

	for (round = 0; round < ROUNDS; round++) {
		local_irq_disable();
		start = ktime_get_mono_fast_ns();
		loop();
		best = min(best, ktime_get_mono_fast_ns() - start);
		local_irq_enable();
		cond_resched();
	}
	picoseconds = div_u64(best * 1000, PASSES);
}

static int set_run(const char *name, const struct kernel_param *kp)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		if (sysfs_streq(name, cases[i].name)) {
			time_loop(cases[i].loop);
			return 0;
		}
	}
	return -EINVAL;
}

static const struct kernel_param_ops run_ops = { .set = set_run, .get = param_get_ullong };
module_param_cb(run, &run_ops, &picoseconds, 0600);

/*
 * Most of 64 possible CPUs are not there to record, so each event is recorded
 * here and moved to the ring that it is meant for. Nothing else may be recording.
 */
static void record_for(unsigned int cpu, u32 i)
{
	struct tt_ring *from, *to = &per_cpu(tt_ring, cpu);
	struct tt_slot slot;

	local_irq_disable();
	from = this_cpu_ptr(&tt_ring);
	tt_record4(FORMAT, 100000 + i, 1000 + cpu, 10000 + i % 50000, 0x10000 | i);
	if (to != from) {
		struct tt_slot *recorded;

		from->head -= sizeof(slot);
		recorded = from->slots + (from->head & from->mask);
		slot = *recorded;
		slot.seq = to->head;
		*(struct tt_slot *)(to->slots + (to->head & to->mask)) = slot;
		to->head += sizeof(slot);
	}
	local_irq_enable();
}

static int set_fill(const char *value, const struct kernel_param *kp)
{
	unsigned int count, i, cpu, me;
	int err = kstrtouint(value, 0, &count);

	if (err)
		return err;

	migrate_disable();
	me = smp_processor_id();
	for (i = 0; i < count; i++) {
		/* This CPU's own event comes last: the others pass through its slot. */
		for_each_possible_cpu(cpu)
			if (cpu != me)
				record_for(cpu, i);
		record_for(me, i);
		cond_resched();
	}
	migrate_enable();
	return 0;
}

static const struct kernel_param_ops fill_ops = { .set = set_fill };
module_param_cb(fill, &fill_ops, NULL, 0200);

MODULE_DESCRIPTION("timetrace benchmarks");
MODULE_LICENSE("GPL");
