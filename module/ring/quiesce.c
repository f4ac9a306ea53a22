// SPDX-License-Identifier: GPL-2.0
/*
 * Writers have preemption off, so an RCU grace period waits for them. RCU does
 * not watch idle and entry code, but that code has interrupts off, so an IPI
 * waits for it. The grace period is expedited because nothing is recorded meanwhile.
 *
 * One stuck CPU holds up a grace period for ever, and RCU does not say which CPU
 * that is. So a brief wait that takes long also asks each CPU to run a work item.
 * A CPU that has run one has no old writer left, and those that do not are stuck.
 */
#include <linux/delay.h>
#include <linux/ktime.h>
#include <linux/mutex.h>
#include <linux/rcupdate.h>
#include <linux/sched/signal.h>
#include <linux/smp.h>
#include <linux/workqueue.h>

#include "lib/error.h"
#include "ring/quiesce.h"

#define LONG_MS		100	/* from then on, work items are used and a kill is heeded */
#define STUCK_AGAIN_MS	300	/* for a CPU that has done nothing since it was last given up on */
#define STUCK_MS	1500
#define MIN_PAUSE_US	20
#define MAX_PAUSE_US	10000

/**
 * struct call - what a brief wait asks of one CPU. Either request may outlast the wait.
 * @csd: the IPI
 * @work: the work item
 * @cpu: the CPU
 * @interrupted: the CPU has taken the IPI during this wait
 * @scheduled: it has run the work item during this wait
 * @stuck: the latest wait gave up on it, and it has not run the work item since
 */
struct call {
	call_single_data_t csd;
	struct work_struct work;
	unsigned int cpu;
	bool interrupted;
	bool scheduled;
	bool stuck;
};

static DEFINE_PER_CPU_ALIGNED(struct call, calls);
static DEFINE_MUTEX(quiesce_mutex);

void tt_quiesce(void)
{
	synchronize_rcu_expedited();
	kick_all_cpus_sync();
}

/* The barriers pair with those in tt_quiesce_briefly(). */
static void answer(bool *flag)
{
	smp_mb(); /* the waiter sees all that this CPU has recorded so far */
	WRITE_ONCE(*flag, true);
	smp_mb(); /* this CPU's next writer sees the freeze, even if the request was an old one */
}

static void on_ipi(void *call)
{
	answer(&((struct call *)call)->interrupted);
}

static void on_work(struct work_struct *work)
{
	struct call *call = container_of(work, struct call, work);

	/* The work runs elsewhere if its CPU has gone offline. */
	if (get_cpu() == call->cpu)
		answer(&call->scheduled);
	put_cpu();
	WRITE_ONCE(call->stuck, false);
}

/* Send the IPI to each CPU that has not taken it. Returns true if all have. */
static bool interrupt_all(void)
{
	unsigned int cpu;
	bool all = true;

	preempt_disable();	/* so that no CPU goes offline */
	for_each_online_cpu(cpu) {
		struct call *call = &per_cpu(calls, cpu);

		if (!READ_ONCE(call->interrupted))
			smp_call_function_single_async(cpu, &call->csd);
		all &= READ_ONCE(call->interrupted);
	}
	preempt_enable();
	return all;
}

/* Queue the work for each CPU that has not run it. Returns true if none is worth waiting for. */
static bool schedule_all(s64 waited_ms)
{
	unsigned int cpu;
	bool all = true;

	preempt_disable();
	for_each_online_cpu(cpu) {
		struct call *call = &per_cpu(calls, cpu);

		if (READ_ONCE(call->scheduled))
			continue;
		queue_work_on(cpu, system_highpri_wq, &call->work);
		all &= waited_ms >= (READ_ONCE(call->stuck) ? STUCK_AGAIN_MS : STUCK_MS);
	}
	preempt_enable();
	return all;
}

/* Returns 1 if there has been a grace period, and 0 if only the work items tell who is done. */
static int wait_for_answers(void)
{
	unsigned int pause_us = MIN_PAUSE_US;
	ktime_t start = ktime_get();
	bool started = false;
	unsigned long cookie;

	lockdep_assert_held(&quiesce_mutex);
	for (;; pause_us = min(pause_us * 3 / 2, MAX_PAUSE_US)) {
		s64 waited_ms = ktime_ms_delta(ktime_get(), start);

		/* RCU's own IPI to a CPU that takes none would come to block its sender. */
		if (!started && interrupt_all()) {
			cookie = start_poll_synchronize_rcu_expedited();
			started = true;
		}
		if (started && poll_state_synchronize_rcu(cookie))
			return 1;
		/* Time can leap when a host holds up a guest. Only many looks show a stuck CPU. */
		if (waited_ms >= LONG_MS && schedule_all(pause_us >= 1000 ? waited_ms : 0))
			return 0;
		if (waited_ms >= LONG_MS && fatal_signal_pending(current))
			return -EINTR;
		usleep_range(pause_us, pause_us + pause_us / 4);
	}
}

int tt_quiesce_briefly(void)
{
	int result, stuck = 0;
	unsigned int cpu;

	if (!mutex_trylock(&quiesce_mutex) && mutex_lock_killable(&quiesce_mutex))
		return -EINTR;
	smp_mb(); /* the caller's freeze comes before any answer that counts */
	for_each_possible_cpu(cpu) {
		WRITE_ONCE(per_cpu(calls, cpu).interrupted, false);
		WRITE_ONCE(per_cpu(calls, cpu).scheduled, false);
	}
	result = wait_for_answers();
	smp_mb(); /* the answers come before the caller's look at the rings */

	for_each_possible_cpu(cpu) {
		struct call *call = &per_cpu(calls, cpu);

		if (result >= 0)
			WRITE_ONCE(call->stuck,
				   !result && cpu_online(cpu) && !READ_ONCE(call->scheduled));
		stuck += READ_ONCE(call->stuck);
	}
	mutex_unlock(&quiesce_mutex);
	return result < 0 ? result : stuck;
}

bool tt_cpu_is_stuck(unsigned int cpu)
{
	return READ_ONCE(per_cpu(calls, cpu).stuck);
}

int tt_refuse_if_stuck(void)
{
	int stuck = tt_quiesce_briefly();

	if (stuck <= 0)
		return stuck;
	return tt_refuse(-ETIMEDOUT, "a CPU is stuck, so patching the kernel's code would hang");
}

void tt_wait_while_stuck(void)
{
	while (tt_quiesce_briefly())
		schedule_timeout_idle(HZ);
}

int tt_quiesce_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct call *call = &per_cpu(calls, cpu);

		call->cpu = cpu;
		INIT_CSD(&call->csd, on_ipi, call);
		INIT_WORK(&call->work, on_work);
	}
	return 0;
}

void tt_quiesce_exit(void)
{
	unsigned int cpu;

	/* A CPU takes its IPIs in order, and the grace period outlasts their handlers. */
	kick_all_cpus_sync();
	synchronize_rcu_expedited();
	for_each_possible_cpu(cpu)
		cancel_work_sync(&per_cpu(calls, cpu).work);
}
