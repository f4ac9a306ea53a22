/* SPDX-License-Identifier: GPL-2.0 */
/* One probe of /proc/timetrace_probes, from its definition to its end. */
#ifndef _TT_PROBE_H
#define _TT_PROBE_H

#include <linux/kprobes.h>

#include "probe/action.h"
#include "probe/parse/parse.h"
#include "probe/stack.h"

/**
 * struct tt_probe - a probe
 * @rp: the kernel's side; an entry or mid-function probe uses only its kp
 * @live: the handlers do their work. It is set once the site has passed every
 *	check, and cleared at the removal, whose grace period comes later.
 * @registered: @rp is; it ceases to be early if its module is unloaded
 * @head: the second word of each hit, but for the pid and the flag
 * @hits: how often a handler ran
 * @def: what it is to do
 * @ns_per_tick: with 32 bits behind the binary point
 * @actions: their state
 * @site: for the stack action
 * @label: how its hits print
 * @text: the definition as it was written, to list it
 * @missed_in_total: how many of its missed hits tt_probes_missed() has added up
 * @list: all probes, in the order of their definition
 * @by_name: the live ones
 * @rcu: for the lock-free walkers of @list
 */
struct tt_probe {
	struct kretprobe rp;
	bool live;
	bool registered;
	u64 head;
	unsigned long __percpu *hits;
	const struct tt_def *def;
	u64 ns_per_tick;
	struct tt_actions actions;
	struct tt_stack_site site;

	struct tt_label *label;
	char *text;
	atomic_long_t missed_in_total;
	struct list_head list;
	struct hlist_node by_name;
	struct rcu_head rcu;
};

/* A live probe for the line that @p has parsed; or an error, with the reason in @p. */
struct tt_probe *tt_probe_create(struct tt_parser *p, const char *line);

/* Free a probe that is no longer registered. */
void tt_probe_destroy(struct tt_probe *probe);

unsigned long tt_probe_hits(const struct tt_probe *probe);
unsigned long tt_probe_missed(const struct tt_probe *probe);

#endif /* _TT_PROBE_H */
