// SPDX-License-Identifier: GPL-2.0
/*
 * A probed function cannot be called just to time its probe. So a *stand-in* is
 * timed instead: a probe from the same source, on a function that is pure.
 *
 * A stand-in is attached by the same write as the real probes. It thus needs no
 * wait of its own, and shares their ftrace_ops, whose number decides what a hit
 * costs on ppc64. For each real probe in turn, the stand-in then takes on a harmless
 * copy of its definition and is hit in a rehearsal (ring/rehearsal.h), which adds
 * nothing to the trace. The stand-ins are gone before the recording starts.
 */
#include <linux/jhash.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "common/parse/scan.h"
#include "cost/series.h"
#include "cost/stand_in.h"
#include "lib/compat.h"
#include "lib/error.h"
#include "probe/hit.h"
#include "read/trace.h"

#define CALLS		8	/* in a pass; together they outlast a coarse counter's step */
#define PASSES		9	/* the median counts, so cold passes do not */
#define ROUND_SLOTS	16384U
#define MAX_TIMED	128	/* different definitions; bounds the time, and others get no cost */

/**
 * struct stand_in - the state of one stand-in
 * @is: which one
 * @source: whose it is
 * @wanted: there is a probe that it stands for
 * @done: it has been added, or must not be
 * @nargs: the most arguments of those probes; a return probe has room for just so many
 * @hints: those that have brought them to this source
 * @plain_ps: a call of its function without it
 * @probe: itself, or NULL
 */
struct stand_in {
	const struct tt_stand_in *is;
	const struct tt_source *source;
	bool wanted;
	bool done;
	unsigned int nargs;
	struct tt_hints hints;
	s64 plain_ps;
	struct tt_probe *probe;
};

/**
 * struct tt_stand_ins - those of one recording
 * @owner: what they belong to
 * @added: there are some
 * @all: those of all sources, up to an empty one
 * @recording: the owner of the real probes
 * @unattached: the probe of a stand-in that has no function
 * @only_us: the filter of the stand-ins
 * @filter_ps: what that adds to a hit, over a probe that listens to all
 * @known: the copies that have been timed, by their hashes
 * @nknown: entries in @known
 * @line: room for a definition
 * @copy: room for a harmless copy
 * @round: for tt_stand_in_round() alone
 * @time: likewise
 */
struct tt_stand_ins {
	struct tt_owner owner;
	bool added;
	struct stand_in all[TT_MAX_SOURCES * TT_SOURCE_STAND_INS + 1];
	const struct tt_owner *recording;
	struct tt_probe unattached;
	struct tt_tasks only_us;
	s64 filter_ps;
	struct {
		u32 hash;
		struct tt_cost cost;
		struct tt_cost fallback;
	} known[MAX_TIMED];
	unsigned int nknown;
	char line[128 + TT_PROBE_MAX_ARGS * sizeof(" $arg1")];
	struct tt_def *copy;
	struct tt_round *round;
	tt_stopwatch_t *time;
};

static __always_inline void test_filter(const struct tt_probe *probe)
{
	if (tt_probe_listens(probe))
		barrier();
}

static TT_STOPWATCH(time_filter, test_filter(subject))

/* A pointer that can be followed any number of times, and that is a short string too. */
static const void * const loop[2] = { loop };

static struct tt_arg harmless_arg(const struct tt_arg *arg)
{
	struct tt_arg copy = {
		.size = sizeof(u64), .origin = arg->origin, .nderefs = arg->nderefs,
	};

	copy.field.style = arg->field.style == TT_AS_STRING ? TT_AS_STRING : TT_AS_HEX;
	if (arg->nderefs) {
		copy.origin = TT_FROM_ADDRESS;
		copy.operand = (unsigned long)loop;
	} else if (arg->origin == TT_FROM_REGISTER) {
		copy.operand = arg->operand;
	}
	return copy;
}

/*
 * Make a definition that takes as much work at a hit as @def, but is harmless on any
 * function: its fetches succeed, its condition holds, and its only action is to record
 * a stack. It has no names, so many definitions have the same copy.
 */
static void copy_harmlessly(struct tt_def *copy, const struct tt_def *def)
{
	static const struct tt_arg word = { .size = sizeof(u64), .origin = TT_FROM_ARGUMENT };

	memset(copy, 0, tt_def_size(TT_PROBE_MAX_ARGS));
	copy->is_return = def->is_return;
	copy->actions = def->actions & TT_DO_STACK;

	/* Only the real probe's handler can fetch $fields. As many words take about as long. */
	copy->nargs = def->has_fields ? min(def->nargs + 2 * def->nstrings, TT_QUICK_ARGS) :
					 def->nargs;
	copy->nstrings = def->has_fields ? 0 : def->nstrings;
	for (unsigned int i = 0; i < copy->nargs; i++)
		copy->args[i] = def->has_fields ? word : harmless_arg(&def->args[i]);

	copy->nterms = def->nterms;
	for (unsigned int i = 0; i < def->nterms; i++)
		copy->terms[i] = (struct tt_term) {
			.subject = def->has_fields ? TT_TERM_PID : def->terms[i].subject,
			.is_string = !def->has_fields && def->terms[i].is_string,
			.outcomes = TT_LESS | TT_EQUAL | TT_GREATER,
			.ends_group = def->terms[i].ends_group,
		};
}

static int compare(const void *a, const void *b)
{
	return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

static u64 median(u64 *values)
{
	sort(values, PASSES, sizeof(*values), compare, NULL);
	return tt_median(values, PASSES);
}

/* What one call takes, in ps; or an error. */
static s64 time_call(struct tt_series series)
{
	struct tt_pass pass[PASSES];
	u64 ticks[PASSES];
	int err;

	series.calls = CALLS;
	err = tt_series_time(&series, pass, PASSES);
	if (err)
		return err;
	for (unsigned int i = 0; i < PASSES; i++)
		ticks[i] = pass[i].ticks;
	return tt_duration(0, median(ticks) * 1000) / CALLS;
}

static u32 cost_of(s64 ps)
{
	return clamp_t(s64, ps, 1, U32_MAX);
}

/* Have @probe record what is no part of the trace, as @def says. Returns the id to restore. */
static u32 rehearse_as(struct tt_probe *probe, const struct tt_def *def,
		       const struct tt_source *source, const struct tt_plan *like)
{
	u32 id = probe->id;

	probe->def = def;
	probe->id = TT_ID(TT_TYPE_REHEARSED, 0);
	probe->quick_id = probe->id + tt_plan_make(&probe->plan, def, source);
	tt_plan_slow_to(&probe->plan, like);
	return id;
}

/* Have a stand-in do what @probe does. Inlined, since each frame adds to the cost of a stack. */
static __always_inline struct tt_cost time_as(struct tt_stand_ins *s, struct stand_in *in,
					      const struct tt_probe *probe, tt_stopwatch_t *time)
{
	s64 less = in->plain_ps + (tt_scope_tasks(s->recording->scope) && !probe->whole ? 0 : s->filter_ps), ps;
	const struct tt_def *own = in->probe->def;
	u32 own_id = rehearse_as(in->probe, s->copy, in->source, &probe->plan);
	u64 durations[PASSES];
	struct tt_series hits = { time, in->probe, .tasks = &s->only_us, .durations = durations };
	struct tt_cost cost = {};

	ps = time_call(hits);
	if (ps >= 0) {
		cost.hit_ps = cost_of(ps - less);
		if (probe->def->is_return)
			cost.inside_ps = cost_of(median(durations) * 1000 - in->plain_ps +
						 time_call((struct tt_series){ tt_time_nothing }));
	}
	if (ps >= 0 && s->copy->nterms) {
		for (unsigned int i = 0; i < s->copy->nterms; i++)
			s->copy->terms[i].outcomes = 0;
		rehearse_as(in->probe, s->copy, in->source, &probe->plan);
		hits.rejects = true;
		ps = time_call(hits);
		cost.rejected_ps = ps < 0 ? 0 : cost_of(ps - less);
	}
	in->probe->def = own;
	in->probe->id = own_id;
	return cost;
}

static struct stand_in *state_of(struct tt_stand_ins *s, const struct tt_stand_in *which)
{
	struct stand_in *in = s->all;

	while (in->is != which)
		in++;
	return in;
}

static struct stand_in *stand_in_for(struct tt_stand_ins *s, const struct tt_probe *probe)
{
	const struct tt_source *source = probe->source;

	return state_of(s, source->stand_in_for ? source->stand_in_for(probe) :
						  source->stand_ins[0]);
}

static bool can_stand_in(const struct tt_probe *stand_in, const struct tt_probe *probe)
{
	const char *ours, *theirs;

	if (probe->def->is_return && probe->def->nargs > stand_in->def->nargs)
		return false;
	ours = probe->source->mechanism(stand_in);
	theirs = probe->source->mechanism(probe);
	return ours && theirs && !strcmp(ours, theirs);
}

static void measure(struct tt_probe *probe, void *data)
{
	struct tt_stand_ins *s = data;
	struct stand_in *in = stand_in_for(s, probe);
	unsigned int i;
	u32 hash;

	if (!in->probe || (in->is->function && !can_stand_in(in->probe, probe)))
		return;
	copy_harmlessly(s->copy, probe->def);
	hash = jhash(s->copy, tt_def_size(s->copy->nargs),
		     ((in - s->all) * 2 + probe->whole) << 8 | tt_plan_short_cuts(&probe->plan));
	for (i = 0; i < s->nknown && s->known[i].hash != hash; i++)
		;
	if (i == MAX_TIMED)
		return;
	if (i == s->nknown) {
		s->known[s->nknown++].hash = hash;
		s->known[i].cost = time_as(s, in, probe, in->is->time);
		if (in->source->time_fallback) {
			copy_harmlessly(s->copy, probe->def);
			s->known[i].fallback = time_as(s, in, probe, in->source->time_fallback);
		}
	}
	probe->cost = s->known[i].cost;
	if (in->source->fallback_cost)
		*in->source->fallback_cost(probe) = s->known[i].fallback;
	if (in->source->complete_cost)
		in->source->complete_cost(probe);
	cond_resched();
}

/* A stand-in may have fallen to another source than it was meant for. */
static void find_stand_in(struct tt_probe *probe, void *data)
{
	struct stand_in *in = stand_in_for(data, probe);

	if (!strcmp(probe->def->symbol, in->is->function))
		in->probe = probe;
}

static void make_filter(struct tt_stand_ins *s)
{
	struct tt_series filter = { time_filter, &s->unattached };

	__set_bit(current->pid, s->only_us.pids);
	s->unattached.filter = tt_filter_of(&s->only_us);
	s->filter_ps = time_call(filter);
	s->unattached.filter = TT_ALL;
	s->filter_ps -= time_call(filter);
	s->unattached.filter = 0;
}

void tt_stand_ins_measure(struct tt_stand_ins *s, const struct tt_owner *owner)
{
	if (!s)
		return;
	s->recording = owner;
	make_filter(s);
	tt_registry_for_owned(&s->owner, find_stand_in, s);
	tt_registry_for_owned(owner, measure, s);
}

void tt_stand_ins_note(struct tt_stand_ins *s, const struct tt_probe *probe,
		       const struct tt_hints *hints)
{
	struct stand_in *its;

	if (!s || !probe)
		return;
	its = stand_in_for(s, probe);
	its->wanted = true;
	if (probe->source->takes_hints)
		its->hints = *hints;
	if (probe->def->is_return)
		its->nargs = max_t(unsigned int, its->nargs, probe->def->nargs);

	/* A second probe there would change what the user's own costs. */
	for (struct stand_in *in = s->all; in->is; in++)
		if (its->is->function && in->is->function)
			in->done |= !strcmp(tt_unqualified(probe->def->symbol), in->is->function);
}

static void add(struct tt_stand_ins *s, struct stand_in *in)
{
	struct tt_verdict verdict = { .quiet = true, .hints = in->hints };
	const struct tt_stand_in *is = in->is;
	size_t len;

	in->done = true;
	in->plain_ps = time_call((struct tt_series){ is->function ? is->time : tt_time_nothing });
	if (!is->function) {
		in->probe = &s->unattached;
		return;
	}
	len = scnprintf(s->line, sizeof(s->line), "%s:timetrace/stand_in %s %s", is->type,
			is->function, is->args ?: "");
	for (unsigned int i = 0; i < in->nargs; i++)
		len += scnprintf(s->line + len, sizeof(s->line) - len, " $arg1");
	/* If this fails, the recording goes on without those costs. */
	s->added |= !tt_registry_run(s->line, &s->owner, &verdict);
}

void tt_stand_ins_add(struct tt_stand_ins *s)
{
	if (!s)
		return;
	for (struct stand_in *in = s->all; in->is; in++)
		if (in->wanted && !in->done)
			add(s, in);
}

static enum tt_mechanism mechanism_of(const struct tt_probe *probe)
{
	const char *name = probe->source->mechanism(probe);
	enum tt_mechanism mechanism = TT_MECHANISMS;

	while (--mechanism && strcmp(name ?: "", tt_mechanism_name(mechanism)))
		;
	return mechanism;
}

/* The second series of a round, as long as the first. */
static void time_as_it_is(struct tt_probe *probe, void *data)
{
	struct tt_stand_ins *s = data;
	struct tt_series hits = { s->time, probe, 1, TT_WARM_UP, &s->only_us };
	u32 own_id = rehearse_as(probe, probe->def, probe->source, &probe->plan);
	enum tt_mechanism mechanism = mechanism_of(probe);
	struct tt_round *round = s->round;

	if (!tt_series_time(&hits, tt_passes(round, true), round->count[false]))
		round->count[true] = round->count[false];
	round->mechanism = mechanism_of(probe) == mechanism ? mechanism : TT_MECH_NONE;
	round->excess_ps = s->filter_ps;
	probe->id = own_id;
}

static int time_round_in(struct tt_rings *rings, const struct tt_stand_in *which, struct tt_round *round)
{
	struct tt_stand_ins *s = tt_stand_ins_create(rings);
	int err = s ? tt_registry_open() : tt_refuse(-ENOMEM, "measure: out of memory");

	if (!err) {
		add(s, state_of(s, which));
		err = tt_registry_close();
	}
	if (!err) {
		s->round = round;
		s->time = which->time;
		make_filter(s);
		tt_registry_for_owned(&s->owner, time_as_it_is, s);
	}
	tt_stand_ins_destroy(s);
	return err;
}

int tt_stand_in_round(const struct tt_stand_in *which, struct tt_round *round)
{
	struct tt_trace *trace = tt_trace_create("", min(READ_ONCE(tt_main_rings->slots), ROUND_SLOTS), false);
	int err;

	if (IS_ERR(trace))
		return PTR_ERR(trace) == -EBUSY ? 0 : PTR_ERR(trace);
	err = time_round_in(trace->rings, which, round);
	tt_trace_unclaim(trace, false);
	return err;
}

struct tt_stand_ins *tt_stand_ins_create(struct tt_rings *rings)
{
	struct tt_stand_ins *s = kvzalloc(sizeof(*s), GFP_KERNEL);
	unsigned int n = 0;

	if (!s)
		return NULL;
	tt_for_each_source(source)
		for (unsigned int i = 0; i < TT_SOURCE_STAND_INS && source->stand_ins[i]; i++)
			s->all[n++] = (struct stand_in){ source->stand_ins[i], source };
	s->owner.stands_in = true;
	s->owner.rings = rings;
	s->unattached.rings = rings;
	s->copy = kmalloc(tt_def_size(TT_PROBE_MAX_ARGS), GFP_KERNEL);
	s->unattached.counts = alloc_percpu(struct tt_probe_counts);
	tt_actions_init(&s->unattached.actions, rings);
	if (s->copy && s->unattached.counts)
		return s;
	tt_stand_ins_destroy(s);
	return NULL;
}

void tt_stand_ins_destroy(struct tt_stand_ins *s)
{
	if (!s)
		return;
	/* Each source takes grace periods of its own, and the user is waiting for the start. */
	if (s->added) {
		rcu_expedite_gp();
		tt_registry_disown(&s->owner);
		rcu_unexpedite_gp();
	}
	tt_actions_stop(&s->unattached.actions);
	free_percpu(s->unattached.counts);
	kfree(s->copy);
	kvfree(s);
}
