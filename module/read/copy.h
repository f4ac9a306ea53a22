/* SPDX-License-Identifier: GPL-2.0 */
/* Reading rings that must not be frozen. See copy.c. Both calls need the trace's mutex. */
#ifndef _TT_READ_COPY_H
#define _TT_READ_COPY_H

#include "read/trace.h"

/*
 * Give @snapshot a copy of what lies within its bounds, in the borrowed lanes or in @all.
 * This needs the main trace's mutex too, which keeps its rings' size. Returns how many
 * CPUs are stuck, or an error that has been through tt_refuse().
 */
int tt_copy_lanes(struct tt_trace *trace, struct tt_snapshot *snapshot, bool all);

/* Have the borrowed lanes start at the main rings' heads. */
void tt_borrow_from_now(struct tt_trace *trace);

#endif /* _TT_READ_COPY_H */
