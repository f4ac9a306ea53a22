/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_PROBE_INDEX_H
#define _TT_PROBE_INDEX_H

#include "probe/site/symbol.h"

/*
 * How many functions of the kernel proper are called @name. @function gets the one
 * of that @number, from 1 up, if there are so many. A mere alias counts as none, and so does
 * any name if memory is short. The first call takes a twentieth of a second.
 */
unsigned int tt_index_find(const char *name, unsigned int number, struct tt_symbol *function);

void tt_index_exit(void);

#endif /* _TT_PROBE_INDEX_H */
