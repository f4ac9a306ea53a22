/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping kprobes off the kernel's ways around a trap, where those are not safe. These may sleep. */
#ifndef _TT_PROBE_DETOUR_H
#define _TT_PROBE_DETOUR_H

#include <linux/kprobes.h>

#define TT_UNSAFE_DETOURS \
	"this kernel can crash at a probe that is not a trap: it restores a stale r13 if the task has moved to another CPU"

/* Can a branch's detour, or ftrace's call with all registers, crash this kernel? */
bool tt_detours_are_unsafe(void);

/* Must this registered kprobe, which may be that of a return probe, be a trap? */
bool tt_must_trap(const struct kprobe *kp, bool hooks_returns);

/* Make it one, still disabled, and off any ftrace site. After an error, unregister it as usual. */
int tt_make_trap(struct kprobe *kp, bool hooks_returns);

/*
 * Register a *pin*, which keeps the kprobes at @addr a trap: the kernel optimises no
 * address that has a probe with a post_handler, even a disabled one. That adds some 45
 * instructions to a hit on x86, where a post_handler in the probe itself doubles its traps.
 */
int tt_pin(struct kprobe *pin, void *addr);

void tt_detours_exit(void);

#endif /* _TT_PROBE_DETOUR_H */
