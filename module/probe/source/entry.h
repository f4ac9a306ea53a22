/* SPDX-License-Identifier: GPL-2.0 */
/* The ftrace_ops of entry.c, for the return probes of wrap.c that share it. */
#ifndef _TT_PROBE_ENTRY_H
#define _TT_PROBE_ENTRY_H

#include "probe/source/function.h"

/* By the hash of their sites. A bucket has its entry probes first, in the order of their lines. */
extern struct hlist_head tt_entry_table[BIT(TT_FUNCTION_HASH_BITS)];

/*
 * Put a probe that tt_function_prepare() has taken into the table. A return probe is forgotten
 * instead, with %TT_NOT_MINE, if its function has one already, or has a user that is not ours.
 */
int tt_entry_join(struct tt_function *function);

/* As in &struct tt_source. */
int tt_entry_attach(struct list_head *probes);
void tt_entry_detach(struct list_head *probes);

#endif /* _TT_PROBE_ENTRY_H */
