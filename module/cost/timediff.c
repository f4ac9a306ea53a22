// SPDX-License-Identifier: GPL-2.0
/*
 * The Time Diff experiment: read the counter, pass over a site, read it again;
 * first with no probe there, then with one.
 *
 * The sites are two of the kernel's own functions, because ppc64 never
 * optimises a probe in a module. Both are exported, pure and seldom called.
 * hex_to_bin() has no ftrace site, so a probe on it is a trap or a branch.
 */
#include <linux/cpumask.h>
#include <linux/jiffies.h>
#include <linux/kernel.h>
#include <linux/mutex.h>
#include <linux/sched/signal.h>

#include "arch/machine.h"
#include "cost/pin.h"
#include "cost/timediff.h"
#include "lib/compat.h"
#include "lib/error.h"
#include "ring/freeze.h"

/* Passes that fill the caches and the branch predictor, and are thrown away. */
#define WARM_UP	32

/* One experiment at a time: another's probe would be in this one's baseline. */
static DEFINE_MUTEX(experiment_mutex);
static struct kretprobe return_probe;
static struct kprobe pin;

/**
 * struct counter - a kprobe that costs next to nothing but its mechanism
 * @kp: the probe
 * @task: the one task whose hits count; others only read, so as not to disturb it
 * @hits: how often it ran for @task
 */
static struct counter {
	struct kprobe kp;
	struct task_struct *task;
	unsigned long hits;
} counter;

/* Not inlined, since a plain call of it is timed too. */
static noinline int tt_count_hit(struct kprobe *kp, struct pt_regs *regs)
{
	struct counter *c = container_of(kp, struct counter, kp);

	if (current == c->task)
		c->hits++;
	return 0;
}
NOKPROBE_SYMBOL(tt_count_hit);

/* As tt_record(), whose header is a layer above this one. */
#define record(fmt, value)	__tt_record(1, false, 0, fmt, value, 0, 0, 0)

static int tt_count_return(struct kretprobe_instance *ri, struct pt_regs *regs)
{
	return tt_count_hit(&counter.kp, regs);
}
NOKPROBE_SYMBOL(tt_count_return);

static bool on_ftrace_site(enum tt_subject subject)
{
	return subject == TT_SUBJECT_FTRACE || subject == TT_SUBJECT_RETURN;
}

static const char *site_of(enum tt_subject subject)
{
	return on_ftrace_site(subject) ? "clock_t_to_jiffies" : TT_PLAIN_FUNCTION;
}

#define TIME(start, statement)			\
({						\
	*(start) = tt_arch_counter_ordered();	\
	statement;				\
	tt_arch_counter_ordered() - *(start);	\
})

/* Not inlined, so that passes with and without the probe run the same code. */
static noinline u64 time_pass(enum tt_subject subject, bool probed, u64 *start)
{
	u64 ticks;

	local_irq_disable();
	if (on_ftrace_site(subject))
		ticks = TIME(start, clock_t_to_jiffies(1));
	else if (subject != TT_SUBJECT_HANDLER)
		ticks = TIME(start, hex_to_bin('a'));
	else if (probed)
		ticks = TIME(start, tt_count_hit(&counter.kp, NULL));
	else
		ticks = TIME(start, barrier());
	local_irq_enable();
	return ticks;
}

static int time_passes(enum tt_subject subject, bool probed, unsigned int passes,
		       const struct tt_observer *observer)
{
	unsigned int i;
	u64 start, ticks;

	for (i = 0; i < WARM_UP + passes; i++) {
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
		ticks = time_pass(subject, probed, &start);
		if (i >= WARM_UP)
			observer->pass(probed, start, ticks);
	}
	return 0;
}

/* Both series, with @kp registered. */
static int compare(enum tt_subject subject, struct kprobe *kp, unsigned int passes,
		   const struct tt_observer *observer)
{
	const char *site = site_of(subject);
	enum tt_mechanism mechanism;
	int err;

	err = tt_site_disarm(kp);
	if (err)
		return err;
	if (tt_site_mechanism(kp) != TT_MECH_NONE)
		goto shared;
	err = time_passes(subject, false, passes, observer);
	if (err)
		return err;
	if (tt_site_mechanism(kp) != TT_MECH_NONE)
		goto shared;

	err = enable_kprobe(kp);
	if (err)
		return tt_refuse(err, "timediff: the kernel could not arm a probe on %s", site);
	err = tt_site_settle(kp);
	if (err)
		return err;
	mechanism = tt_site_mechanism(kp);
	if (mechanism == TT_MECH_NONE)
		return tt_refuse(-ENODEV, "timediff: " TT_DISARMED);

	observer->armed(mechanism);
	counter.hits = 0;
	err = time_passes(subject, true, passes, observer);
	if (err)
		return err;
	if (tt_site_mechanism(kp) != mechanism)
		return tt_refuse(-EAGAIN, "timediff: the probe stopped being a %s during the run",
				 tt_mechanism_name(mechanism));
	/* There can be more: an interrupt between two passes counts as this task. */
	if (counter.hits < WARM_UP + passes)
		return tt_refuse(-EAGAIN, "timediff: the handler ran for only %lu of %u passes",
				 counter.hits, WARM_UP + passes);
	return 0;

shared:
	return tt_refuse(-EBUSY, "timediff: another probe or a tracer is on %s, so no pass would be without one",
			 site);
}

static int experiment(enum tt_subject subject, unsigned int passes,
		      const struct tt_observer *observer)
{
	bool is_return = subject == TT_SUBJECT_RETURN;
	struct kprobe *kp = is_return ? &return_probe.kp : &counter.kp;
	struct tt_site site = { .symbol = site_of(subject), .is_unique = true };
	bool pinned;
	int err;

	counter = (struct counter){ .kp.pre_handler = tt_count_hit, .task = current };
	return_probe = (struct kretprobe){ .handler = tt_count_return };

	if (subject == TT_SUBJECT_HANDLER)
		return time_passes(subject, false, passes, observer) ?:
		       time_passes(subject, true, passes, observer);
	if (subject == TT_SUBJECT_FOREIGN)
		return time_passes(subject, true, passes, observer);

	if (is_return)
		err = tt_site_register_return(&return_probe, &site);
	else
		err = tt_site_register(kp, &site);
	if (err)
		return tt_refuse(err, "timediff: %s: %s", site.symbol, site.why);

	err = subject == TT_SUBJECT_TRAP ? tt_pin(&pin, kp) : 0;
	pinned = subject == TT_SUBJECT_TRAP && !err;
	err = err ?: compare(subject, kp, passes, observer);

	tt_site_disarm(kp);
	if (is_return)
		unregister_kretprobe(&return_probe);
	else
		unregister_kprobes((struct kprobe *[]){ kp, &pin }, 1 + pinned);
	return err;
}

int tt_experiment(enum tt_subject subject, unsigned int passes,
		  const struct tt_observer *observer)
{
	cpumask_var_t allowed;
	int err;

	if (!alloc_cpumask_var(&allowed, GFP_KERNEL))
		return tt_refuse(-ENOMEM, "timediff: out of memory");
	err = mutex_lock_interruptible(&experiment_mutex);
	if (err)
		goto free;

	/*
	 * CPUs differ in speed, so both series run on one. migrate_disable()
	 * would block hotplug, which blocks the optimiser that we wait for.
	 */
	cpumask_copy(allowed, &current->cpus_mask);
	err = set_cpus_allowed_ptr(current, cpumask_of(raw_smp_processor_id()));
	if (err) {
		tt_refuse(err, "timediff: cannot stay on one CPU");
	} else {
		err = experiment(subject, passes, observer);
		set_cpus_allowed_ptr(current, allowed);
	}
	mutex_unlock(&experiment_mutex);
free:
	free_cpumask_var(allowed);
	return err;
}

static void record_pass(bool probed, u64 start, u64 ticks)
{
	if (probed)
		record("Time Diff = 0x%llx", ticks);
	else
		record("No probe Diff = 0x%llx", ticks);
}

/* An event's format cannot take a string. */
static void record_mechanism(enum tt_mechanism mechanism)
{
	if (mechanism == TT_MECH_BRANCH)
		record("timediff: mechanism=branch", 0);
	else if (mechanism == TT_MECH_TRAP)
		record("timediff: mechanism=trap", 0);
	else
		record("timediff: mechanism=ftrace", 0);
}

int tt_timediff(unsigned int passes)
{
	static const struct tt_observer recorder = { record_pass, record_mechanism };
	/* A slot for each pass of either series, and one for the mechanism. */
	unsigned int most = (tt_events_per_cpu - 1) / 2;
	int err;

	if (passes > most)
		return tt_refuse(-E2BIG, "timediff: %u passes are too large for the ring; events_per_cpu=%u holds %u",
				 passes, tt_events_per_cpu, most);
	if (!tt_is_on())
		return tt_refuse(-EBUSY, "timediff: recording is off; write \"on\" first");
	if (tt_freeze_state())
		return tt_refuse(-EBUSY, "timediff: the trace is frozen; read it, or write \"clear\" or \"unfreeze\"");

	err = tt_experiment(TT_SUBJECT_PROBE, passes, &recorder);
	if (!err && (!tt_is_on() || tt_freeze_state()))
		return tt_refuse(-EBUSY, "timediff: recording stopped during the run, so passes may be missing");
	return err;
}
