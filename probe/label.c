// SPDX-License-Identifier: GPL-2.0
/*
 * The table of labels. An id is a hash of the label, so a script that adds and
 * removes the same probes for ever keeps finding the labels that it had.
 */
#include <linux/err.h>
#include <linux/hashtable.h>
#include <linux/jhash.h>
#include <linux/mutex.h>
#include <linux/slab.h>

#include "probe/event.h"

static DEFINE_MUTEX(labels_mutex);
static DEFINE_HASHTABLE(labels, 10);
static unsigned int nlabels;

/* The part of a label that decides how hits print: from is_return to its end. */
static const void *looks(const struct tt_label *label)
{
	return (const void *)label + offsetof(struct tt_label, is_return);
}

static size_t looks_size(const struct tt_label *label)
{
	return (const void *)&label->fields[label->nargs] - looks(label);
}

static struct tt_label *find(u32 id)
{
	struct tt_label *label;

	hash_for_each_possible_rcu(labels, label, node, id, lockdep_is_held(&labels_mutex))
		if (label->id == id)
			return label;
	return NULL;
}

const struct tt_label *tt_label_find(u32 id)
{
	return find(id);
}

/* The label in the table that looks like @new, which may be @new itself. */
static struct tt_label *intern(struct tt_label *new)
{
	size_t size = looks_size(new);
	struct tt_label *old;

	for (new->id = jhash(looks(new), size, 0); (old = find(new->id)); new->id++)
		if (old->nargs == new->nargs && !memcmp(looks(old), looks(new), size))
			return old;
	if (nlabels == TT_MAX_LABELS)
		return ERR_PTR(-ENOSPC);
	nlabels++;
	hash_add_rcu(labels, &new->node, new->id);
	return new;
}

struct tt_label *tt_label_get(const struct tt_def *def)
{
	struct tt_label *label, *new;

	new = kzalloc(struct_size(new, fields, def->nargs), GFP_KERNEL);
	if (!new)
		return ERR_PTR(-ENOMEM);
	new->is_return = def->is_return;
	new->has_stack = def->actions & TT_DO_STACK;
	new->nargs = def->nargs;
	memcpy(new->name, def->name, sizeof(new->name));
	for (unsigned int i = 0; i < def->nargs; i++)
		new->fields[i] = def->args[i].field;

	mutex_lock(&labels_mutex);
	label = intern(new);
	if (!IS_ERR(label))
		label->users++;
	mutex_unlock(&labels_mutex);

	if (label != new)
		kfree(new);
	return label;
}

static void free_if_unused(struct tt_label *label)
{
	if (label->users || label->in_rings)
		return;
	nlabels--;
	hash_del_rcu(&label->node);
	kfree_rcu(label, rcu);
}

void tt_label_put(struct tt_label *label, bool was_hit)
{
	mutex_lock(&labels_mutex);
	label->users--;
	label->in_rings |= was_hit;
	free_if_unused(label);
	mutex_unlock(&labels_mutex);
}

void tt_labels_prune(void)
{
	struct hlist_node *next;
	struct tt_label *label;
	unsigned int bucket;

	mutex_lock(&labels_mutex);
	/* This is time in which the tracer is frozen. */
	if (nlabels) {
		hash_for_each_safe(labels, bucket, next, label, node) {
			label->in_rings = false;
			free_if_unused(label);
		}
	}
	mutex_unlock(&labels_mutex);
}
