/* SPDX-License-Identifier: GPL-2.0 */
/* The arguments of -e, as definitions. */
#ifndef TT_EVENTS_H
#define TT_EVENTS_H

#include "record/expand.h"
#include "record/probes.h"

/* Returns NULL if @word is a set or of the form SYSTEM:EVENT, and otherwise what is wrong. */
char *events_check(const char *word);

/* Add a definition for each of the checked @words, the sets first, and one for the tasks' names. */
int events_expand(struct probes *p, char **words, size_t count, struct kernel *kernel);

#endif
