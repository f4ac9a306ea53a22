/* SPDX-License-Identifier: GPL-2.0 */
/* One probe, from its definition to its end. */
#ifndef _TT_PROBE_PROBE_H
#define _TT_PROBE_PROBE_H

#include "arch/unwind.h"
#include "probe/action.h"
#include "probe/plan.h"

struct tt_owner;
struct tt_rings;
struct tt_scope;
struct tt_source;
struct tt_verdict;
struct tt_weight;

#define TT_ALL_BUT(tgid)	((long)BIT(32) | (u32)(tgid))
#define TT_ALL			TT_ALL_BUT(-1)

/**
 * struct tt_probe_counts - one CPU's share of a probe's counts
 * @hits: how often the probe was reached while it listened, whatever its condition
 * @entered: for a return probe, the calls that it has begun to follow
 */
struct tt_probe_counts {
	unsigned long hits;
	unsigned long entered;
};

/**
 * struct tt_cost - what a probe adds to the traced code, in ps; 0 where that is not known
 * @hit_ps: for a recorded hit; for a return probe, at the call's entry and return together
 * @inside_ps: the part of that which lies within the call's own duration
 * @rejected_ps: for a hit that fails the condition
 */
struct tt_cost {
	u32 hit_ps;
	u32 inside_ps;
	u32 rejected_ps;
};

/**
 * struct tt_probe - a probe; its source's own members follow it in memory
 * @filter: whose hits count. While it is 0, the probe does not *listen*: its
 *	handlers may run, but do nothing. If negative, it comes from a scope, as
 *	scope.h describes; otherwise it is TT_ALL_BUT() the one process to ignore, or -1.
 * @rings: where its events go
 * @may_trap: its hits may come through a trap
 * @id: of its events, less their length
 * @quick_id: of its quick or gathered hits, with their length
 * @plan: what its hits do
 * @counts: see &struct tt_probe_counts
 * @def: what it is to do
 * @place: where it is
 * @actions: their state
 * @filter_if_on: what @filter is, unless its rings are off
 * @nested: hits that were missed because they came in the middle of another
 * @missed_before: hits that were missed before it listened, which do not count
 * @missed_in_all: how many it missed, once it has stopped listening
 * @missed_in_total: how many of its missed hits the registry has added to its total
 * @cost: as cost/stand_in.c has measured it
 * @weight: what it has taken from the memory budget
 * @source: what it gets its hits from
 * @attached: the source has it. This ends early if the probed module is unloaded.
 * @fresh: it was added by the write that is under way
 * @whole: it sees every process, whatever its owner's scope, and tt too
 * @stands_in: it is there only to be timed
 * @removed: it is only waiting to be detached and freed
 * @owner: the recording that it belongs to, or NULL
 * @text: the definition as it was written, to list it
 * @list: all probes, in the order of their definition
 * @batch: for the lists that sources are handed
 * @by_name: the probes that are not removed
 * @by_def: the same by name and site, since thousands can share a name
 * @rcu: for the lock-free walkers of @list
 */
struct tt_probe {
	long filter;
	struct tt_rings *rings;
	bool may_trap;
	u32 id;
	u32 quick_id;
	struct tt_plan plan;
	struct tt_probe_counts __percpu *counts;
	const struct tt_def *def;
	struct tt_place place;
	struct tt_actions actions;

	long filter_if_on;
	atomic_long_t nested;
	unsigned long missed_before;
	unsigned long missed_in_all;
	atomic_long_t missed_in_total;
	struct tt_cost cost;
	size_t weight;

	const struct tt_source *source;
	bool attached;
	bool fresh;
	bool whole;
	bool stands_in;
	bool removed;
	struct tt_owner *owner;
	char *text;
	struct list_head list;
	struct list_head batch;
	struct hlist_node by_name;
	struct hlist_node by_def;
	struct rcu_head rcu;
};

/* Add the memory that such a probe would take, as far as its definition tells. */
void tt_probe_weigh(const struct tt_def *def, const char *line, struct tt_weight *weight);

/* Take @bytes from the budget for as long as @probe lives, or put the refusal into @verdict. */
int tt_probe_charge(struct tt_probe *probe, size_t bytes, struct tt_verdict *verdict);

/* A probe that its source has prepared, and that does not listen yet; or an error. */
struct tt_probe *tt_probe_create(const struct tt_def *def, const char *line,
				 struct tt_rings *rings, struct tt_verdict *verdict);

/* Free a probe that is no longer attached. */
void tt_probe_destroy(struct tt_probe *probe);

/* Each may take effect once, and in this order. */
void tt_probe_listen(struct tt_probe *probe, struct tt_scope *scope, pid_t ignored_tgid);
void tt_probe_mute(struct tt_probe *probe);

/* Change the process that a listening probe without a scope ignores. */
void tt_probe_ignore(struct tt_probe *probe, pid_t tgid);

/* The main rings have been switched on or off. */
void tt_probe_heed_switch(struct tt_probe *probe);

unsigned long tt_probe_hits(const struct tt_probe *probe);
unsigned long tt_probe_unfinished(const struct tt_probe *probe);
unsigned long tt_probe_missed(const struct tt_probe *probe);

/* The start and end of probes_glue.c. Its other calls are in probe/hit.h. */
int tt_hits_init(void);
void tt_hits_exit(void);

#endif /* _TT_PROBE_PROBE_H */
