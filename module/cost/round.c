// SPDX-License-Identifier: GPL-2.0
/*
 * The Time Diff experiment: read the counter, pass over a site, read it again; first with
 * no probe there, then with one. The difference is the cost of that probe.
 *
 * The module calls a built-in site itself. Any other site is timed as the kernel's own work
 * passes it: two more probes, the *brackets*, read the counter shortly before and after it.
 * Both series must time the same path, so while the site has its probe, a pass from one
 * bracket to the other that bypasses the site does not count.
 */
#include <linux/cpumask.h>
#include <linux/jiffies.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "arch/kprobe.h"
#include "arch/regs.h"
#include "cost/experiments.h"
#include "cost/series.h"
#include "cost/stand_in.h"
#include "lib/compat.h"
#include "lib/error.h"
#include "probe/site/detour.h"
#include "probe/site/site.h"

#define SERIES_TIMEOUT	(10 * HZ)
#define FEW_PASSES	9
#define LONGEST_CALL	7	/* bytes */

enum { SITE, OPEN, CLOSE, PROBES };

/* One round at a time: another's probe would be in this one's baseline. */
static DEFINE_MUTEX(round_mutex);

/* Under that mutex. To find it from a call's instance would add to the cost that is measured. */
static struct kprobe *return_kprobe;

/**
 * struct passage - one CPU's progress through the brackets
 * @task: who is between them, or NULL
 * @start: when it passed the first
 * @hits: hits of the site so far
 * @hits_before: the same, at @start
 */
struct passage {
	struct task_struct *task;
	u64 start;
	unsigned long hits;
	unsigned long hits_before;
};

/**
 * struct run - a round under way
 * @kind: of the round
 * @how: what was asked for
 * @round: the result
 * @allowed: the CPUs that the task had before
 * @built_in: the site that the module calls, or NULL between brackets
 * @site: the probe on the site. Unless it is a return probe, only its kp is used.
 * @open: the first bracket
 * @close: the second
 * @pins: for those three, if they must be traps
 * @kp: those that are registered: the site's, any brackets, and any pins
 * @count: entries in @kp
 * @task: at a built-in site, whose hits count; others only read, so as not to disturb it
 * @hits: of that task
 * @passages: for the brackets, as is the rest
 * @room: how many passes are wanted; 0 outside the time in which they count
 * @since: when that time began
 * @probed: which series they belong to, and so how often each must hit the site
 * @taken: places claimed in that series, which may be more than there are
 * @bypassed: passes with another number of hits
 */
struct run {
	enum tt_measure_kind kind;
	struct tt_experiment how;
	struct tt_round *round;
	cpumask_var_t allowed;
	const struct tt_stand_in *built_in;
	struct kretprobe site;
	struct kprobe open;
	struct kprobe close;
	struct kprobe pins[PROBES];
	struct kprobe *kp[2 * PROBES];
	unsigned int count;
	struct task_struct *task;
	unsigned long hits;
	struct passage __percpu *passages;
	unsigned int room;
	u64 since;
	bool probed;
	atomic_t taken;
	atomic_t bypassed;
};

#define refuse(r, err, fmt, ...) \
	tt_refuse(err, "%s%pS: " fmt, (r)->built_in ? "timediff: " : "", (r)->site.kp.addr, \
		  ##__VA_ARGS__)

/* Not inlined, since a plain call of it is timed too. */
static noinline int tt_count_hit(struct kprobe *kp, struct pt_regs *regs)
{
	struct run *r = container_of(kp, struct run, site.kp);

	if (current == r->task)
		r->hits++;
	return 0;
}
NOKPROBE_SYMBOL(tt_count_hit);

static int tt_count_return(struct kretprobe_instance *ri, struct pt_regs *regs)
{
	return tt_count_hit(return_kprobe, regs);
}
NOKPROBE_SYMBOL(tt_count_return);

static TT_STOPWATCH(time_handler, tt_count_hit(subject, NULL))

static __always_inline void add_pass(struct run *r, struct tt_pass pass, unsigned int site_hits)
{
	unsigned int i, room = smp_load_acquire(&r->room); /* pairs with collect() */

	if (pass.start < r->since || atomic_read(&r->taken) >= room)
		return;
	if (site_hits != r->probed) {
		atomic_inc(&r->bypassed);
		return;
	}
	i = atomic_fetch_inc(&r->taken);
	if (i < room)
		tt_passes(r->round, r->probed)[i] = pass;
}

static int tt_bracket_open(struct kprobe *kp, struct pt_regs *regs)
{
	struct passage *p = raw_cpu_ptr(container_of(kp, struct run, open)->passages);

	p->task = current;
	p->hits_before = p->hits;
	p->start = tt_arch_counter_ordered();
	return 0;
}
NOKPROBE_SYMBOL(tt_bracket_open);

static int tt_bracket_site(struct kprobe *kp, struct pt_regs *regs)
{
	raw_cpu_inc(container_of(kp, struct run, site.kp)->passages->hits);
	return 0;
}
NOKPROBE_SYMBOL(tt_bracket_site);

static int tt_bracket_close(struct kprobe *kp, struct pt_regs *regs)
{
	u64 now = tt_arch_counter_ordered();
	struct run *r = container_of(kp, struct run, close);
	struct passage *p = raw_cpu_ptr(r->passages);

	if (p->task == current)
		add_pass(r, (struct tt_pass){ p->start, now - p->start }, p->hits - p->hits_before);
	p->task = NULL;
	return 0;
}
NOKPROBE_SYMBOL(tt_bracket_close);

/* The return address takes the place of the ticks. */
static int tt_note_caller(struct kprobe *kp, struct pt_regs *regs)
{
	add_pass(container_of(kp, struct run, site.kp),
		 (struct tt_pass){ tt_arch_counter(), tt_arch_return_address(regs) }, 0);
	return 0;
}
NOKPROBE_SYMBOL(tt_note_caller);

static unsigned long count_site_hits(const struct run *r)
{
	unsigned long hits = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		hits += READ_ONCE(per_cpu_ptr(r->passages, cpu)->hits);
	return hits;
}

/*
 * Most of a round goes to waiting for the kernel to patch its text. A workload
 * that ran on meanwhile would be used up for nothing, and prolong those waits.
 */
static void signal_workload(const struct run *r, int signal)
{
	struct pid *group = find_get_pid(r->how.workload);

	if (group)
		kill_pgrp(group, signal, 0);
	put_pid(group);
}

static int nap(void)
{
	schedule_timeout_interruptible(1);
	return signal_pending(current) ? -EINTR : 0;
}

/* Let the handlers fill a series, which may stay empty. */
static int collect(struct run *r, bool probed)
{
	unsigned long began = jiffies, due = began + msecs_to_jiffies(r->how.ms);
	unsigned long before = count_site_hits(r), warm;
	int err;

	signal_workload(r, SIGCONT);
	err = nap();	/* to warm up */

	r->probed = probed;
	r->since = tt_arch_counter_ordered();
	atomic_set(&r->taken, 0);
	atomic_set(&r->bypassed, 0);
	smp_store_release(&r->room, r->how.passes); /* pairs with add_pass() */
	warm = count_site_hits(r);	/* those of the warm-up could not have been taken */

	while (!err && time_before(jiffies, began + SERIES_TIMEOUT)) {
		unsigned int taken = atomic_read(&r->taken);
		/* The site is busy, but is not reached through these brackets. */
		bool in_vain = !taken && count_site_hits(r) - warm >= 4 * FEW_PASSES;

		if (taken >= r->how.passes ||
		    (time_after(jiffies, due) && (taken >= FEW_PASSES || in_vain)))
			break;
		err = nap();
	}

	WRITE_ONCE(r->room, 0);
	signal_workload(r, SIGSTOP);
	synchronize_rcu();	/* handlers run with preemption off */
	r->round->count[probed] = min_t(u32, atomic_read(&r->taken), r->how.passes);
	r->round->bypassed = atomic_read(&r->bypassed);
	r->round->hits = count_site_hits(r) - before;
	return err;
}

/* Fill a series by calling what @time does. */
static int call(struct run *r, bool probed, tt_stopwatch_t *time)
{
	struct tt_series series = { time, &r->site.kp, 1, TT_WARM_UP };
	int err;

	r->hits = 0;
	err = tt_series_time(&series, tt_passes(r->round, probed), r->how.passes);
	r->round->count[probed] = err ? 0 : r->how.passes;
	/* There can be more: an interrupt between two passes counts as this task. */
	if (!err && probed && r->hits < TT_WARM_UP + r->how.passes)
		return refuse(r, -EAGAIN, "the handler ran for only %lu of %u passes", r->hits,
			      TT_WARM_UP + r->how.passes);
	return err;
}

static int check_steady(const struct run *r, const enum tt_mechanism *mechanism)
{
	for (unsigned int i = 0; i < (r->built_in ? 1 : PROBES); i++)
		if (tt_site_mechanism(r->kp[i]) != mechanism[i])
			return refuse(r, -EAGAIN, "a probe changed its mechanism during the round");
	return 0;
}

/* One series, in which the text must stay as it is. */
static int time_series(struct run *r, bool probed, enum tt_mechanism *mechanism)
{
	int err = probed ? enable_kprobe(r->kp[SITE]) : tt_site_disarm(r->kp[SITE]);

	if (err)
		return err == -EINTR ? err : refuse(r, err, "the kernel could not switch the probe");
	for (unsigned int i = 0; i < (r->built_in ? 1 : PROBES); i++) {
		if (tt_site_settle(r->kp[i]))
			return -EINTR;
		/* The brackets must also be the same in both series. */
		if (!probed || i == SITE)
			mechanism[i] = tt_site_mechanism(r->kp[i]);
	}
	if (!probed && mechanism[SITE] != TT_MECH_NONE)
		return refuse(r, -EBUSY, "another probe or a tracer is there, so no pass would be without one");
	if (probed && mechanism[SITE] == TT_MECH_NONE)
		return refuse(r, -ENODEV, TT_DISARMED);

	r->round->mechanism = mechanism[SITE];
	err = check_steady(r, mechanism) ?:
	      r->built_in ? call(r, probed, r->built_in->time) : collect(r, probed);
	if (!err && !r->round->count[probed])
		return refuse(r, -ETIMEDOUT, "nothing passed it for %d seconds", SERIES_TIMEOUT / HZ);
	return err ?: check_steady(r, mechanism);
}

static int add_probe(struct run *r, struct kprobe *kp, u64 addr, kprobe_pre_handler_t handler)
{
	struct tt_site site = {
		r->built_in ? r->built_in->function : NULL, addr, .is_unique = true,
	};
	int err;

	kp->pre_handler = handler;
	/* A bracket whose branch would cover the site must be a trap in both series. */
	if (r->count && r->how.site - addr < tt_arch_text.branch_bytes)
		kp->post_handler = tt_stay_a_trap;
	err = r->site.handler ? tt_site_register_return(&r->site, &site) :
				tt_site_register(kp, &site);
	if (err && site.symbol)
		return tt_refuse(err, "timediff: %s: %s", site.symbol, site.why);
	if (err)
		return tt_refuse(err, "%pS: %s", (void *)addr, site.why);
	r->kp[r->count++] = kp;
	return 0;
}

/* With tt_pin(), tt can have traps on a kernel where it must not write 0 to the sysctl. */
static int add_pins(struct run *r)
{
	for (unsigned int i = 0, probes = r->count; r->how.traps && i < probes; i++) {
		int err;

		if (kprobe_ftrace(r->kp[i]))
			continue;
		err = tt_pin(&r->pins[i], r->kp[i]->addr);
		if (err)
			return refuse(r, err, "the kernel could not keep a probe a trap");
		r->kp[r->count++] = &r->pins[i];
	}
	return 0;
}

/* Down to the last branch in the text. */
static void remove_probes(struct run *r)
{
	for (unsigned int i = 0; i < r->count; i++)
		disable_kprobe(r->kp[i]);
	for (unsigned int i = 0; i < r->count; i++)
		tt_site_disarm(r->kp[i]);
	if (r->count && r->site.handler) {
		unregister_kretprobe(&r->site);
		r->kp[SITE] = r->kp[--r->count];
	}
	unregister_kprobes(r->kp, r->count);
	r->count = 0;
}

/* Before a function's entry or after its return, a bracket must be in the caller. */
static int find_caller(struct run *r)
{
	int err = add_probe(r, &r->site.kp, r->how.site, tt_note_caller) ?: collect(r, false);
	struct tt_round *round = r->round;
	unsigned int most = 0;

	remove_probes(r);
	for (unsigned int i = 0; i < round->count[false]; i++) {
		unsigned int same = 0;

		for (unsigned int j = 0; j < round->count[false]; j++)
			same += round->pass[j].ticks == round->pass[i].ticks;
		if (same > most)
			round->back = round->pass[i].ticks;
		most = max(most, same);
	}
	round->count[false] = 0;

	for (unsigned int size = 1; round->back && !round->call && size <= LONGEST_CALL; size++) {
		struct tt_site site = { .offset = round->back - size };

		r->open = (struct kprobe){};
		if (!tt_site_register(&r->open, &site)) {
			round->call = site.offset;
			r->kp[r->count++] = &r->open;
		}
	}
	return err;
}

static int run(struct run *r)
{
	enum tt_mechanism mechanism[PROBES];
	int err;

	lockdep_assert_held(&round_mutex);
	if (r->kind == TT_TIME_HANDLER)
		return call(r, false, tt_time_nothing) ?: call(r, true, time_handler);
	if (r->kind == TT_TIME_RECORDING)
		return call(r, false, r->built_in->time) ?:
		       tt_stand_in_round(r->built_in, r->round);
	if (r->kind == TT_FIND_CALLER)
		return find_caller(r);

	return_kprobe = &r->site.kp;
	r->site.handler = r->kind == TT_TIME_RETURN ? tt_count_return : NULL;
	if (r->built_in)
		err = add_probe(r, &r->site.kp, 0, tt_count_hit);
	else
		err = add_probe(r, &r->site.kp, r->how.site, tt_bracket_site) ?:
		      add_probe(r, &r->open, r->how.open, tt_bracket_open) ?:
		      add_probe(r, &r->close, r->how.close, tt_bracket_close);
	if (r->kind == TT_TRY_BRACKETS)
		return err ?: collect(r, true);
	return err ?: add_pins(r) ?: time_series(r, false, mechanism) ?:
	       time_series(r, true, mechanism);
}

int tt_round_time(enum tt_measure_kind kind, const struct tt_experiment *how,
		  int (*take)(const struct tt_round *round, void *data), void *data)
{
	struct run *r = kzalloc(sizeof(*r), GFP_KERNEL);
	int err = -ENOMEM, taken;

	if (!r)
		return tt_refuse(err, "timediff: out of memory");
	r->kind = kind;
	r->how = *how;
	r->round = kvzalloc(tt_round_size(2UL * how->passes),
			    GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN);
	r->task = current;
	r->passages = alloc_percpu(struct passage);
	if (kind < TT_TIME_BRACKETED)
		r->built_in = kind == TT_TIME_FTRACE || kind == TT_TIME_RETURN ?
			      &tt_ftrace_stand_in : &tt_plain_stand_in;
	if (!r->round || !r->passages || !alloc_cpumask_var(&r->allowed, GFP_KERNEL)) {
		tt_refuse(err, "timediff: out of memory");
		goto free;
	}
	err = mutex_lock_interruptible(&round_mutex);
	if (err)
		goto free;

	/*
	 * CPUs differ in speed, so both series run on one. migrate_disable()
	 * would block hotplug, which blocks the optimiser that we wait for.
	 */
	cpumask_copy(r->allowed, &current->cpus_mask);
	err = set_cpus_allowed_ptr(current, cpumask_of(raw_smp_processor_id()));
	if (err) {
		tt_refuse(err, "timediff: cannot stay on one CPU");
	} else {
		err = run(r);
		remove_probes(r);
		taken = take(r->round, data);
		err = err ?: taken;
		set_cpus_allowed_ptr(current, r->allowed);
	}
	mutex_unlock(&round_mutex);
free:
	free_cpumask_var(r->allowed);
	free_percpu(r->passages);
	kvfree(r->round);
	kfree(r);
	return err;
}
