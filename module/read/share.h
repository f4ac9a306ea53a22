/* SPDX-License-Identifier: GPL-2.0 */
/* Joining and leaving the read that overlapping readers share. share.c has the rules. */
#ifndef _TT_READ_SHARE_H
#define _TT_READ_SHARE_H

#include "read/trace.h"

const struct tt_snapshot *tt_read_join(void);
struct tt_snapshot *tt_read_untrimmed(void);
void tt_read_leave(bool finished);
int tt_read_clear(void);
int tt_read_exclusively(void (*function)(void *data), void *data);
int tt_read_follow(struct tt_bounds *bounds);
void tt_read_unfollow(const struct tt_bounds *saved);

#endif /* _TT_READ_SHARE_H */
