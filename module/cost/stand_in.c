// SPDX-License-Identifier: GPL-2.0
/*
 * A probed function cannot be called just to time its probe. So a *stand-in* is
 * timed instead: a probe from the same source, on a function that is pure.
 *
 * A stand-in is attached by the same write as the real probes. It thus needs no
 * wait of its own, and shares their ftrace_ops, whose number decides what a hit
 * costs on ppc64. For each real probe in turn, the stand-in then takes on that
 * probe's *shape* (shape.h) and is hit in a rehearsal (ring/rehearsal.h), which
 * adds nothing to the trace. The stand-ins are gone before the recording starts.
 */
#include <linux/jhash.h>
#include <linux/jiffies.h>
#include <linux/slab.h>

#include "arch/machine.h"
#include "common/parse/scan.h"
#include "cost/shape.h"
#include "cost/stand_in.h"
#include "lib/compat.h"
#include "probe/hit.h"
#include "probe/site/site.h"
#include "probe/source/tracepoint.h"
#include "ring/rehearsal.h"

#define PASSES		8	/* in a round; together they outlast a coarse counter's step */
#define ROUNDS		9	/* the median counts, so cold rounds do not */
#define MAX_SHAPES	128	/* bounds the time; probes of further shapes get no cost */

typedef void pass_t(struct tt_probe *probe);

#define PASS_OVER(function) \
	static void pass_##function(struct tt_probe *unused) { function(1); }

PASS_OVER(jiffies64_to_nsecs)
PASS_OVER(jiffies64_to_msecs)
PASS_OVER(clock_t_to_jiffies)
PASS_OVER(nsecs_to_jiffies64)
PASS_OVER(hex_to_bin)

static void pass_tracepoint(struct tt_probe *probe)
{
#ifdef CONFIG_TRACEPOINTS
	tt_tracepoint_hit_few(probe, 1, 2, 3, 4, 5);
#endif
}

static void pass_nothing(struct tt_probe *unused)
{
}

static void pass_filter(struct tt_probe *probe)
{
	if (tt_probe_listens(probe))
		barrier();
}

enum way { ENTRY, RETURN, KPROBE_ON_FTRACE, KRETPROBE, KPROBE, WAYS };

#define SITE(kind, function, arg)	{ kind, #function, arg, pass_##function }

/* A function each, since two probes on one site cost more. $stack and MAXACTIVE force a kprobe. */
static const struct site {
	const char *kind;
	const char *function;
	const char *arg;
	pass_t *pass;
} sites[WAYS] = {
	[ENTRY]			= SITE("p", jiffies64_to_nsecs, ""),
	[RETURN]		= SITE("r", jiffies64_to_msecs, ""),
	[KPROBE_ON_FTRACE]	= SITE("p", clock_t_to_jiffies, " $stack"),
	[KRETPROBE]		= SITE("r16", nsecs_to_jiffies64, ""),
	[KPROBE]		= SITE("p", hex_to_bin, ""),
};

/**
 * struct stand_in - for the probes that get their hits in one way
 * @wanted: there is such a probe
 * @done: it has been added, or must not be
 * @nargs: the most arguments of those probes; a return probe has room for just so many
 * @plain: the ticks of a round without it
 */
struct stand_in {
	bool wanted;
	bool done;
	unsigned int nargs;
	u64 plain;
};

/**
 * struct tt_stand_ins - those of one recording
 * @owner: what they belong to
 * @added: there are some
 * @of: for each way
 * @probes: for each way, its stand-in or NULL
 * @recording: the owner of the real probes
 * @tracepoint: stands in for tracepoints. It is attached nowhere, and its handler is called.
 * @only_us: the filter of the stand-ins
 * @filter_ps: what that adds to a hit, over a probe that listens to all
 * @known: the shapes that have been timed, by their hashes
 * @nknown: entries in @known
 * @line: room for a definition
 * @shape: room for a shape
 */
struct tt_stand_ins {
	struct tt_owner owner;
	bool added;
	struct stand_in of[WAYS];
	struct tt_probe *probes[WAYS];
	const struct tt_owner *recording;
	struct tt_probe tracepoint;
	struct tt_scope only_us;
	s64 filter_ps;
	struct {
		u32 hash;
		struct tt_cost cost;
	} known[MAX_SHAPES];
	unsigned int nknown;
	char line[128 + TT_PROBE_MAX_ARGS * sizeof(" $arg1")];
	struct tt_def *shape;
};

/* The ticks of a round, and the duration in ns that one of its hits has recorded. */
struct timing {
	u64 ticks;
	u64 duration;
};

static u64 median(u64 *values)
{
	for (unsigned int i = 1; i < ROUNDS; i++)
		for (unsigned int j = i; j && values[j] < values[j - 1]; j--)
			swap(values[j], values[j - 1]);
	return values[ROUNDS / 2];
}

/* Not inlined, so that rounds with and without a probe run the same code. */
static noinline u64 time_round(pass_t *pass, struct tt_probe *probe)
{
	u64 start = tt_arch_counter_ordered();

	OPTIMIZER_HIDE_VAR(pass);
	for (unsigned int i = 0; i < PASSES; i++)
		pass(probe);
	return tt_arch_counter_ordered() - start;
}

/* For passes that record nothing. */
static u64 time_plain(pass_t *pass, struct tt_probe *probe)
{
	u64 ticks[ROUNDS];

	for (unsigned int i = 0; i < ROUNDS; i++) {
		local_irq_disable();
		ticks[i] = time_round(pass, probe);
		local_irq_enable();
	}
	return median(ticks);
}

/* @probe listens only while interrupts are off. Fails unless each round has @events events. */
static bool time_hits(struct tt_stand_ins *s, pass_t *pass, struct tt_probe *probe,
		      unsigned int events, struct timing *timing)
{
	struct tt_rehearsal rehearsal;
	u64 ticks[ROUNDS], durations[ROUNDS];
	bool good = true;

	for (unsigned int i = 0; i < ROUNDS && good; i++) {
		local_irq_disable();
		good = tt_rehearsal_begin(&rehearsal);
		if (good) {
			WRITE_ONCE(probe->filter, (unsigned long)&s->only_us);
			ticks[i] = time_round(pass, probe);
			WRITE_ONCE(probe->filter, 0);
			good = tt_rehearsal_end(&rehearsal, events);
			durations[i] = rehearsal.sample.word[2];
		}
		local_irq_enable();
	}
	if (good)
		*timing = (struct timing){ median(ticks), median(durations) };
	return good;
}

/* What one pass of the first round takes more than one of the second, in ps. */
static s64 ps_more(u64 ticks, u64 plain)
{
	return (s64)(tt_duration(0, ticks * 1000) - tt_duration(0, plain * 1000)) / PASSES;
}

static u32 cost_of(s64 ps)
{
	return clamp_t(s64, ps, 1, U32_MAX);
}

/* Have @stand_in do what @probe does, and time it. */
static struct tt_cost time_as(struct tt_stand_ins *s, struct tt_probe *stand_in, pass_t *pass,
			      u64 plain, const struct tt_probe *probe)
{
	s64 filter = s->recording->scope && !probe->whole ? 0 : s->filter_ps;
	const struct tt_def *own = stand_in->def;
	struct tt_cost cost = {};
	u32 own_id = stand_in->id;
	struct timing timing;

	stand_in->def = s->shape;
	stand_in->id = TT_ID(TT_TYPE_REHEARSED, 0);
	stand_in->quick_id = stand_in->id + tt_shape_plan(&stand_in->plan, s->shape, probe);
	if (time_hits(s, pass, stand_in, PASSES, &timing)) {
		cost.hit_ps = cost_of(ps_more(timing.ticks, plain) - filter);
		if (probe->def->is_return)
			cost.inside_ps = cost_of(timing.duration * 1000 -
						 ps_more(plain, time_plain(pass_nothing, NULL)));
		tt_shape_reject_all(s->shape);
		if (probe->def->nterms && time_hits(s, pass, stand_in, 0, &timing))
			cost.rejected_ps = cost_of(ps_more(timing.ticks, plain) - filter);
	}
	stand_in->def = own;
	stand_in->id = own_id;
	return cost;
}

static enum way way_of(const struct tt_probe *probe)
{
	if (!IS_ENABLED(CONFIG_KPROBES) || probe->source != &tt_kprobe_source)
		return probe->def->is_return ? RETURN : ENTRY;
	return probe->def->is_return ? KRETPROBE : probe->may_trap ? KPROBE : KPROBE_ON_FTRACE;
}

static bool can_stand_in(const struct tt_probe *stand_in, const struct tt_probe *probe)
{
	const char *ours, *theirs;

	if (!stand_in || stand_in->source != probe->source ||
	    (probe->def->is_return && probe->def->nargs > stand_in->def->nargs))
		return false;
	ours = probe->source->mechanism(stand_in);
	theirs = probe->source->mechanism(probe);
	return ours && theirs && !strcmp(ours, theirs);
}

static void measure(struct tt_probe *probe, void *data)
{
	struct tt_stand_ins *s = data;
	bool is_code = probe->def->kind == TT_KIND_CODE;
	enum way way = way_of(probe);
	unsigned int i;
	u32 hash;

	if (is_code && !can_stand_in(s->probes[way], probe))
		return;
	tt_shape_of(s->shape, probe->def);
	hash = jhash(s->shape, tt_def_size(s->shape->nargs),
		     way * 4 + probe->whole * 2 + !probe->plan.slots);
	for (i = 0; i < s->nknown && s->known[i].hash != hash; i++)
		;
	if (i == MAX_SHAPES)
		return;
	if (i == s->nknown) {
		s->known[s->nknown++].hash = hash;
		s->known[i].cost = is_code ?
			time_as(s, s->probes[way], sites[way].pass, s->of[way].plain, probe) :
			time_as(s, &s->tracepoint, pass_tracepoint, time_plain(pass_nothing, NULL),
				probe);
	}
	probe->cost = s->known[i].cost;
	cond_resched();
}

/* A stand-in may have fallen to another source than it was meant for. */
static void find_stand_in(struct tt_probe *probe, void *data)
{
	struct tt_stand_ins *s = data;
	enum way way = way_of(probe);

	if (!strcmp(probe->def->symbol, sites[way].function))
		s->probes[way] = probe;
}

void tt_stand_ins_measure(struct tt_stand_ins *s, const struct tt_owner *owner)
{
	struct tt_probe *probe;
	u64 scoped;

	if (!s)
		return;
	s->recording = owner;
	__set_bit(current->tgid, s->only_us.tgids);

	probe = &s->tracepoint;
	probe->filter = (unsigned long)&s->only_us;
	scoped = time_plain(pass_filter, probe);
	probe->filter = ~0UL;
	s->filter_ps = ps_more(scoped, time_plain(pass_filter, probe));
	probe->filter = 0;

	tt_registry_for_owned(&s->owner, find_stand_in, s);
	tt_registry_for_owned(owner, measure, s);
}

void tt_stand_ins_note(struct tt_stand_ins *s, const struct tt_probe *probe)
{
	struct stand_in *stand_in;

	if (!s || !probe || probe->def->kind != TT_KIND_CODE)
		return;
	stand_in = &s->of[way_of(probe)];
	stand_in->wanted = true;
	if (probe->def->is_return)
		stand_in->nargs = max_t(unsigned int, stand_in->nargs, probe->def->nargs);

	/* A second probe there would change what the user's own costs. */
	for (enum way way = 0; way < WAYS; way++)
		s->of[way].done |= !strcmp(tt_unqualified(probe->def->symbol), sites[way].function);
}

void tt_stand_ins_add(struct tt_stand_ins *s)
{
	for (enum way way = 0; s && way < WAYS; way++) {
		struct tt_verdict verdict = { .quiet = true };
		struct stand_in *stand_in = &s->of[way];
		const struct site *site = &sites[way];
		size_t len;

		if (!stand_in->wanted || stand_in->done)
			continue;
		stand_in->done = true;
		stand_in->plain = time_plain(site->pass, NULL);
		len = scnprintf(s->line, sizeof(s->line), "%s:timetrace/stand_in %s%s", site->kind,
				site->function, site->arg);
		for (unsigned int i = 0; i < stand_in->nargs; i++)
			len += scnprintf(s->line + len, sizeof(s->line) - len, " $arg1");
		/* If this fails, the recording goes on without those costs. */
		s->added |= !tt_registry_run(s->line, &s->owner, &verdict);
	}
}

struct tt_stand_ins *tt_stand_ins_create(void)
{
	struct tt_stand_ins *s = kvzalloc(sizeof(*s), GFP_KERNEL);

	if (!s)
		return NULL;
	s->owner.stands_in = true;
	s->shape = kmalloc(tt_def_size(TT_PROBE_MAX_ARGS), GFP_KERNEL);
	s->tracepoint.counts = alloc_percpu(struct tt_probe_counts);
	tt_actions_init(&s->tracepoint.actions);
	if (s->shape && s->tracepoint.counts)
		return s;
	tt_stand_ins_destroy(s);
	return NULL;
}

void tt_stand_ins_destroy(struct tt_stand_ins *s)
{
	if (!s)
		return;
	/* Each way takes grace periods of its own, and the user is waiting for the start. */
	if (s->added) {
		rcu_expedite_gp();
		tt_registry_disown(&s->owner);
		rcu_unexpedite_gp();
	}
	tt_actions_stop(&s->tracepoint.actions);
	free_percpu(s->tracepoint.counts);
	kfree(s->shape);
	kvfree(s);
}
