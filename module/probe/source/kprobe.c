// SPDX-License-Identifier: GPL-2.0
/*
 * Kprobes as a source: any instruction, and the return of any function.
 *
 * The kernel runs the handlers with preemption off. It skips a kprobe that is
 * hit from inside another one's handler, and counts that hit as missed.
 */
#include <linux/jiffies.h>

#include "lib/compat.h"
#include "probe/quick.h"
#include "probe/site/detour.h"
#include "probe/site/site.h"
#include "probe/source/source.h"

/* The kernel's default can be one call a CPU, too few for a function that sleeps. */
#define DEFAULT_ACTIVE	128U
#define AMPLE_ACTIVE	1280U

#define BATCH		1024	/* probes that share a grace period when they are removed */

/*
 * Each hit searches a table of only 64 buckets. With tens of thousands of kprobes in
 * it, a timer interrupt can take longer than its period, and the machine hangs.
 */
#define MAX_KPROBES	8192

static unsigned int nkprobes;
static bool returns_are_paused;

/* A probe that is not a return probe uses only @rp.kp. */
struct tt_kprobe {
	struct tt_probe probe;
	struct kretprobe rp;
};

#define kretprobe_of(p)	(&container_of(p, struct tt_kprobe, probe)->rp)
#define kprobe_of(p)	(&kretprobe_of(p)->kp)

static __always_inline struct tt_probe *probe_of(struct kprobe *kp)
{
	return &container_of(kp, struct tt_kprobe, rp.kp)->probe;
}

static int tt_kprobe_hit(struct kprobe *kp, struct pt_regs *regs)
{
	if (tt_probe_listens(probe_of(kp)))
		tt_hit_or_trap(probe_of(kp), (struct tt_input){ regs });
	return 0;
}
NOKPROBE_SYMBOL(tt_kprobe_hit);

/*
 * On some kernels a call has no kretprobe any more, once its probe is being removed.
 * A result other than 0 leaves the return alone.
 */
static int tt_kprobe_entry(struct kretprobe_instance *ri, struct pt_regs *regs)
{
	struct kretprobe *rp = get_kretprobe(ri);

	if (!rp || returns_are_paused || !tt_probe_listens(probe_of(&rp->kp)))
		return 1;
	tt_hit_entry(probe_of(&rp->kp), regs, kernel_stack_pointer(regs), (struct tt_call *)ri->data);
	return 0;
}
NOKPROBE_SYMBOL(tt_kprobe_entry);

static int tt_kprobe_return(struct kretprobe_instance *ri, struct pt_regs *regs)
{
	struct kretprobe *rp = get_kretprobe(ri);

	if (rp)
		tt_hit_return(probe_of(&rp->kp), regs, (struct tt_call *)ri->data);
	return 0;
}
NOKPROBE_SYMBOL(tt_kprobe_return);

static void kprobe_pause(bool paused)
{
	returns_are_paused = paused;
}

static unsigned int maxactive_of(const struct tt_def *def, unsigned int by_default)
{
	return def->maxactive ?: max(by_default, 2 * num_possible_cpus());
}

static size_t pool_weight(const struct tt_def *def, unsigned int by_default)
{
	return tt_return_pool_weight(maxactive_of(def, by_default),
				     sizeof(struct kretprobe_instance) + tt_call_size(def));
}

static bool kprobe_weigh(const struct tt_def *def, struct tt_weight *weight)
{
	if (def->is_return)
		weight->own += pool_weight(def, DEFAULT_ACTIVE);
	return def->kind == TT_KIND_CODE;
}

/* A recording may not lose returns, so its probes get more room while it has memory to spare. */
static int register_return(struct tt_probe *probe, struct tt_site *site, struct tt_verdict *verdict)
{
	const struct tt_def *def = probe->def;
	size_t more = pool_weight(def, AMPLE_ACTIVE) - pool_weight(def, DEFAULT_ACTIVE);
	bool ample = verdict->spare && more <= *verdict->spare;
	unsigned int by_default = ample ? AMPLE_ACTIVE : DEFAULT_ACTIVE;
	struct kretprobe *rp = kretprobe_of(probe);
	int err = tt_probe_charge(probe, pool_weight(def, by_default), verdict);

	if (err)
		return err;
	rp->entry_handler = tt_kprobe_entry;
	rp->handler = tt_kprobe_return;
	rp->data_size = tt_call_size(def);
	rp->maxactive = maxactive_of(def, by_default);
	err = tt_site_register_return(rp, site);
	if (!err && ample)
		*verdict->spare -= more;
	return err;
}

static bool uses_parameters(const struct tt_def *def)
{
	for (unsigned int i = 0; i < def->nargs; i++)
		if (def->args[i].origin == TT_FROM_ARGUMENT)
			return true;
	return false;
}

static int kprobe_prepare(struct tt_probe *probe, struct tt_verdict *verdict)
{
	const struct tt_def *def = probe->def;
	struct kretprobe *rp = kretprobe_of(probe);
	struct tt_site site = tt_site_for(def, verdict);
	int err;

	if (def->kind != TT_KIND_CODE)
		return TT_NOT_MINE;
	if (nkprobes == MAX_KPROBES) {
		verdict->why = "there are " __stringify(MAX_KPROBES) " probes that need a kprobe already, and more could hang the machine";
		return -ENOSPC;
	}
	/* An armed probe wakes the optimiser, which keeps the next one waiting for a grace period. */
	site.arms_later = verdict->quiet;
	if (def->is_return) {
		err = register_return(probe, &site, verdict);
	} else {
		rp->kp.pre_handler = tt_kprobe_hit;
		err = tt_site_register(&rp->kp, &site);
	}
	verdict->why = site.why ?: verdict->why;
	if (err)
		return err;

	if (!def->is_return && uses_parameters(def) && !site.place.at_entry &&
	    !(rp->kp.flags & KPROBE_FLAG_ON_FUNC_ENTRY)) {
		tt_site_unregister(&rp->kp);
		verdict->why = "$argN is known only at a function's entry; use a register";
		verdict->blames_argn = true;
		verdict->remark[0] = '\0';
		return -EINVAL;
	}
	probe->place = site.place;
	probe->may_trap = !(rp->kp.flags & KPROBE_FLAG_FTRACE);
	nkprobes++;
	return 0;
}

/* Wait for the old probes too: on x86, one can become a branch when its neighbour goes. */
static int kprobe_attach(struct list_head *probes)
{
	unsigned long settled = 0;
	struct tt_probe *probe;
	int err;

	list_for_each_entry(probe, probes, batch) {
		struct kprobe *kp = kprobe_of(probe);

		if (probe->fresh && kprobe_disabled(kp) && !kprobe_gone(kp) && enable_kprobe(kp))
			return -EBUSY;
		cond_resched();
	}
	list_for_each_entry(probe, probes, batch) {
		/* Each call looks at all the probes of its site. */
		if (probe->place.addr == settled)
			continue;
		err = tt_site_settle(kprobe_of(probe));
		if (err)
			return err;
		settled = probe->place.addr;
	}
	return 0;
}

/*
 * Left to itself, the kernel takes a branch out some time after the probe has
 * gone, and until then ppc64 lacks that branch's detour for the next probe.
 * Disable all before waiting for any, so that they are taken out together.
 */
static void take_out_branches(struct list_head *probes)
{
	struct tt_probe *probe;

	list_for_each_entry(probe, probes, batch)
		if (tt_site_mechanism(kprobe_of(probe)) == TT_MECH_BRANCH)
			disable_kprobe(kprobe_of(probe));
	list_for_each_entry(probe, probes, batch)
		if (kprobe_disabled(kprobe_of(probe)) && !kprobe_gone(kprobe_of(probe)))
			tt_site_disarm(kprobe_of(probe));
}

static void kprobe_detach(struct list_head *probes)
{
	/* Static, so that a removal cannot fail. */
	static struct kretprobe *returns[BATCH];
	static struct kprobe *others[BATCH];
	int nreturns = 0, nothers = 0;
	struct tt_probe *probe;

	take_out_branches(probes);
	list_for_each_entry(probe, probes, batch) {
		nkprobes--;
		if (probe->def->is_return)
			returns[nreturns++] = kretprobe_of(probe);
		else
			others[nothers++] = kprobe_of(probe);
		if (nreturns + nothers < BATCH && !list_is_last(&probe->batch, probes))
			continue;
		unregister_kretprobes(returns, nreturns);
		unregister_kprobes(others, nothers);
		nreturns = 0;
		nothers = 0;
	}
}

/* Hits inside a handler, and calls beyond the number that a return probe can follow. */
static unsigned long kprobe_missed(const struct tt_probe *probe)
{
	const struct kretprobe *rp = kretprobe_of(probe);

	return READ_ONCE(rp->kp.nmissed) + (unsigned int)READ_ONCE(rp->nmissed);
}

static const char *kprobe_mechanism(const struct tt_probe *probe)
{
	enum tt_mechanism mechanism = tt_site_mechanism(kprobe_of(probe));

	return mechanism == TT_MECH_NONE ? NULL : tt_mechanism_name(mechanism);
}

static bool kprobe_is_gone(const struct tt_probe *probe)
{
	return READ_ONCE(kprobe_of(probe)->flags) & KPROBE_FLAG_GONE;
}

static TT_STOPWATCH(time_plain, hex_to_bin('a'))
static TT_STOPWATCH(time_ftrace, clock_t_to_jiffies(1))
static TT_STOPWATCH(time_return, nsecs_to_jiffies64(1))

/* In the kernel proper, where ppc64 can have a branch. $stack and MAXACTIVE force a kprobe. */
const struct tt_stand_in tt_plain_stand_in = { time_plain, TT_PLAIN_FUNCTION, "p" };
const struct tt_stand_in tt_ftrace_stand_in = { time_ftrace, "clock_t_to_jiffies", "p", "$stack" };
static const struct tt_stand_in return_stand_in = { time_return, "nsecs_to_jiffies64", "r16" };

static const struct tt_stand_in *kprobe_stand_in_for(const struct tt_probe *probe)
{
	if (probe->def->is_return)
		return &return_stand_in;
	return probe->may_trap ? &tt_plain_stand_in : &tt_ftrace_stand_in;
}

const struct tt_source tt_kprobe_source = {
	.size		= sizeof(struct tt_kprobe),
	.producer	= TT_BY_FUNCTION,
	.stand_ins	= { &tt_ftrace_stand_in, &return_stand_in, &tt_plain_stand_in },
	.exit		= tt_detours_exit,
	.pause		= kprobe_pause,
	.weigh		= kprobe_weigh,
	.prepare	= kprobe_prepare,
	.attach		= kprobe_attach,
	.detach		= kprobe_detach,
	.missed		= kprobe_missed,
	.mechanism	= kprobe_mechanism,
	.is_gone	= kprobe_is_gone,
	.trouble	= tt_site_trouble,
	.stand_in_for	= kprobe_stand_in_for,
};
