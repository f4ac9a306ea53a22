// SPDX-License-Identifier: GPL-2.0
/*
 * /proc/timetrace_probes, and the list of probes behind it.
 *
 * A line is parsed (probe_parse.c) and becomes a probe (probe.c), whose
 * handlers (probes_glue.c) record hits that probe_format.c prints.
 *
 * Whatever has to be waited for is waited for once, at the end of a write: the
 * grace period of the probes that it removed, and the branches of the new ones.
 */
#include <linux/hashtable.h>
#include <linux/jhash.h>
#include <linux/mutex.h>
#include <linux/rculist.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "proc/command.h"
#include "probe/probe.h"
#include "probe/registry.h"
#include "probe/hit.h"
#include "probe/site/site.h"

#define MAX_PROBES	4096
#define BATCH		1024	/* probes that share a grace period */
#define EARLY_SWEEPS	4	/* in one write, which must not take a grace period a line */
#define QUOTED_LEN	200	/* of a refused line */

/* The mutex is held for a whole write, and guards all below but missed_total. */
static DEFINE_MUTEX(probes_mutex);

/* Also walked under RCU. A removed probe stays on it, not live, until sweep(). */
static LIST_HEAD(probes);
static DEFINE_HASHTABLE(live_by_name, 10);
static unsigned int nlive, nremoved, early_sweeps;

static atomic64_t missed_total;

/* Each missed hit gets into the total once, whoever comes by, and stays there. */
static void add_up_missed(struct tt_probe *probe)
{
	long old = atomic_long_read(&probe->missed_in_total);
	long now = tt_probe_missed(probe);

	while (now > old) {
		if (atomic_long_try_cmpxchg(&probe->missed_in_total, &old, now)) {
			atomic64_add(now - old, &missed_total);
			break;
		}
	}
}

u64 tt_probes_missed(void)
{
	struct tt_probe *probe;

	rcu_read_lock();
	list_for_each_entry_rcu(probe, &probes, list)
		add_up_missed(probe);
	rcu_read_unlock();
	return atomic64_read(&missed_total);
}

void tt_probes_emptied(void)
{
	struct tt_probe *probe;

	/* The hit that asked for a freeze is gone, so there is nothing to keep. */
	rcu_read_lock();
	list_for_each_entry_rcu(probe, &probes, list)
		tt_actions_cancel_freeze(&probe->actions);
	rcu_read_unlock();
	tt_labels_prune();
}

/* Its module has been unloaded. */
static bool is_orphan(struct tt_probe *probe)
{
	return kprobe_gone(&probe->rp.kp);
}

static void retire(struct tt_probe *probe)
{
	WRITE_ONCE(probe->live, false);
	hash_del(&probe->by_name);
	nlive--;
	nremoved++;
}

static bool is_leaving(struct tt_probe *probe)
{
	return probe->registered && (!probe->live || is_orphan(probe));
}

/*
 * Left to itself, the kernel takes a branch out some time after the probe has
 * gone, and until then ppc64 lacks its detour slot for the next probe. Disable
 * them all before waiting for any, so that they are taken out together.
 */
static void take_out_branches(void)
{
	struct tt_probe *probe;

	list_for_each_entry(probe, &probes, list)
		if (is_leaving(probe) && tt_site_mechanism(&probe->rp.kp) == TT_MECH_BRANCH)
			disable_kprobe(&probe->rp.kp);
	list_for_each_entry(probe, &probes, list)
		if (is_leaving(probe) && kprobe_disabled(&probe->rp.kp) && !is_orphan(probe))
			tt_site_disarm(&probe->rp.kp);
}

/* Returns false if nothing was left to unregister. */
static bool unregister_batch(void)
{
	/* Static, so that a removal cannot fail. */
	static struct kretprobe *returns[BATCH];
	static struct kprobe *others[BATCH];
	int nreturns = 0, nothers = 0;
	struct tt_probe *probe;

	list_for_each_entry(probe, &probes, list) {
		if (!is_leaving(probe))
			continue;
		probe->registered = false;
		if (probe->def->is_return)
			returns[nreturns++] = &probe->rp;
		else
			others[nothers++] = &probe->rp.kp;
		if (nreturns + nothers == BATCH)
			break;
	}
	unregister_kretprobes(returns, nreturns);
	unregister_kprobes(others, nothers);
	return nreturns + nothers;
}

/*
 * Free the removed probes. Orphans stay listed but leave the kernel too, which
 * would take them for the first probe at whatever is loaded there next.
 */
static void sweep(void)
{
	struct tt_probe *probe, *next;

	take_out_branches();
	while (unregister_batch())
		;
	list_for_each_entry_safe(probe, next, &probes, list) {
		if (probe->live)
			continue;
		add_up_missed(probe);
		list_del_rcu(&probe->list);
		tt_probe_destroy(probe);
	}
	nremoved = 0;
}

/* Not only the new ones: on x86 a probe can become a branch when its neighbour goes. */
static int settle(void)
{
	const void *settled = NULL;
	struct tt_probe *probe;
	int err;

	list_for_each_entry(probe, &probes, list) {
		/* Each call looks at all the probes of its site. */
		if (!probe->registered || probe->rp.kp.addr == settled)
			continue;
		err = tt_site_settle(&probe->rp.kp);
		if (err)
			return err;
		settled = probe->rp.kp.addr;
	}
	return 0;
}

static u32 name_key(const struct tt_def *def)
{
	return jhash(def->name, strlen(def->name), 0);
}

static struct tt_probe *find_twin(const struct tt_def *def)
{
	struct tt_probe *probe;

	hash_for_each_possible(live_by_name, probe, by_name, name_key(def))
		if (probe->def->nargs == def->nargs &&
		    !memcmp(probe->def, def, tt_def_size(def->nargs)))
			return probe;
	return NULL;
}

static int add_probe(struct tt_parser *p, const char *line)
{
	struct tt_probe *probe, *twin = find_twin(p->def);

	if (twin && !is_orphan(twin))
		return 0;
	if (!twin && nlive == MAX_PROBES)
		return tt_scan_refuse(&p->scan, line, -ENOSPC,
				      "there are %d probes already, which is the limit",
				      MAX_PROBES);

	/* A removed probe still has its detour slot on ppc64, and its five bytes on x86. */
	if (nremoved && early_sweeps++ < EARLY_SWEEPS)
		sweep();

	probe = tt_probe_create(p, line);
	if (IS_ERR(probe))
		return PTR_ERR(probe);
	hash_add(live_by_name, &probe->by_name, name_key(p->def));
	list_add_tail_rcu(&probe->list, &probes);
	nlive++;
	if (twin)
		retire(twin);
	return 0;
}

/* Every probe is in the empty group. */
static bool in_group(const struct tt_probe *probe, const char *group)
{
	return !*group || !strcmp(probe->def->group, group);
}

static void retire_all(const char *group)
{
	struct tt_probe *probe;

	list_for_each_entry(probe, &probes, list)
		if (probe->live && in_group(probe, group))
			retire(probe);
}

static int remove_probes(struct tt_parser *p)
{
	const struct tt_def *def = p->def;
	unsigned int before = nlive;
	struct hlist_node *next;
	struct tt_probe *probe;

	if (def->name[0]) {
		hash_for_each_possible_safe(live_by_name, probe, next, by_name, name_key(def))
			if (!strcmp(probe->def->name, def->name) && in_group(probe, def->group))
				retire(probe);
	} else {
		retire_all(def->group);
	}

	if (nlive == before && (def->name[0] || def->group[0]))
		return tt_scan_refuse(&p->scan, p->target, -ENOENT, "no such probe");
	return 0;
}

static int run_line(char *line, struct tt_def *def)
{
	struct tt_parser p;
	int err;

	err = tt_parse_line(&p, line, def);
	if (!err && def->verb == TT_VERB_ADD)
		err = add_probe(&p, line);
	else if (!err && def->verb == TT_VERB_REMOVE)
		err = remove_probes(&p);
	if (!err)
		return 0;
	return tt_refuse(err, "column %td: %s, in: %.*s%s", p.scan.pos - line + 1, p.scan.reason,
			 QUOTED_LEN, line, strlen(line) > QUOTED_LEN ? "..." : "");
}

static int probes_run(char *lines)
{
	struct tt_def *def = kmalloc(tt_def_size(TT_PROBE_MAX_ARGS), GFP_KERNEL);
	int err = 0, settled;
	char *line;

	if (!def)
		return tt_refuse(-ENOMEM, "out of memory for a probe's definition");
	if (mutex_lock_killable(&probes_mutex)) {
		kfree(def);
		return -EINTR;
	}

	sweep();
	early_sweeps = 0;
	while (!err && (line = tt_next_line(&lines))) {
		err = fatal_signal_pending(current) ? -EINTR : run_line(line, def);
		if (nremoved >= BATCH)
			sweep();
		cond_resched();
	}
	sweep();
	settled = settle();

	mutex_unlock(&probes_mutex);
	kfree(def);
	return err ?: settled;
}

static int probes_show(struct seq_file *m, void *unused)
{
	struct tt_probe *probe;

	if (mutex_lock_interruptible(&probes_mutex))
		return -ERESTARTSYS;
	/* An orphan is a comment, so that the list can still be written back. */
	list_for_each_entry(probe, &probes, list)
		seq_printf(m, "%s%s # mechanism=%s hits=%lu missed=%lu\n",
			   is_orphan(probe) ? "# " : "", probe->text,
			   tt_mechanism_name(tt_site_mechanism(&probe->rp.kp)),
			   tt_probe_hits(probe), tt_probe_missed(probe));
	mutex_unlock(&probes_mutex);
	return 0;
}

static const struct tt_command_file probes_file = {
	.name	= "timetrace_probes",
	.show	= probes_show,
	.run	= probes_run,
};

int tt_probes_init(void)
{
	int err = tt_glue_init();

	if (err)
		return err;
	err = tt_command_file_add(&probes_file);
	if (err)
		tt_glue_exit();
	return err;
}

void tt_probes_exit(void)
{
	tt_command_file_remove(&probes_file);
	mutex_lock(&probes_mutex);
	retire_all("");
	sweep();
	mutex_unlock(&probes_mutex);
	tt_labels_prune();
	tt_glue_exit();
}
