// SPDX-License-Identifier: GPL-2.0
#include <linux/percpu.h>
#include <linux/slab.h>

#include "common/parse/scan.h"
#include "lib/budget.h"
#include "probe/probe.h"
#include "probe/scope.h"
#include "probe/source/source.h"
#include "probe/stack.h"
#include "ring/ring.h"
#include "ring/schema.h"

/* For a source's members, and the kernel's records of a site: filter entries or a detour. */
#define OVERHEAD	768

unsigned long tt_probe_hits(const struct tt_probe *probe)
{
	unsigned long hits = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		hits += READ_ONCE(per_cpu_ptr(probe->counts, cpu)->hits);
	return hits;
}

/* Calls that were entered, and whose return has been neither a hit nor missed. */
unsigned long tt_probe_unfinished(const struct tt_probe *probe)
{
	long calls = -tt_probe_hits(probe) - atomic_long_read(&probe->nested);
	int cpu;

	for_each_possible_cpu(cpu)
		calls += READ_ONCE(per_cpu_ptr(probe->counts, cpu)->entered);
	return max(calls, 0L);
}

static unsigned long missed_ever(const struct tt_probe *probe)
{
	return atomic_long_read(&probe->nested) +
	       (probe->source->missed ? probe->source->missed(probe) : 0);
}

/* The hits that were missed while the probe listened. Safe in a panic. */
unsigned long tt_probe_missed(const struct tt_probe *probe)
{
	if (smp_load_acquire(&probe->filter_if_on)) /* pairs with set_filter() */
		return missed_ever(probe) - probe->missed_before;
	return probe->missed_in_all;
}

/* A probe that is whole explains the waits of other tasks. */
static long all_but(const struct tt_probe *probe, pid_t tgid)
{
	const struct tt_source *source = probe->source;

	if (probe->whole || (source->sees_every_task && source->sees_every_task(probe)))
		tgid = -1;
	return TT_ALL_BUT(tgid);
}

static void set_filter(struct tt_probe *probe, long filter)
{
	smp_store_release(&probe->filter_if_on, filter); /* pairs with tt_probe_missed() */
	/* Pairs with tt_hit_slowly(). A quick hit needs nothing that is newer than its handler. */
	smp_store_release(&probe->filter, tt_rings_are_on(probe->rings) ? filter : 0);
}

void tt_probe_ignore(struct tt_probe *probe, pid_t tgid)
{
	set_filter(probe, all_but(probe, tgid));
}

void tt_probe_heed_switch(struct tt_probe *probe)
{
	set_filter(probe, probe->filter_if_on);
}

void tt_probe_listen(struct tt_probe *probe, struct tt_scope *scope, pid_t ignored_tgid)
{
	probe->missed_before = missed_ever(probe);
	set_filter(probe, tt_scope_filter(scope, probe, all_but(probe, ignored_tgid)));
}

void tt_probe_mute(struct tt_probe *probe)
{
	probe->missed_in_all = tt_probe_missed(probe);
	set_filter(probe, 0);
}

/* A copy of @line with single spaces between its words, but for those in strings. */
static char *tidy_copy(const char *line)
{
	char *copy = kmalloc(strlen(line) + 1, GFP_KERNEL), *to = copy;

	if (!copy)
		return NULL;
	while (*line) {
		size_t len = *line == '"' ? tt_string_length(line) : 1;

		if (!strchr(TT_BLANKS, *line))
			to = memcpy(to, line, len) + len;
		else if (to != copy && to[-1] != ' ')
			*to++ = ' ';
		line += len;
	}
	*to = '\0';
	return copy;
}

/* Tell the schema how the probe's hits print. Returns their type, or an error. */
static int add_to_schema(const struct tt_def *def, enum tt_producer producer)
{
	size_t size = sizeof(def->name) + def->nargs * (2 + sizeof(def->args->field.name));
	struct tt_entry entry = { .flags = TT_ENTRY_PROBE, .nargs = def->nargs };
	char *text = kmalloc(size, GFP_KERNEL);
	unsigned int type;

	if (!text)
		return -ENOMEM;
	entry.flags |= producer << TT_ENTRY_PRODUCER_SHIFT;
	entry.is_packed = def->is_brief;
	if (def->is_return)
		entry.flags |= TT_ENTRY_RETURN;
	if (def->actions & TT_DO_STACK)
		entry.flags |= TT_ENTRY_STACK;

	entry.len = scnprintf(text, size, "%s", def->name);
	for (const struct tt_arg *arg = def->args; arg < def->args + def->nargs; arg++)
		entry.len += scnprintf(text + entry.len, size - entry.len, "%c%c%c%s", '\0',
				       arg->field.style, arg->size, arg->field.name);
	type = tt_schema_get_probe(&entry, text);
	kfree(text);
	return type ?: -ENOSPC;
}

void tt_probe_destroy(struct tt_probe *probe)
{
	tt_actions_stop(&probe->actions);
	if (probe->id)
		tt_schema_put_probe(tt_id_type(probe->id), tt_probe_hits(probe) ? probe->rings : NULL);
	free_percpu(probe->counts);
	kfree(probe->def);
	kfree(probe->text);
	tt_budget_give(probe->weight);
	kfree_rcu(probe, rcu);
}

static size_t plain_weight(const struct tt_def *def, const char *line)
{
	return kmalloc_size_roundup(sizeof(struct tt_probe)) + OVERHEAD +
	       kmalloc_size_roundup(tt_def_size(def->nargs)) + kmalloc_size_roundup(strlen(line) + 1) +
	       num_possible_cpus() * sizeof(struct tt_probe_counts);
}

void tt_probe_weigh(const struct tt_def *def, const char *line, struct tt_weight *weight)
{
	weight->own += plain_weight(def, line);
	tt_for_each_source(source)
		if (source->weigh && source->weigh(def, weight))
			break;
}

int tt_probe_charge(struct tt_probe *probe, size_t bytes, struct tt_verdict *verdict)
{
	struct tt_shortage shortage;

	if (!tt_budget_take(bytes, 0, &shortage)) {
		probe->weight += bytes;
		return 0;
	}
	verdict->why = "out of memory";
	snprintf(verdict->remark, sizeof(verdict->remark), "the probe needs %s", shortage.text);
	return -ENOMEM;
}

static int furnish(struct tt_probe *probe, const struct tt_def *def, const char *line,
		   struct tt_verdict *verdict)
{
	int type;

	tt_actions_init(&probe->actions, probe->rings);
	if (tt_probe_charge(probe, plain_weight(def, line), verdict))
		return -ENOMEM;
	probe->def = kmemdup(def, tt_def_size(def->nargs), GFP_KERNEL);
	probe->text = tidy_copy(line);
	probe->counts = alloc_percpu(struct tt_probe_counts);
	if (!probe->def || !probe->text || !probe->counts)
		return -ENOMEM;

	type = add_to_schema(def, probe->source->producer);
	if (type < 0)
		return type;
	probe->id = TT_ID(type, 0);
	probe->quick_id = probe->id + tt_plan_make(&probe->plan, def, probe->source);
	if (def->actions & TT_DO_STACK)
		tt_stack_prepare();
	return 0;
}

static struct tt_probe *refuse(struct tt_verdict *verdict, int err, const char *why)
{
	verdict->why = why;
	return ERR_PTR(err);
}

/* NULL if the source leaves the probe to the next. */
static struct tt_probe *offer(const struct tt_source *source, const struct tt_def *def,
			      const char *line, struct tt_rings *rings, struct tt_verdict *verdict)
{
	struct tt_probe *probe = kzalloc(source->size, GFP_KERNEL);
	int err;

	if (!probe)
		return refuse(verdict, -ENOMEM, "out of memory");
	probe->source = source;
	probe->rings = rings;

	err = furnish(probe, def, line, verdict);
	if (err == -ENOSPC)
		verdict->why = "the names of all probes, removed ones included, fill the room for them; read or clear the trace";
	else if (err)
		verdict->why = "out of memory";
	else
		err = source->prepare(probe, verdict);

	probe->attached = !err;
	if (!err)
		return probe;
	tt_probe_destroy(probe);
	return err == TT_NOT_MINE ? NULL : ERR_PTR(err);
}

static bool uses_globs(const struct tt_def *def)
{
	for (unsigned int i = 0; i < def->nterms; i++)
		if (def->terms[i].outcomes == TT_MATCHES)
			return true;
	return false;
}

struct tt_probe *tt_probe_create(const struct tt_def *def, const char *line,
				 struct tt_rings *rings, struct tt_verdict *verdict)
{
	if (!IS_ENABLED(CONFIG_GLOB) && uses_globs(def))
		return refuse(verdict, -EOPNOTSUPP, "~ needs a kernel built with CONFIG_GLOB");

	tt_for_each_source(source) {
		struct tt_probe *probe = NULL;

		if (!source->suits || source->suits(def, &verdict->hints))
			probe = offer(source, def, line, rings, verdict);
		if (probe)
			return probe;
	}
	return refuse(verdict, -EOPNOTSUPP, tt_why_no_source(def));
}
