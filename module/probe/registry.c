// SPDX-License-Identifier: GPL-2.0
/*
 * The list of probes. A line is parsed (parse/) and becomes a probe (probe.c),
 * which a source (source/) attaches to the kernel.
 */
#include <linux/hashtable.h>
#include <linux/jhash.h>
#include <linux/mutex.h>
#include <linux/rculist.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "common/parse/parse.h"
#include "lib/budget.h"
#include "lib/error.h"
#include "probe/registry.h"
#include "read/trace.h"
#include "ring/quiesce.h"

#define MAX_REMOVED	4096	/* probes that may wait to be swept up */
#define EARLY_SWEEPS	4	/* in one write, which must not take a grace period a line */

/**
 * struct registry - all the probes
 * @mutex: guards the rest, and every call of a source
 * @probes: also walked under RCU. A removed probe stays on it until sweep().
 * @by_name: those that are not removed
 * @by_def: the same by name and site
 * @nprobes: how many those are
 * @nremoved: how many others there are
 * @early_sweeps: since the registry was opened
 * @parsed: the line at hand
 * @streamer: the process that the probes without an owner ignore, or -1
 */
static struct registry {
	struct mutex mutex;
	struct list_head probes;
	DECLARE_HASHTABLE(by_name, 12);
	DECLARE_HASHTABLE(by_def, 12);
	unsigned int nprobes;
	unsigned int nremoved;
	unsigned int early_sweeps;
	struct tt_def *parsed;
	pid_t streamer;
} registry;

/* Each missed hit gets into its trace's total once, whoever comes by, and stays there. */
static void add_up_missed(struct tt_probe *probe)
{
	long old = atomic_long_read(&probe->missed_in_total);
	long now = tt_probe_missed(probe);

	while (now > old) {
		if (atomic_long_try_cmpxchg(&probe->missed_in_total, &old, now)) {
			atomic64_add(now - old, &tt_trace_of(probe->rings)->missed);
			break;
		}
	}
}

/* A recording shares the losses of the main rings, and those that no one probe has had. */
static u64 all_missed(struct tt_trace *trace)
{
	static atomic64_t highest;
	struct tt_probe *probe;
	s64 old, now = 0;

	rcu_read_lock();
	list_for_each_entry_rcu(probe, &registry.probes, list)
		add_up_missed(probe);
	tt_for_each_source(source)
		now += source->missed_by_any ? source->missed_by_any() : 0;
	rcu_read_unlock();

	/* A source's count can dip for a moment, while it detaches probes. */
	old = atomic64_read(&highest);
	while (now > old && !atomic64_try_cmpxchg(&highest, &old, now))
		;
	return atomic64_read(&trace->missed) + max(now, old) +
	       (tt_trace_borrows(trace) ? atomic64_read(&tt_main_trace->missed) : 0);
}

/* The hit that asked for a later freeze is gone, so there is nothing to keep. */
static void on_emptied(struct tt_trace *trace)
{
	struct tt_probe *probe;

	rcu_read_lock();
	list_for_each_entry_rcu(probe, &registry.probes, list)
		if (probe->rings == trace->rings)
			tt_actions_cancel_freeze(&probe->actions);
	rcu_read_unlock();
}

static void remove(struct tt_probe *probe)
{
	lockdep_assert_held(&registry.mutex);
	tt_probe_mute(probe);
	probe->removed = true;
	hash_del(&probe->by_name);
	hash_del(&probe->by_def);
	registry.nprobes--;
	registry.nremoved++;
}

/*
 * Detach and free the removed probes. Those whose module is gone stay listed, but
 * are detached too, lest the kernel mix them up with whatever is loaded there next.
 */
static void sweep(void)
{
	struct tt_probe *probe, *next;

	lockdep_assert_held(&registry.mutex);
	tt_for_each_source(source) {
		LIST_HEAD(leaving);

		list_for_each_entry(probe, &registry.probes, list) {
			if (probe->source != source || !probe->attached ||
			    !(probe->removed || probe->source->is_gone(probe)))
				continue;
			probe->attached = false;
			list_add_tail(&probe->batch, &leaving);
		}
		if (!list_empty(&leaving))
			source->detach(&leaving);
	}

	list_for_each_entry_safe(probe, next, &registry.probes, list) {
		if (!probe->removed)
			continue;
		add_up_missed(probe);
		list_del_rcu(&probe->list);
		tt_probe_destroy(probe);
	}
	registry.nremoved = 0;
}

/* A new probe that its source could not attach is removed, as is a recording's unarmed one. */
static int attach_all(const struct tt_source *source)
{
	struct tt_probe *probe;
	LIST_HEAD(staying);
	int err = 0, unarmed = 0;

	list_for_each_entry(probe, &registry.probes, list)
		if (probe->source == source && probe->attached)
			list_add_tail(&probe->batch, &staying);
	if (source->attach)
		err = source->attach(&staying);

	list_for_each_entry(probe, &staying, batch) {
		if (probe->fresh && (err || probe->owner) && !source->mechanism(probe) &&
		    !source->is_gone(probe)) {
			remove(probe);
			unarmed++;
		}
		probe->fresh = false;
	}

	if (err && err != -EINTR)
		return tt_refuse(err, "the kernel could not attach %d of the new probes (%pe)",
				 unarmed, ERR_PTR(err));
	if (unarmed && !err)
		return tt_refuse(-ENODEV, "the kernel has not armed the probes, so they would never be hit; is kernel.ftrace_enabled 0?");
	return err;
}

static u32 name_key(const struct tt_def *def)
{
	return jhash(def->name, strlen(def->name), 0);
}

static u32 def_key(const struct tt_def *def)
{
	return jhash(def->symbol, strlen(def->symbol), name_key(def) + def->offset);
}

/* The owner's probe that means the same as @def, if it has one. */
static struct tt_probe *find_twin(const struct tt_def *def, const struct tt_owner *owner)
{
	struct tt_probe *probe;

	hash_for_each_possible(registry.by_def, probe, by_def, def_key(def))
		if (probe->owner == owner && probe->def->nargs == def->nargs &&
		    !memcmp(probe->def, def, tt_def_size(def->nargs)))
			return probe;
	return NULL;
}

/* A recording must not start with a probe that cannot be hit. Returns why it cannot, or NULL. */
static const char *why_unarmed(const struct tt_source *source, struct tt_owner *owner)
{
	const char *why = NULL;

	if (source->trouble && source->trouble != owner->passed)
		why = source->trouble();
	if (source->trouble && !why)
		owner->passed = source->trouble;
	return why;
}

static bool blames_site(int err)
{
	return err == -EINVAL || err == -ENOENT || err == -EILSEQ || err == -ERANGE;
}

static int add_probe(struct tt_parser *p, const char *line, struct tt_owner *owner,
		     struct tt_verdict *verdict)
{
	struct tt_probe *probe, *twin = find_twin(p->def, owner);
	const char *why;

	if (twin && !twin->source->is_gone(twin))
		return 0;
	if (!twin && registry.nprobes == TT_PROBE_MAX)
		return tt_scan_refuse(&p->scan, line, -ENOSPC,
				      "there are %d probes already, which is the limit",
				      TT_PROBE_MAX);

	/* A removed probe still has its detour on ppc64, and its five bytes on x86. */
	if (registry.nremoved && registry.early_sweeps++ < EARLY_SWEEPS)
		sweep();

	verdict->for_recording = owner;
	verdict->spare = owner ? &owner->spare : NULL;
	probe = tt_probe_create(p->def, line, owner ? owner->rings : tt_main_rings, verdict);
	if (IS_ERR(probe) && verdict->quiet && blames_site(PTR_ERR(probe)))
		return TT_SITE_REFUSED;
	if (IS_ERR(probe))
		return tt_scan_refuse(&p->scan, verdict->blames_argn ? p->entry_arg : p->target,
				      PTR_ERR(probe), "%s%s%s", verdict->why,
				      verdict->remark[0] ? "; " : "", verdict->remark);

	probe->owner = owner;
	probe->whole = owner && owner->whole;
	probe->stands_in = owner && owner->stands_in;
	probe->fresh = true;
	hash_add(registry.by_name, &probe->by_name, name_key(p->def));
	hash_add(registry.by_def, &probe->by_def, def_key(p->def));
	list_add_tail_rcu(&probe->list, &registry.probes);
	registry.nprobes++;
	if (twin)
		remove(twin);

	why = owner ? why_unarmed(probe->source, owner) : NULL;
	if (why) {
		remove(probe);
		return tt_scan_refuse(&p->scan, p->target, -ENODEV, "%s", why);
	}
	if (owner)
		owner->newest = probe;
	else
		tt_probe_listen(probe, NULL, registry.streamer);
	return 0;
}

/* Is @probe one of @owner's, and in @group? Every probe is in the empty group. */
static bool matches(const struct tt_probe *probe, const struct tt_owner *owner, const char *group)
{
	return !probe->removed && probe->owner == owner &&
	       (!*group || !strcmp(probe->def->group, group));
}

static void remove_all(const struct tt_owner *owner, const char *group)
{
	struct tt_probe *probe;

	list_for_each_entry(probe, &registry.probes, list)
		if (matches(probe, owner, group))
			remove(probe);
}

static int remove_probes(struct tt_parser *p, const struct tt_owner *owner)
{
	const struct tt_def *def = p->def;
	unsigned int before = registry.nprobes;
	struct hlist_node *next;
	struct tt_probe *probe;

	if (def->name[0]) {
		hash_for_each_possible_safe(registry.by_name, probe, next, by_name, name_key(def))
			if (!strcmp(probe->def->name, def->name) && matches(probe, owner, def->group))
				remove(probe);
	} else {
		remove_all(owner, def->group);
	}
	if (registry.nprobes != before || (!def->name[0] && !def->group[0]))
		return 0;

	list_for_each_entry(probe, &registry.probes, list)
		if (probe->owner && matches(probe, probe->owner, def->group) &&
		    (!def->name[0] || !strcmp(probe->def->name, def->name)))
			return tt_scan_refuse(&p->scan, p->target, -EBUSY,
					      "that belongs to a running tt, and goes when it ends");
	return tt_scan_refuse(&p->scan, p->target, -ENOENT, "no such probe");
}

bool tt_registry_weigh(char *line, const struct tt_owner *owner, struct tt_weight *weight)
{
	struct tt_parser p;

	lockdep_assert_held(&registry.mutex);
	cond_resched();
	if (fatal_signal_pending(current) ||
	    tt_parse_line(&p, line, registry.parsed, &tt_kernel_lookups))
		return false;
	if (registry.parsed->verb == TT_VERB_ADD && !find_twin(registry.parsed, owner))
		tt_probe_weigh(registry.parsed, line, weight);
	return registry.parsed->verb != TT_VERB_REMOVE;
}

int tt_registry_afford(struct tt_owner *owner, size_t bytes)
{
	struct tt_shortage shortage;
	size_t left;

	if (tt_budget_check(bytes, &left, &shortage))
		return tt_refuse(-ENOMEM, "the new probes need %s; set fewer, or lower MAXACTIVE",
				 shortage.text);
	if (owner)
		owner->spare = left / 2;
	return 0;
}

/* Memory that runs out halfway leaves none of the write's probes behind. */
static void remove_fresh(const struct tt_owner *owner)
{
	struct tt_probe *probe;

	list_for_each_entry(probe, &registry.probes, list)
		if (probe->fresh && matches(probe, owner, ""))
			remove(probe);
}

int tt_registry_run(char *line, struct tt_owner *owner, struct tt_verdict *verdict)
{
	struct tt_parser p;
	int err;

	lockdep_assert_held(&registry.mutex);
	if (fatal_signal_pending(current))
		return -EINTR;
	if (registry.nremoved >= MAX_REMOVED)
		sweep();
	cond_resched();
	if (owner)
		owner->newest = NULL;

	err = tt_parse_line(&p, line, registry.parsed, &tt_kernel_lookups);
	if (!err && registry.parsed->verb == TT_VERB_ADD)
		err = add_probe(&p, line, owner, verdict);
	else if (!err && registry.parsed->verb == TT_VERB_REMOVE)
		err = remove_probes(&p, owner);
	if (err >= 0)
		return err;
	if (err == -ENOMEM)
		remove_fresh(owner);
	return tt_refuse_line(err, line, p.scan.pos - line + 1, p.scan.reason);
}

int tt_registry_open(void)
{
	int err = tt_refuse_if_stuck();

	if (err)
		return err;
	if (mutex_lock_killable(&registry.mutex))
		return -EINTR;
	sweep();
	registry.early_sweeps = 0;
	return 0;
}

int tt_registry_close(void)
{
	int err = 0;

	sweep();
	tt_for_each_source(source) {
		int attached = attach_all(source);

		err = err ?: attached;
	}
	if (registry.nremoved)
		sweep();
	mutex_unlock(&registry.mutex);
	return err;
}

static void set_streamer(pid_t tgid)
{
	struct tt_probe *probe;

	lockdep_assert_held(&registry.mutex);
	registry.streamer = tgid;
	list_for_each_entry(probe, &registry.probes, list)
		if (matches(probe, NULL, ""))
			tt_probe_ignore(probe, tgid);
}

int tt_registry_start(struct tt_owner *owner, pid_t ignored_tgid)
{
	struct tt_probe *probe;

	if (mutex_lock_killable(&registry.mutex))
		return -EINTR;
	owner->tgid = ignored_tgid;
	if (owner->streams)
		set_streamer(ignored_tgid);
	list_for_each_entry(probe, &registry.probes, list)
		if (matches(probe, owner, ""))
			tt_probe_listen(probe, owner->scope, ignored_tgid);
	owner->listening = true;
	mutex_unlock(&registry.mutex);
	return 0;
}

/* Switch the main rings on or off, and with them the probes that record there. */
int tt_registry_switch(bool on)
{
	struct tt_probe *probe;

	if (mutex_lock_killable(&registry.mutex))
		return -EINTR;
	tt_rings_switch(on);
	list_for_each_entry(probe, &registry.probes, list)
		if (probe->rings == tt_main_rings)
			tt_probe_heed_switch(probe);
	mutex_unlock(&registry.mutex);
	return 0;
}

/* Remove the probes of @owner, or those that have no owner. This cannot fail. */
void tt_registry_disown(struct tt_owner *owner)
{
	mutex_lock(&registry.mutex);
	if (owner && owner->streams && owner->tgid == registry.streamer)
		set_streamer(-1);
	remove_all(owner, "");
	tt_registry_close();
}

int tt_registry_for_each(void (*function)(const struct tt_probe *probe, void *data), void *data)
{
	struct tt_probe *probe;

	if (mutex_lock_interruptible(&registry.mutex))
		return -ERESTARTSYS;
	list_for_each_entry(probe, &registry.probes, list) {
		function(probe, data);
		cond_resched();
	}
	mutex_unlock(&registry.mutex);
	return 0;
}

void tt_registry_for_owned(const struct tt_owner *owner,
			   void (*function)(struct tt_probe *probe, void *data), void *data)
{
	struct tt_probe *probe;

	mutex_lock(&registry.mutex);
	list_for_each_entry(probe, &registry.probes, list)
		if (matches(probe, owner, ""))
			function(probe, data);
	mutex_unlock(&registry.mutex);
}

int tt_registry_init(void)
{
	static const struct tt_trace_hooks hooks = { .missed = all_missed, .emptied = on_emptied };

	mutex_init(&registry.mutex);
	INIT_LIST_HEAD(&registry.probes);
	registry.streamer = -1;
	registry.parsed = kmalloc(tt_def_size(TT_PROBE_MAX_ARGS), GFP_KERNEL);
	if (!registry.parsed)
		return -ENOMEM;
	tt_trace_hooks = &hooks;
	return 0;
}

void tt_registry_exit(void)
{
	tt_registry_disown(NULL);
	kfree(registry.parsed);
}
