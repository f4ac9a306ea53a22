/* SPDX-License-Identifier: GPL-2.0 */
/* Functions that a name might mean besides the first symbol that has it. All of this may sleep. */
#ifndef _TT_PROBE_NAMESAKE_H
#define _TT_PROBE_NAMESAKE_H

#include "probe/site/symbol.h"

/*
 * How many functions are called @name, given that one of them is @found. With
 * @qualified, only those count that are in the same module as @found.
 */
unsigned int tt_count_namesakes(const char *name, const struct tt_symbol *found, bool qualified);

/* tt_for_module_functions(), for "[MODULE:]NAME". @visit also gets the longer names. */
bool tt_for_module_namesakes(const char *symbol, tt_visit_t *visit, void *data);

/* The first function that "[MODULE:]NAME" can mean, leaving aliases in the kernel proper aside. */
bool tt_first_namesake(const char *symbol, struct tt_symbol *first);

/* "MODULE:NAME" for a module's function called @name, to be freed; or NULL. */
char *tt_module_namesake(const char *name);

/* Copy the name that the compiler gave the function @name, such as NAME.isra.0, if it did. */
bool tt_find_clone(const char *name, char *clone, size_t size);

#endif /* _TT_PROBE_NAMESAKE_H */
