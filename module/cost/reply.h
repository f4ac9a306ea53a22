/* SPDX-License-Identifier: GPL-2.0 */
/* The text in which a measurement gives its result. */
#ifndef _TT_COST_REPLY_H
#define _TT_COST_REPLY_H

#include <linux/compiler.h>
#include <linux/types.h>

/* One measurement runs at a time. It makes room for so many lines, and then fills that room. */
int tt_reply_reserve(size_t lines);
__printf(1, 2) void tt_reply(const char *fmt, ...);

const char *tt_reply_text(void);
void tt_reply_forget(void);

#endif /* _TT_COST_REPLY_H */
