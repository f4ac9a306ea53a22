/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_PROBE_RULE_H
#define _TT_PROBE_RULE_H

#include "probe/site/symbol.h"

/*
 * May probes go into @function? Returns 0 and its ftrace site, if it has one; or
 * an error and its reason. May sleep.
 */
int tt_rule_on(const struct tt_symbol *function, unsigned long *ftrace_ip, const char **why);

/*
 * Why no return may now be hooked from an ftrace site, as kretprobes do; or NULL. May sleep.
 * The answer holds for good if it comes after ftrace has got the callback that is to hook.
 */
const char *tt_rule_against_returns(void);

/* Does this function return in another task, which has other hooks? */
bool tt_switches_tasks(const char *name);

/* Is @function the rarely run part of another, which is jumped to and never called? */
static inline bool tt_is_cold(const struct tt_symbol *function)
{
	return strstr(function->name, ".cold");
}

/* Is @name, of a function in the kernel proper, on the list in allowed.c? */
bool tt_is_allowed(const char *name);

/*
 * A copy of the kernel's blacklist of kprobes as it is now, for those who do not go through
 * register_kprobe(). Free it with kvfree(). NULL if it cannot be had.
 */
struct tt_blacklist *tt_blacklist_read(void);
bool tt_blacklist_has(const struct tt_blacklist *list, unsigned long addr);

/* Has the compiler made "[MODULE:]NAME" from a function on the list? The list covers that too. */
bool tt_blacklist_has_original(const struct tt_blacklist *list, const char *symbol);

#endif /* _TT_PROBE_RULE_H */
