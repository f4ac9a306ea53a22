/* SPDX-License-Identifier: GPL-2.0 */
/* Walking the kernel's list of modules. */
#ifndef _TT_LIB_MODULES_H
#define _TT_LIB_MODULES_H

#include <linux/module.h>

/* The live module after @mod, or the first if that is NULL. Needs rcu_read_lock_sched(). */
struct module *tt_next_module(struct module *mod);

#endif /* _TT_LIB_MODULES_H */
