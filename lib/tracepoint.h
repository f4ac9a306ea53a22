/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoints of the kernel proper, by name. Few of them are exported. */
#ifndef _TT_LIB_TRACEPOINT_H
#define _TT_LIB_TRACEPOINT_H

#include <linux/tracepoint.h>

struct tracepoint *tt_tracepoint_find(const char *name);

#ifdef CONFIG_TRACEPOINTS
/* For the module's own use of a tracepoint. Unhooking waits for handlers. */
int tt_tracepoint_hook(const char *name, void *handler, void *data);
void tt_tracepoint_unhook(const char *name, void *handler, void *data);
#else
static inline int tt_tracepoint_hook(const char *name, void *handler, void *data)
{
	return -EOPNOTSUPP;
}

static inline void tt_tracepoint_unhook(const char *name, void *handler, void *data)
{
}
#endif

#endif /* _TT_LIB_TRACEPOINT_H */
