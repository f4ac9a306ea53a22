// SPDX-License-Identifier: GPL-2.0
/*
 * Time Diff for any site, under whatever passes it. Two probes, the
 * "brackets", read the counter shortly before the site and shortly after it.
 * One series of passes has nothing between them, and one has a third probe on
 * the site. The difference is the cost of that third probe.
 *
 * That holds only if both series time the same path. So while the site has its
 * probe, a pass from one bracket to the other that misses the site is counted
 * as "astray". tt scouts for a pair of brackets with hardly any such passes.
 */
#include <linux/jiffies.h>
#include <linux/percpu.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "arch/kprobe.h"
#include "arch/machine.h"
#include "arch/regs.h"
#include "cost/bracket.h"
#include "cost/pin.h"
#include "cost/reply.h"
#include "lib/error.h"

#define SERIES_TIMEOUT	(10 * HZ)
#define FEW_PASSES	9

#define LONGEST_CALL	7	/* bytes */

enum { OPEN, SITE, CLOSE, PROBES };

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

static DEFINE_PER_CPU(struct passage, passage);

/**
 * struct series - passes with the site's probe, or without
 * @room: how many are wanted; 0 outside the time in which they count
 * @site_hits: how often each of them must hit the site
 * @since: when that time began
 * @taken: places claimed in @pass, which may be more than there are
 * @astray: passes with another number of hits
 * @pass: for each, the counter at the start, and the value measured
 */
struct series {
	unsigned int room;
	unsigned int site_hits;
	u64 since;
	atomic_t taken;
	atomic_t astray;
	struct {
		u64 start;
		u64 value;
	} pass[TT_MAX_PASSES];
};

/**
 * struct bracket - all that one command needs
 * @watch: what was asked for
 * @probe: the brackets and the site's probe; and then their pins, if any
 * @series: without the site's probe, and with it
 * @current_series: the one that the handlers fill
 */
struct bracket {
	const struct tt_watch *watch;
	struct kprobe probe[2 * PROBES];
	struct series series[2];
	struct series *current_series;
};

static __always_inline void add_pass(struct series *series, u64 start, u64 value,
				     unsigned int site_hits)
{
	/* Pairs with collect(): room implies the other settings. */
	unsigned int room = smp_load_acquire(&series->room);
	unsigned int i;

	if (start < series->since || atomic_read(&series->taken) >= room)
		return;
	if (site_hits != series->site_hits) {
		atomic_inc(&series->astray);
		return;
	}
	i = atomic_fetch_inc(&series->taken);
	if (i < room) {
		series->pass[i].start = start;
		series->pass[i].value = value;
	}
}

static int tt_bracket_open(struct kprobe *kp, struct pt_regs *regs)
{
	struct passage *p = raw_cpu_ptr(&passage);

	p->task = current;
	p->hits_before = p->hits;
	p->start = tt_arch_counter_ordered();
	return 0;
}
NOKPROBE_SYMBOL(tt_bracket_open);

static int tt_bracket_site(struct kprobe *kp, struct pt_regs *regs)
{
	raw_cpu_inc(passage.hits);
	return 0;
}
NOKPROBE_SYMBOL(tt_bracket_site);

static int tt_bracket_close(struct kprobe *kp, struct pt_regs *regs)
{
	u64 now = tt_arch_counter_ordered();
	struct bracket *b = container_of(kp, struct bracket, probe[CLOSE]);
	struct passage *p = raw_cpu_ptr(&passage);

	if (p->task == current)
		add_pass(READ_ONCE(b->current_series), p->start, now - p->start,
			 p->hits - p->hits_before);
	p->task = NULL;
	return 0;
}
NOKPROBE_SYMBOL(tt_bracket_close);

static int tt_note_caller(struct kprobe *kp, struct pt_regs *regs)
{
	struct bracket *b = container_of(kp, struct bracket, probe[SITE]);

	add_pass(b->current_series, tt_arch_counter(), tt_arch_return_address(regs), 0);
	return 0;
}
NOKPROBE_SYMBOL(tt_note_caller);

static unsigned long count_site_hits(void)
{
	unsigned long hits = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		hits += READ_ONCE(per_cpu(passage.hits, cpu));
	return hits;
}

/*
 * Most of a round goes to waiting for the kernel to patch its text. A workload
 * that ran on meanwhile would be used up for nothing, and prolong those waits.
 */
static void signal_workload(const struct bracket *b, int signal)
{
	struct pid *group = find_get_pid(b->watch->workload);

	if (group)
		kill_pgrp(group, signal, 0);
	put_pid(group);
}

static int nap(void)
{
	schedule_timeout_interruptible(1);
	return signal_pending(current) ? -EINTR : 0;
}

/* Let the handlers fill a series. Returns how many passes it got, or -EINTR. */
static int collect(struct bracket *b, bool probed)
{
	unsigned long began = jiffies, hits;
	unsigned long due = began + msecs_to_jiffies(b->watch->ms);
	struct series *series = &b->series[probed];
	unsigned int passes = b->watch->passes;
	int err;

	signal_workload(b, SIGCONT);
	err = nap();	/* to warm up */

	series->site_hits = probed;
	series->since = tt_arch_counter_ordered();
	WRITE_ONCE(b->current_series, series);
	smp_store_release(&series->room, passes); /* pairs with add_pass() */
	hits = count_site_hits();	/* those of the warm-up could not have been taken */

	while (!err && time_before(jiffies, began + SERIES_TIMEOUT)) {
		unsigned int taken = atomic_read(&series->taken);
		/* The site is busy, but is not reached through these brackets. */
		bool in_vain = !taken && count_site_hits() - hits >= 4 * FEW_PASSES;

		if (taken >= passes || (time_after(jiffies, due) && (taken >= FEW_PASSES || in_vain)))
			break;
		err = nap();
	}

	WRITE_ONCE(series->room, 0);
	signal_workload(b, SIGSTOP);
	synchronize_rcu();	/* handlers run with preemption off */
	return err ?: min_t(int, atomic_read(&series->taken), passes);
}

static bool still(const struct bracket *b, const enum tt_mechanism *mechanism)
{
	int i;

	for (i = 0; i < PROBES; i++) {
		if (tt_site_mechanism(&b->probe[i]) != mechanism[i])
			return false;
	}
	return true;
}

/* One series, in which the text must stay as it is. Returns its passes, or an error. */
static int steady_series(struct bracket *b, bool probed, enum tt_mechanism *mechanism)
{
	int i, taken;

	for (i = 0; i < PROBES; i++) {
		if (tt_site_settle(&b->probe[i]))
			return -EINTR;
		/* The brackets must also be the same in both series. */
		if (!probed || i == SITE)
			mechanism[i] = tt_site_mechanism(&b->probe[i]);
	}
	if (!probed && mechanism[SITE] != TT_MECH_NONE)
		return tt_refuse(-EBUSY, "%pS: another probe or a tracer is there, so no pass would be without one",
				 b->probe[SITE].addr);
	if (!still(b, mechanism))
		goto changed;

	taken = collect(b, probed);
	if (!taken)
		return tt_refuse(-ETIMEDOUT, "%pS: nothing passed it for %d seconds",
				 b->probe[SITE].addr, SERIES_TIMEOUT / HZ);
	if (taken < 0 || still(b, mechanism))
		return taken;
changed:
	return tt_refuse(-EAGAIN, "%pS: a probe changed its mechanism during the round",
			 b->probe[SITE].addr);
}

static int compare(struct bracket *b, const struct tt_observer *observer)
{
	struct kprobe *site = &b->probe[SITE];
	enum tt_mechanism mechanism[PROBES];
	int i, probed, err, taken;

	for (probed = 0; probed < 2; probed++) {
		const struct series *series = &b->series[probed];

		err = probed ? enable_kprobe(site) : tt_site_disarm(site);
		if (err)
			return err == -EINTR ? err : tt_refuse(err, "%pS: the probe is gone", site->addr);
		taken = steady_series(b, probed, mechanism);
		if (taken < 0)
			return taken;
		if (probed)
			observer->armed(mechanism[SITE]);
		for (i = 0; i < taken; i++)
			observer->pass(probed, series->pass[i].start, series->pass[i].value);
	}
	return 0;
}

/* See whether the brackets enclose the site. The mechanisms do not matter for that. */
static int scout(struct bracket *b)
{
	unsigned long hits = count_site_hits();
	int taken = collect(b, true);

	if (taken < 0)
		return taken;
	tt_reply("hits %lu through %d astray %d\n", count_site_hits() - hits, taken,
		 atomic_read(&b->series[true].astray));
	return 0;
}

static struct bracket *new_bracket(const struct tt_watch *watch)
{
	struct bracket *b = kvzalloc(sizeof(*b), GFP_KERNEL);

	if (!b) {
		tt_refuse(-ENOMEM, "measure: out of memory");
		return NULL;
	}
	b->watch = watch;
	b->current_series = b->series;
	return b;
}

/* Take out the first @n probes, down to the last branch in the text. */
static void remove_probes(struct bracket *b, int n)
{
	struct kprobe *list[ARRAY_SIZE(b->probe)];
	int i;

	for (i = 0; i < n; i++) {
		list[i] = &b->probe[i];
		disable_kprobe(list[i]);
	}
	for (i = 0; i < n; i++)
		tt_site_disarm(list[i]);
	unregister_kprobes(list, n);
}

int tt_bracket(const struct tt_watch *watch, const struct tt_observer *observer)
{
	static const kprobe_pre_handler_t handler[PROBES] = {
		tt_bracket_open, tt_bracket_site, tt_bracket_close,
	};
	const unsigned long addr[PROBES] = { watch->open, watch->site, watch->close };
	struct bracket *b = new_bracket(watch);
	int n, err;

	if (!b)
		return -ENOMEM;
	for (n = 0; n < PROBES; n++) {
		struct tt_site site = { .offset = addr[n] };

		b->probe[n].pre_handler = handler[n];
		/* A bracket whose branch would cover the site must be a trap in both series. */
		if (n != SITE && addr[SITE] - addr[n] < tt_arch_text.branch_bytes)
			b->probe[n].post_handler = tt_stay_a_trap;
		err = tt_site_register(&b->probe[n], &site);
		if (err) {
			tt_refuse(err, "%pS: %s", (void *)addr[n], site.why);
			goto remove;
		}
	}
	for (int i = 0; watch->traps && i < PROBES; i++) {
		if (kprobe_ftrace(&b->probe[i]))
			continue;
		err = tt_pin(&b->probe[n], &b->probe[i]);
		if (err)
			goto remove;
		n++;
	}
	err = observer ? compare(b, observer) : scout(b);
remove:
	remove_probes(b, n);
	kvfree(b);
	return err;
}

static unsigned long commonest(const struct series *series, int n)
{
	int i, j, count, most = 0;
	unsigned long value = 0;

	for (i = 0; i < n; i++) {
		for (j = 0, count = 0; j < n; j++)
			count += series->pass[j].value == series->pass[i].value;
		if (count > most) {
			most = count;
			value = series->pass[i].value;
		}
	}
	return value;
}

/* The instruction that ends at @addr, or 0 if no probe can go there. */
static unsigned long instruction_before(unsigned long addr)
{
	unsigned long back;

	for (back = 1; back <= LONGEST_CALL; back++) {
		struct tt_site site = { .offset = addr - back };
		struct kprobe kp = {};

		if (!tt_site_register(&kp, &site)) {
			tt_site_disarm(&kp);
			tt_site_unregister(&kp);
			return addr - back;
		}
	}
	return 0;
}

/*
 * Nothing in a function comes before its entry or after its return, so one of
 * those brackets goes in the caller. Reply with the commonest call and the
 * address that it returns to, which are 0 if the site was not hit.
 */
int tt_find_caller(const struct tt_watch *watch)
{
	struct bracket *b = new_bracket(watch);
	struct tt_site site = { .offset = watch->site };
	unsigned long back;
	int err, taken;

	if (!b)
		return -ENOMEM;
	b->probe[SITE].pre_handler = tt_note_caller;
	err = tt_site_register(&b->probe[SITE], &site);
	if (err) {
		tt_refuse(err, "%pS: %s", (void *)watch->site, site.why);
		goto free;
	}
	taken = collect(b, false);
	tt_site_disarm(&b->probe[SITE]);
	unregister_kprobe(&b->probe[SITE]);

	err = min(taken, 0);
	back = commonest(b->series, taken);
	tt_reply("caller %lx %lx\n", back ? instruction_before(back) : 0, back);
free:
	kvfree(b);
	return err;
}
