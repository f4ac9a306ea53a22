/* SPDX-License-Identifier: GPL-2.0 */
/* The arguments of -e, as definitions. */
#ifndef TT_EVENTS_H
#define TT_EVENTS_H

#include "record/expand.h"
#include "record/probes.h"

/* Returns NULL if @word is a set or of the form SYSTEM:EVENT, and otherwise what is wrong. */
char *events_check(const char *word);

/* Add a definition for each of the checked @words, the sets first, and one for the tasks' names. */
int events_expand(struct probes *p, const struct options *options, struct kernel *kernel,
		  bool can_kprobe);

bool events_has_delays(const struct options *options);

/* The size that the events call for in each ring, or 0 to leave the rings as they are. */
u64 events_slots(const struct options *options, const struct tt_status *status);

#endif
