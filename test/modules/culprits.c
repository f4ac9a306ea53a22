// SPDX-License-Identifier: GPL-2.0
/*
 * Work of a known size, and causes of delay of a known size, for the reports to find.
 * Each parameter is a command: write a number to it.
 */
#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/sizes.h>

#include "lib/compat.h"

#if __has_attribute(__noipa__)
#define __step __attribute__((__noipa__))
#else
#define __step noinline
#endif

#define ROUNDS		21
#define LEAF_STEPS	50	/* about 200 instructions */
#define VICTIM_STEPS	10
#define STEP_US		100
#define STORM_PULSES	50

static DEFINE_MUTEX(lock);
static struct hrtimer storm;
static unsigned int delay_us, pulses;

static unsigned long best_ns;
module_param(best_ns, ulong, 0444);

static __step u64 nest_leaf(u64 x)
{
	for (int i = 0; i < LEAF_STEPS; i++) {
		x = x * 6364136223846793005ULL + 1;
		OPTIMIZER_HIDE_VAR(x);
	}
	return x;
}

static __step u64 nest_outer(unsigned int calls)
{
	u64 x = 0;

	while (calls--)
		x = nest_leaf(x);
	OPTIMIZER_HIDE_VAR(x);
	return x;
}

/* Time nest_outer() with so many calls in it. Interrupts are off, so that all rounds are alike. */
static void nest(unsigned int calls)
{
	best_ns = ULONG_MAX;
	for (int round = 0; round < ROUNDS; round++) {
		u64 before, start;

		local_irq_disable();
		before = ktime_get_mono_fast_ns();
		start = ktime_get_mono_fast_ns();
		nest_outer(calls);
		best_ns = min_t(u64, best_ns, ktime_get_mono_fast_ns() - start - (start - before));
		local_irq_enable();
	}
}

/* The same with @kib more KiB of the stack in use. */
static __step void nest_below(unsigned int kib, unsigned int calls)
{
	char room[SZ_1K];

	if (kib)
		nest_below(kib - 1, calls);
	else
		nest(calls);
	barrier_data(room);
}

static __step void victim_lock(void)
{
	mutex_lock(&lock);
	mutex_unlock(&lock);
}

/* A millisecond of work, in steps, so that a delay adds to it. */
static __step void victim(void (*culprit)(void))
{
	if (culprit)
		culprit();
	victim_lock();
	for (int i = 0; i < VICTIM_STEPS; i++) {
		udelay(STEP_US);
		cond_resched();
	}
}

static __step void holder_work(void)
{
	usleep_range(delay_us, delay_us + 1);
}

static int hold(void *locked)
{
	mutex_lock(&lock);
	complete(locked);
	holder_work();
	mutex_unlock(&lock);
	return 0;
}

static void start_holder(void)
{
	static DECLARE_COMPLETION(locked);

	if (!IS_ERR(kthread_run(hold, &locked, "holder")))
		wait_for_completion(&locked);
}

static int hog(void *unused)
{
	for (unsigned int us = 0; us < delay_us; us += STEP_US)
		udelay(STEP_US);
	return 0;
}

static void start_hog(void)
{
	struct task_struct *task = kthread_create(hog, NULL, "hog");

	if (IS_ERR(task))
		return;
	kthread_bind(task, raw_smp_processor_id());
	sched_set_fifo(task);
	wake_up_process(task);
	cond_resched();
}

static enum hrtimer_restart pulse(struct hrtimer *timer)
{
	udelay(delay_us / STORM_PULSES);
	hrtimer_set_expires(timer, ktime_add_us(ktime_get(), 10));
	return --pulses ? HRTIMER_RESTART : HRTIMER_NORESTART;
}

static void start_storm(void)
{
	WRITE_ONCE(pulses, STORM_PULSES);
	hrtimer_start(&storm, 0, HRTIMER_MODE_REL_PINNED_HARD);
	while (READ_ONCE(pulses))
		cpu_relax();
}

/* Call victim() several times, and have the culprit delay the last call by so many us. */
static int run(const char *text, const struct kernel_param *kp)
{
	int err = kstrtouint(text, 10, &delay_us);

	if (err || delay_us > 100 * USEC_PER_MSEC)
		return err ?: -ERANGE;
	if (kp->arg == nest_below) {
		nest_below(THREAD_SIZE / 4 / SZ_1K, delay_us);
		return 0;
	}
	if (!kp->arg) {
		nest(delay_us);
		return 0;
	}
	for (int round = 1; round < ROUNDS; round++)
		victim(NULL);
	victim(kp->arg);
	msleep(20);	/* for the culprit's thread to leave the module */
	return 0;
}

static const struct kernel_param_ops command = { .set = run };
module_param_cb(nest, &command, NULL, 0200);
module_param_cb(nest_deep, &command, nest_below, 0200);
module_param_cb(holder, &command, start_holder, 0200);
module_param_cb(hog, &command, start_hog, 0200);
module_param_cb(storm, &command, start_storm, 0200);

static int __init start(void)
{
	hrtimer_setup(&storm, pulse, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	return 0;
}

static void __exit stop(void)
{
	hrtimer_cancel(&storm);
}

module_init(start);
module_exit(stop);

MODULE_DESCRIPTION("Planted causes of delay");
MODULE_LICENSE("GPL");
