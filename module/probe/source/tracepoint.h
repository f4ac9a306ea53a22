/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_PROBE_TRACEPOINT_H
#define _TT_PROBE_TRACEPOINT_H

#include <linux/errno.h>

#include "common/parse/parse.h"
#include "probe/source/stopwatch.h"

/**
 * struct tt_known_tracepoint - a tracepoint whose useful fields the module can fetch
 * @name: as in a definition
 * @tracepoint: the kernel's name for it, which differs for an event that the module derives
 * @handler: for a probe with $fields or $brief; NULL if this kernel cannot have the tracepoint
 * @fields: what that handler records, up to one without a name
 */
struct tt_known_tracepoint {
	const char *name;
	const char *tracepoint;
	void *handler;
	const struct tt_known_field *fields;
};

#ifdef CONFIG_TRACEPOINTS

/* The row for $fields, or for $brief; NULL if there is none. */
const struct tt_known_tracepoint *tt_known_tracepoint(const char *name, bool brief);

extern const struct tt_stand_in tt_brief_stand_in;

#else

static inline const struct tt_known_tracepoint *tt_known_tracepoint(const char *name, bool brief)
{
	return NULL;
}

#endif

void tt_syscall_names_init(void);

#endif /* _TT_PROBE_TRACEPOINT_H */
