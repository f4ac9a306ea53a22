/* SPDX-License-Identifier: GPL-2.0 */
/* Putting a kprobe on a place in the kernel's text, and seeing what it became. */
#ifndef _TT_PROBE_SITE_H
#define _TT_PROBE_SITE_H

#include "arch/unwind.h"
#include "common/measure.h"

/* An exported function that is pure, seldom called, and has no ftrace site. */
#define TT_PLAIN_FUNCTION	"hex_to_bin"

#define TT_FTRACE_OFF \
	"ftrace is switched off, so the probe would never be hit; set kernel.ftrace_enabled to 1"
#define TT_DISARMED		"kprobes are disarmed; see kprobes/enabled in debugfs"

/**
 * struct tt_site - a request for a probe, and the answer
 * @symbol: "[MODULE:]SYMBOL[$N]", not kept; or NULL if @offset is an address
 * @offset: bytes from @symbol, within it unless it is _text or _stext
 * @is_unique: the caller knows that @symbol means one function, which saves a search
 * @ftrace_may_be_off: accept an ftrace site even while ftrace is switched off
 * @is_users: any code may pass there at any time, so the probe is a trap if it must be
 * @arms_later: unless it is on an ftrace site, the probe is left disabled for the caller to arm
 * @remark: NULL; or room for a hint after a refusal, and for a warning after a
 *	success. Finding either can take a twentieth of a second.
 * @remark_size: the size of that room
 * @blacklist: for tt_site_find() alone, to be quick; or NULL
 * @unregistered: tt_site_find() has had no need to register its probe
 * @why: after a refusal, a constant phrase that gives the user the reason
 * @place: after a success, where the probe is
 * @ftrace_ip: after a success, the ftrace site if the probe is at the entry of a
 *	function that has one; else 0
 */
struct tt_site {
	const char *symbol;
	unsigned long offset;
	bool is_unique;
	bool ftrace_may_be_off;
	bool is_users;
	bool arms_later;
	char *remark;
	size_t remark_size;
	const struct tt_blacklist *blacklist;
	bool unregistered;
	const char *why;
	struct tt_place place;
	unsigned long ftrace_ip;
};

/* The request for the site of a definition. */
#define tt_site_for(def, verdict) ((struct tt_site) {			\
	.symbol = (def)->symbol[0] ? (def)->symbol : NULL,		\
	.offset = (def)->offset,					\
	.is_users = true,						\
	.is_unique = (verdict)->quiet,					\
	.ftrace_may_be_off = !(verdict)->for_recording,		\
	.remark = (verdict)->quiet ? NULL : (verdict)->remark,		\
	.remark_size = sizeof((verdict)->remark),			\
})

/* Is the symbol a base for offsets into all of the kernel's text, as perf writes them? */
bool tt_is_text_base(const char *name);

/* False if the request is surely not for the entry of a function. */
bool tt_site_may_be_entry(const struct tt_site *site);

/**
 * tt_site_register() - find a site, check it, and arm a probe there
 * @kp: zeroed but for its handlers. Even after a refusal, its addr is the
 *	site's if that was found.
 * @site: where
 *
 * The probe may start as a trap: see tt_site_settle(). Remove it with
 * tt_site_unregister(), or many at once with unregister_kprobes().
 *
 * Return: 0, or an error with nothing left registered.
 */
int tt_site_register(struct kprobe *kp, struct tt_site *site);

/* The same for a return probe, with its handlers, data_size and maxactive set. */
int tt_site_register_return(struct kretprobe *rp, struct tt_site *site);

/* As tt_site_register(), but the probe stays disabled, or is not even registered. */
int tt_site_find(struct kprobe *kp, struct tt_site *site);

/* unregister_kprobe(), with a quicker grace period. */
void tt_site_unregister(struct kprobe *kp);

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
 * tt_site_mechanism() finds anything afterwards, that is somebody else's probe.
 */
int tt_site_disarm(struct kprobe *kp);

/* What is in the kernel's text for a registered probe: now, and once it has settled. */
enum tt_mechanism tt_site_mechanism(const struct kprobe *kp);
enum tt_mechanism tt_site_outlook(const struct kprobe *kp);

/* Does the ftrace site at @ip call anything at present? */
bool tt_ftrace_site_is_used(unsigned long ip);

/* %TT_DISARMED if all kprobes are switched off, else NULL. */
const char *tt_site_trouble(void);

/* Does nothing, but a probe with a post_handler is never made a branch. */
void tt_stay_a_trap(struct kprobe *kp, struct pt_regs *regs, unsigned long flags);

#endif /* _TT_PROBE_SITE_H */
