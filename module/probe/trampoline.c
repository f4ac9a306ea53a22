// SPDX-License-Identifier: GPL-2.0
/* timetrace_return.ko. It is empty for a kernel that cannot have the trampoline; see Kbuild. */
#include <linux/cpu.h>
#include <linux/module.h>
#include <linux/static_call.h>
#include <linux/workqueue.h>

#include "common/version.h"

#ifdef TT_HAS_TRAMPOLINE

#include "probe/trampoline.h"

extern const char tt_trampoline_start[], tt_trampoline_return[];
asmlinkage tt_leave_t tt_trampoline_leave;

__visible u64 tt_trampoline_generation;
static DEFINE_PER_CPU(long, inside);
static bool is_held;

static void ignore(const void *frame)
{
	preempt_enable_notrace();
}

DEFINE_STATIC_CALL(tt_on_leave, ignore);

asmlinkage __visible void tt_trampoline_leave(const void *frame)
{
	preempt_disable_notrace();
	raw_cpu_dec(inside);
	static_call(tt_on_leave)(frame);
}

/* No call enters meanwhile, so a sum that races with a return is only too high. */
static void release_if_empty(struct work_struct *work)
{
	long calls = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		calls += READ_ONCE(per_cpu(inside, cpu));
	if (calls) {
		queue_delayed_work(system_power_efficient_wq, to_delayed_work(work), HZ);
		return;
	}
	is_held = false;
	module_put(THIS_MODULE);
}

static DECLARE_DEFERRABLE_WORK(release, release_if_empty);

static void connect(tt_leave_t *leave)
{
	cancel_delayed_work_sync(&release);
	if (!is_held)
		__module_get(THIS_MODULE);
	is_held = true;
	static_call_update(tt_on_leave, leave);
}

static void disconnect(void)
{
	static_call_update(tt_on_leave, ignore);
	release_if_empty(&release.work);
}

const struct tt_trampoline tt_trampoline = {
	TT_VERSION, tt_trampoline_start, tt_trampoline_return, &inside, &tt_trampoline_generation,
	connect, disconnect,
};
EXPORT_SYMBOL_GPL(tt_trampoline);

static long do_nothing(void *unused)
{
	return 0;
}

/* The last calls may still be on their way out: preempted, or in an idle task. */
static void __exit tt_trampoline_exit(void)
{
	int cpu;

	cancel_delayed_work_sync(&release);
	synchronize_rcu_tasks();
	cpus_read_lock();
	for_each_online_cpu(cpu)
		work_on_cpu(cpu, do_nothing, NULL);
	cpus_read_unlock();
}
module_exit(tt_trampoline_exit);

#endif

MODULE_DESCRIPTION("A trampoline that makes timetrace's return probes cheaper");
MODULE_VERSION(TT_VERSION);
MODULE_LICENSE("GPL");
