// SPDX-License-Identifier: GPL-2.0
#include <linux/rculist.h>
#include <linux/uaccess.h>

#include "lib/modules.h"

/* Some node of the kernel's circular list of modules. Its head is not exported. */
#ifdef MODULE
#define some_node	(&THIS_MODULE->list)
#else
extern struct list_head modules;
#define some_node	(&modules)
#endif

/* NULL for the list's head, which is inside no module, and for one that is coming or going. */
static struct module *module_of(struct list_head *node)
{
	struct module *mod = list_entry(node, struct module, list), *self;

	if (get_kernel_nofault(self, &mod->mkobj.mod) || self != mod)
		return NULL;
	return mod->state == MODULE_STATE_LIVE ? mod : NULL;
}

struct module *tt_next_module(struct module *mod)
{
	struct list_head *node = mod ? &mod->list : some_node;

	/* The walk ends where it began, so our own module comes last. */
	if (mod && node == some_node)
		return NULL;
	do {
		node = rcu_dereference_sched(list_next_rcu(node));
		mod = module_of(node);
	} while (!mod && node != some_node);
	return mod;
}
