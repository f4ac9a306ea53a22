// SPDX-License-Identifier: GPL-2.0
/*
 * Writers in every context on every CPU, with payloads that check themselves.
 * Clearing "running" stops them, after which "offered" is exact.
 */
#include <linux/delay.h>
#include <linux/kprobes.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/random.h>

#ifdef CONFIG_X86
#include <asm/apic.h>
#include <asm/nmi.h>
#endif

#include "lib/compat.h"
#include "timetrace.h"

#define MAX_BURST	400

enum context { TASK, SOFTIRQ, TIMER, NMI, PROBE, CONTEXTS };

static unsigned int period_us = 500;
module_param(period_us, uint, 0444);

/* One timer interrupt in this many records a whole lap. */
static unsigned int lap_odds = 8;
module_param(lap_odds, uint, 0444);

/* Registering a probe patches text, which x86 guests with parallel CPUs do not survive. */
static bool probes = true;
module_param(probes, bool, 0444);

static struct writers {
	unsigned long count[CONTEXTS];
	struct task_struct *task;
	struct hrtimer hard, soft;
	unsigned int interrupts;
	atomic_t nmis_sent;
} writers[64];

static bool running = true;

/* No context interrupts itself, so each count has one writer. */
static void offer(unsigned int index, enum context context)
{
	u32 seq = ++writers[index].count[context], who = index * CONTEXTS + context;
	u32 sum = (seq ^ who << 24) * 2654435761U;

	if (seq % 61 == 0) {
		const char *copied = "stress %u %u %x %x";

		OPTIMIZER_HIDE_VAR(copied);
		tt_record4(copied, who, seq, sum, ~sum);
	} else if (seq % 5 == 0) {
		tt_record("stress %u %u %llx %llx", who, seq,
			  (u64)~sum << 32 | sum, (u64)sum << 32 | ~sum);
	} else {
		tt_record("stress %u %u %x %x", who, seq, sum, ~sum);
	}
}

#ifdef CONFIG_X86
static int on_nmi(unsigned int type, struct pt_regs *regs)
{
	unsigned int cpu = smp_processor_id();

	if (atomic_xchg(&writers[cpu].nmis_sent, 0))
		offer(cpu, NMI);
	return NMI_HANDLED;
}

static void send_nmi(void)
{
	unsigned int cpu = cpumask_next(smp_processor_id(), cpu_online_mask);

	if (cpu >= nr_cpu_ids)
		cpu = cpumask_first(cpu_online_mask);
	atomic_inc(&writers[cpu].nmis_sent);
	apic->send_IPI_mask(cpumask_of(cpu), NMI_VECTOR);
}

#define start_nmis()	register_nmi_handler(NMI_LOCAL, on_nmi, 0, "tt_stress")
#define stop_nmis()	unregister_nmi_handler(NMI_LOCAL, "tt_stress")
#else
static void send_nmi(void) { }
static int start_nmis(void) { return 0; }
static void stop_nmis(void) { }
#endif

static enum hrtimer_restart on_hard_timer(struct hrtimer *timer)
{
	struct writers *w = container_of(timer, struct writers, hard);
	int count = ++w->interrupts % lap_odds ? 1 : 70; /* more than the smallest ring */

	while (count--)
		offer(w - writers, TIMER);
	send_nmi();
	return HRTIMER_NORESTART;
}

static enum hrtimer_restart on_soft_timer(struct hrtimer *timer)
{
	offer(container_of(timer, struct writers, soft) - writers, SOFTIRQ);
	return HRTIMER_NORESTART;
}

static int on_probe(struct kprobe *probe, struct pt_regs *regs)
{
	if (READ_ONCE(running))
		offer(smp_processor_id(), PROBE);
	return 0;
}

static struct kprobe probe = { .symbol_name = "hex_to_bin", .pre_handler = on_probe };

/* The task sets the timers, so that however slow the guest is, they cannot starve it. */
static void rearm(struct hrtimer *timer, enum hrtimer_mode mode)
{
	if (!hrtimer_active(timer))
		hrtimer_start(timer, get_random_u32() % (period_us * NSEC_PER_USEC), mode);
}

static int write_from_task(void *data)
{
	struct writers *w = data;
	typeof(hex_to_bin) *probed = hex_to_bin;
	unsigned int i, rounds = 0;

	OPTIMIZER_HIDE_VAR(probed);
	while (!kthread_should_stop()) {
		rearm(&w->hard, HRTIMER_MODE_REL_PINNED_HARD);
		rearm(&w->soft, HRTIMER_MODE_REL_PINNED_SOFT);
		for (i = get_random_u32() % MAX_BURST; i; i--)
			offer(w - writers, TASK);
		probed('a');
		/* Patching a probe waits until every task has slept. */
		if (++rounds % 64)
			cond_resched();
		else
			usleep_range(10, 20);
	}
	return 0;
}

static void stop_writers(void)
{
	struct writers *w;

	WRITE_ONCE(running, false);
	for (w = writers; w < writers + ARRAY_SIZE(writers); w++) {
		if (!w->task)
			continue;
		kthread_stop(w->task);
		w->task = NULL;
		hrtimer_cancel(&w->hard);
		hrtimer_cancel(&w->soft);
	}
	msleep(100); /* for the NMIs that are on their way */
	synchronize_rcu();
}

static int set_running(const char *value, const struct kernel_param *kp)
{
	stop_writers();
	return 0;
}

static const struct kernel_param_ops running_ops = { .set = set_running, .get = param_get_bool };
module_param_cb(running, &running_ops, &running, 0644);

static int get_offered(char *buf, const struct kernel_param *kp)
{
	unsigned long total = 0;
	int i, context;

	for (i = 0; i < ARRAY_SIZE(writers); i++)
		for (context = 0; context < CONTEXTS; context++)
			total += READ_ONCE(writers[i].count[context]);
	return sprintf(buf, "%lu\n", total);
}

static const struct kernel_param_ops offered_ops = { .get = get_offered };
module_param_cb(offered, &offered_ops, NULL, 0444);

static void stress_exit(void)
{
	stop_writers();
	if (probes)
		unregister_kprobe(&probe);
	stop_nmis();
}

static int __init stress_init(void)
{
	unsigned int cpu;
	int err;

	if (nr_cpu_ids > ARRAY_SIZE(writers))
		return -E2BIG;
	err = probes ? register_kprobe(&probe) : 0;
	if (err)
		return err;
	WARN_ON(start_nmis());

	for_each_online_cpu(cpu) {
		struct writers *w = &writers[cpu];
		struct task_struct *task = kthread_create(write_from_task, w, "tt_stress/%u", cpu);

		if (IS_ERR(task)) {
			stress_exit();
			return PTR_ERR(task);
		}
		hrtimer_setup(&w->hard, on_hard_timer, CLOCK_MONOTONIC,
			      HRTIMER_MODE_REL_PINNED_HARD);
		hrtimer_setup(&w->soft, on_soft_timer, CLOCK_MONOTONIC,
			      HRTIMER_MODE_REL_PINNED_SOFT);
		set_cpus_allowed_ptr(task, cpumask_of(cpu));
		set_user_nice(task, 5);
		w->task = task;
		wake_up_process(task);
	}
	return 0;
}

module_init(stress_init);
module_exit(stress_exit);

MODULE_DESCRIPTION("timetrace stress writers");
MODULE_LICENSE("GPL");
