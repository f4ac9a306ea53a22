/* SPDX-License-Identifier: GPL-2.0 */
/* Joining and leaving the read that overlapping readers share. share.c has the rules. */
#ifndef _TT_READ_SHARE_H
#define _TT_READ_SHARE_H

#include "read/trace.h"

const struct tt_snapshot *tt_read_join(struct tt_trace *trace);
struct tt_snapshot *tt_read_part(struct tt_trace *trace);
void tt_read_leave(struct tt_trace *trace, bool finished);
int tt_read_clear(struct tt_trace *trace);
int tt_read_exclusively(void (*function)(void *data), void *data);
void tt_read_lift_main(struct tt_trace *trace, bool has_older);

struct tt_snapshot *tt_read_copy(struct tt_trace *trace);
void tt_read_uncopy(struct tt_trace *trace);
void tt_read_follow(struct tt_trace *trace, struct tt_bounds *bounds);
void tt_read_unfollow(struct tt_trace *trace, const struct tt_bounds *saved);

#endif /* _TT_READ_SHARE_H */
