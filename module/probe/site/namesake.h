/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The functions that a name can mean. All of this may sleep.
 *
 * A symbol is "[MODULE:]NAME[$N]". "$N" picks the Nth function of that name in the kernel
 * proper or in one module, in the order of /proc/kallsyms, which every boot of a build shares.
 */
#ifndef _TT_PROBE_NAMESAKE_H
#define _TT_PROBE_NAMESAKE_H

#include "probe/site/symbol.h"

/* The N of @symbol, or 0. */
unsigned int tt_namesake_number(const char *symbol);

/* Can @symbol mean several functions? If so, @list gets the symbols that tell them apart. */
bool tt_is_ambiguous(const char *symbol, char *list, size_t size);

/* The first function that @symbol can mean, leaving aliases in the kernel proper aside. */
bool tt_first_namesake(const char *symbol, struct tt_symbol *first);

/* Call @visit, as tt_for_module_functions() does, for the modules' functions of @symbol's name. */
bool tt_for_module_namesakes(const char *symbol, tt_visit_t *visit, void *data);

/* "MODULE:NAME" for a module's function called @name, to be freed; or NULL. */
char *tt_module_namesake(const char *name);

/* Copy the name that the compiler gave the function @name, such as NAME.isra.0, if it did. */
bool tt_find_clone(const char *name, char *clone, size_t size);

void tt_namesakes_exit(void);

#endif /* _TT_PROBE_NAMESAKE_H */
