/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The three interfaces of the kernel's uprobes: up to 6.11, in 6.12, and from 6.13 on.
 *
 * The kernel hooks a call's return for any consumer that has a return handler. They differ
 * most in how that consumer's entry handler can keep this from happening:
 *
 * TT_UPROBE_NO_HOOK		the answer that does it
 * TT_UPROBE_HANDLERS_VOTE	true if it counts only when all the site's consumers give it
 * TT_UPROBE_NO_HOOK_DISARMS	true if it then takes the site's breakpoint out of the process
 * TT_UPROBE_NEEDLESS_HOOK	the same answer, unless it has that drawback
 */
#ifndef _TT_LIB_UPROBES_H
#define _TT_LIB_UPROBES_H

#include <linux/unistd.h>
#include <linux/uprobes.h>

#include "lib/compat.h"

#ifdef TT_HAS_UPROBE_SESSIONS
#define TT_HANDLER_PARAMETERS(...)	__VA_ARGS__, __u64 *cookie
#define TT_UPROBE_NO_HOOK		UPROBE_HANDLER_IGNORE
#define TT_UPROBE_HANDLERS_VOTE		false
#else
#define TT_HANDLER_PARAMETERS(...)	__VA_ARGS__
#define TT_UPROBE_NO_HOOK		UPROBE_HANDLER_REMOVE
#define TT_UPROBE_HANDLERS_VOTE		true
#endif

#ifdef TT_HAS_UPROBE_HANDLES
#define TT_FILTER_PARAMETERS(self, mm)	self, mm
#define TT_UPROBE_NO_HOOK_DISARMS	false
#else
#define TT_FILTER_PARAMETERS(self, mm)	self, enum uprobe_filter_ctx ctx, mm
#define TT_UPROBE_NO_HOOK_DISARMS	true
#endif

#define TT_UPROBE_NEEDLESS_HOOK		(TT_UPROBE_NO_HOOK_DISARMS ? 0 : TT_UPROBE_NO_HOOK)

/* Before 6.12 a handle is of no use but to show success. Returns an ERR_PTR() otherwise. */
static inline void *tt_uprobe_register(struct inode *inode, loff_t offset,
				       struct uprobe_consumer *consumer)
{
#ifdef TT_HAS_UPROBE_HANDLES
	return uprobe_register(inode, offset, 0, consumer);
#else
	return ERR_PTR(uprobe_register(inode, offset, consumer));
#endif
}

static inline void tt_uprobe_unregister(void *handle, struct inode *inode, loff_t offset,
					struct uprobe_consumer *consumer)
{
#ifdef TT_HAS_UPROBE_HANDLES
	uprobe_unregister_nosync(handle, consumer);
#else
	uprobe_unregister(inode, offset, consumer);
#endif
}

/* Wait for the handlers of the consumers that have been unregistered. */
static inline void tt_uprobes_sync(void)
{
#ifdef TT_HAS_UPROBE_HANDLES
	uprobe_unregister_sync();
#endif
}

#ifdef __NR_uretprobe
#define TT_UPROBE_HOOK_MEETS_SECCOMP	TT_URETPROBE_MEETS_SECCOMP
#else
#define TT_UPROBE_HOOK_MEETS_SECCOMP	false
#endif

#endif /* _TT_LIB_UPROBES_H */
