// SPDX-License-Identifier: GPL-2.0
#include <linux/math64.h>
#include <linux/percpu.h>
#include <linux/slab.h>

#include "ring/clock.h"
#include "probe/probe.h"
#include "probe/fetch.h"
#include "probe/hit.h"
#include "probe/site/site.h"

/* The kernel's default can be one call a CPU, too few for a function that sleeps. */
#define DEFAULT_ACTIVE	128U

unsigned long tt_probe_hits(const struct tt_probe *probe)
{
	unsigned long hits = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		hits += READ_ONCE(*per_cpu_ptr(probe->hits, cpu));
	return hits;
}

/* Hits inside a handler, and calls beyond the number that a return probe can follow. */
unsigned long tt_probe_missed(const struct tt_probe *probe)
{
	return READ_ONCE(probe->rp.kp.nmissed) + (unsigned int)READ_ONCE(probe->rp.nmissed);
}

/* A copy of @line with single spaces between its words. */
static char *tidy_copy(const char *line)
{
	char *copy = kmalloc(strlen(line) + 1, GFP_KERNEL), *to = copy;

	if (!copy)
		return NULL;
	for (; *line; line++) {
		if (*line != ' ' && *line != '\t')
			*to++ = *line;
		else if (to != copy && to[-1] != ' ')
			*to++ = ' ';
	}
	*to = '\0';
	return copy;
}

void tt_probe_destroy(struct tt_probe *probe)
{
	tt_actions_stop(&probe->actions);
	if (!IS_ERR_OR_NULL(probe->label))
		tt_label_put(probe->label, tt_probe_hits(probe));
	free_percpu(probe->hits);
	kfree(probe->def);
	kfree(probe->text);
	kfree_rcu(probe, rcu);
}

static int furnish(struct tt_probe *probe, const struct tt_def *def, const char *line)
{
	tt_actions_init(&probe->actions);
	probe->ns_per_tick = DIV64_U64_ROUND_CLOSEST((u64)NSEC_PER_SEC << 32, tt_clock_hz());
	probe->def = kmemdup(def, tt_def_size(def->nargs), GFP_KERNEL);
	probe->text = tidy_copy(line);
	probe->hits = alloc_percpu(unsigned long);
	if (!probe->def || !probe->text || !probe->hits)
		return -ENOMEM;

	probe->label = tt_label_get(def);
	if (IS_ERR(probe->label))
		return PTR_ERR(probe->label);
	probe->head = (u64)probe->label->id << TT_HIT_LABEL_SHIFT;
	return 0;
}

static int place(struct tt_probe *probe, const char **why)
{
	const struct tt_def *def = probe->def;
	const char *symbol = def->symbol[0] ? def->symbol : NULL;
	struct kretprobe *rp = &probe->rp;

	if (!def->is_return) {
		bool bare = !def->nargs && !def->nterms && !def->actions;

		rp->kp.pre_handler = bare ? tt_record_bare_hit : tt_record_hit;
		return tt_site_register(&rp->kp, symbol, def->offset, why);
	}

	rp->entry_handler = tt_note_call;
	rp->handler = tt_record_return;
	rp->data_size = sizeof(struct tt_call) + tt_count_parameters(def) * sizeof(u64);
	rp->maxactive = def->maxactive ?: max(DEFAULT_ACTIVE, 2 * num_possible_cpus());
	return tt_site_register_return(rp, symbol, def->offset, why);
}

static int arm(struct tt_probe *probe, struct tt_parser *p)
{
	struct kprobe *kp = &probe->rp.kp;
	const char *why;
	int err;

	err = place(probe, &why);
	if (err)
		return tt_scan_refuse(&p->scan, p->target, err, "%s", why);

	/* A return probe has passed this test already. */
	if (p->entry_arg && !probe->def->is_return && !(kp->flags & KPROBE_FLAG_ON_FUNC_ENTRY)) {
		unregister_kprobe(kp);
		return tt_scan_refuse(&p->scan, p->entry_arg, -EINVAL,
				      "$argN is known only at a function's entry; use a register");
	}
	if (probe->def->actions & TT_DO_STACK)
		tt_stack_prepare(&probe->site, kp);

	probe->registered = true;
	smp_store_release(&probe->live, true); /* pairs with is_listening() */
	return 0;
}

static int refuse_for_room(struct tt_parser *p, int err)
{
	if (err == -ENOSPC)
		return tt_scan_refuse(&p->scan, p->target, err,
				      "the trace can name only %d different probes, removed ones included; read or clear it",
				      TT_MAX_LABELS);
	return tt_scan_refuse(&p->scan, p->target, err, "out of memory");
}

struct tt_probe *tt_probe_create(struct tt_parser *p, const char *line)
{
	struct tt_probe *probe = kzalloc(sizeof(*probe), GFP_KERNEL);
	int err;

	if (!probe)
		return ERR_PTR(refuse_for_room(p, -ENOMEM));
	err = furnish(probe, p->def, line);
	err = err ? refuse_for_room(p, err) : arm(probe, p);
	if (!err)
		return probe;
	tt_probe_destroy(probe);
	return ERR_PTR(err);
}
