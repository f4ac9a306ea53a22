/* SPDX-License-Identifier: GPL-2.0 */
/* A probe's hit in the rings, and the label that says how to print it. */
#ifndef _TT_PROBE_EVENT_H
#define _TT_PROBE_EVENT_H

#include <linux/rcupdate.h>

#include "probe/parse/def.h"

/*
 * The words of a hit:
 *
 *	the time
 *	the label's id, TT_HIT_FAULTS and the pid
 *	for a return probe, the duration in ns and the stack pointer at entry
 *	a word for each argument: its value, or for a string its length
 *	the bytes of the strings, each padded to whole words
 *	with the stack action, return addresses
 *	with TT_HIT_FAULTS, a mask of the arguments that could not be read
 *
 * So an entry hit with one integer fills one slot.
 */
#define TT_HIT_PID		GENMASK_ULL(30, 0)
#define TT_HIT_FAULTS		BIT_ULL(31)
#define TT_HIT_LABEL_SHIFT	32

/* Hits hold one byte or one frame more than is shown, as proof that there is more. */
#define TT_HIT_STRING_LEN	256
#define TT_HIT_FRAMES		64

/* Labels that can exist at once, those of removed probes included. */
#define TT_MAX_LABELS		16384

/**
 * struct tt_label - what the hits of a probe have in common
 * @node: in the table of labels
 * @rcu: a panic may be printing it at any time
 * @id: what a hit knows it by
 * @users: probes that have it; those that print alike share one
 * @in_rings: a probe that is gone may have left hits behind
 * @is_return: hits have a duration and a stack pointer
 * @has_stack: hits have a call chain
 * @nargs: entries in @fields
 * @name: the probe's, without its group
 * @fields: the arguments
 *
 * A label outlives its probe, until the rings have been emptied.
 */
struct tt_label {
	struct hlist_node node;
	struct rcu_head rcu;
	u32 id;
	unsigned int users;
	bool in_rings;

	bool is_return;
	bool has_stack;
	u8 nargs;
	char name[TT_PROBE_NAME_LEN + 1];
	struct tt_field fields[];
};

/* A label for @def, or -ENOMEM, or -ENOSPC if there are too many. */
struct tt_label *tt_label_get(const struct tt_def *def);

/* The probe will record no more; @was_hit says whether it ever may have. */
void tt_label_put(struct tt_label *label, bool was_hit);

/* No hit is left in the rings: free the labels that no probe has. */
void tt_labels_prune(void);

/* Needs only rcu_read_lock(). NULL if there is no such label. */
const struct tt_label *tt_label_find(u32 id);

#endif /* _TT_PROBE_EVENT_H */
