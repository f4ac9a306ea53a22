/* SPDX-License-Identifier: GPL-2.0 */
/* Saving the trace at an oops or a panic. */
#ifndef _TT_CRASH_CRASH_H
#define _TT_CRASH_CRASH_H

#include <linux/seq_file.h>

#include "read/trace.h"

/* For tap.c. */
void tt_crash_panic_begins(const char *message, size_t len);
void tt_crash_report_begins(const char *mark);

/* Give each of the main rings so many slots. An error has been through tt_refuse(). */
int tt_resize(unsigned int slots);

/* Move them to @memory, unless making that has given @err, and free what is left. @who is for errors. */
int tt_rings_move(const char *who, struct tt_ring_memory *memory, int err);

/* For that, in resize.c. */
struct tt_snapshot *tt_crash_alloc_snapshot(unsigned int slots);
struct tt_snapshot *tt_crash_exchange(struct tt_snapshot *new, struct tt_ring_memory *memory);

void tt_crash_show(struct seq_file *m);
int tt_crash_init(void);
void tt_crash_exit(void);

#endif /* _TT_CRASH_CRASH_H */
