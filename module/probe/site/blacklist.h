/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's blacklist of kprobes, for those who do not go through register_kprobe(). */
#ifndef _TT_PROBE_BLACKLIST_H
#define _TT_PROBE_BLACKLIST_H

#include <linux/types.h>

struct tt_blacklist;

/* A copy of the list as it is now, to be freed with kvfree(). NULL if it cannot be had. */
struct tt_blacklist *tt_blacklist_read(void);

bool tt_blacklist_has(const struct tt_blacklist *list, unsigned long addr);

#endif /* _TT_PROBE_BLACKLIST_H */
