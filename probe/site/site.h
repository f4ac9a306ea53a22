/* SPDX-License-Identifier: GPL-2.0 */
/* Putting a kprobe on a place in the kernel's text, and seeing what it became. */
#ifndef _TT_SITE_H
#define _TT_SITE_H

#include <linux/kprobes.h>

/* How a probe gets control. */
enum tt_mechanism {
	TT_MECH_NONE,	/* it does not: its module is gone, or kprobes are disarmed */
	TT_MECH_TRAP,
	TT_MECH_BRANCH,
	TT_MECH_FTRACE,
};

/**
 * tt_site_register() - find a site, check it, and arm a probe there
 * @kp: zeroed but for its handlers; on success, its addr is the site
 * @symbol: "[MODULE:]SYMBOL", not kept; or NULL if @offset is an address
 * @offset: bytes from @symbol, within it unless it is _text or _stext
 * @why: on failure, set to a constant phrase that gives the user the reason
 *
 * This costs one symbol look-up and, but for a few rare sites, no grace period.
 * The probe may start as a trap: see tt_site_settle(). Remove it with
 * unregister_kprobe(), or many at once with unregister_kprobes().
 *
 * Return: 0, or an error with nothing left registered.
 */
int tt_site_register(struct kprobe *kp, const char *symbol, unsigned long offset,
		     const char **why);

/* The same for a return probe, with its handlers, data_size and maxactive set. */
int tt_site_register_return(struct kretprobe *rp, const char *symbol,
			    unsigned long offset, const char **why);

/**
 * tt_site_settle() - wait until a registered probe is in its final state
 * @kp: the probe
 *
 * The kernel patches in the branches of all new probes together. Register a
 * whole set and then call this for each, and only one call waits. A probe that
 * will never be a branch does not wait at all.
 *
 * Return: 0, or -EINTR if the caller was killed.
 */
int tt_site_settle(const struct kprobe *kp);

/*
 * disable_kprobe(), and wait until its branch has left the text too. If
 * tt_site_mechanism() finds anything afterwards, it is somebody else's.
 */
int tt_site_disarm(struct kprobe *kp);

/* What is in the kernel's text for a registered probe: now, and once it has settled. */
enum tt_mechanism tt_site_mechanism(const struct kprobe *kp);
enum tt_mechanism tt_site_outlook(const struct kprobe *kp);
const char *tt_mechanism_name(enum tt_mechanism mechanism);

/* Does nothing, but a probe with a post_handler is never made a branch. */
void tt_stay_a_trap(struct kprobe *kp, struct pt_regs *regs, unsigned long flags);

#endif /* _TT_SITE_H */
