/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A *pin* keeps the kprobes at one address a trap. It is a further, disabled probe
 * with a post_handler, and the kernel optimises no address that has one of those.
 *
 * Writing 0 to the sysctl would do that too, but to everybody's probes, and on some
 * kernels the write never returns. A post_handler in the timed probe itself would
 * cost it x86's "boost", and so double its traps.
 */
#ifndef _TT_COST_PIN_H
#define _TT_COST_PIN_H

#include "lib/error.h"
#include "probe/site/site.h"

/* Pin the registered @kp. To be rid of @pin, disarm @kp and then unregister both. */
static inline int tt_pin(struct kprobe *pin, const struct kprobe *kp)
{
	struct tt_site site = { .offset = (unsigned long)kp->addr };
	int err;

	*pin = (struct kprobe){ .post_handler = tt_stay_a_trap };
	err = tt_site_register(pin, &site);
	if (err)
		return tt_refuse(err, "%pS: %s", kp->addr, site.why);
	disable_kprobe(pin);
	return 0;
}

#endif /* _TT_COST_PIN_H */
