/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A *pin* keeps the kprobes at one address a trap. It is a further, disabled probe
 * with a post_handler, and the kernel optimises no address that has one of those.
 *
 * This is for kernels on which a write of 0 to the sysctl never returns. It adds some
 * 45 instructions to a hit on x86. A post_handler in the timed probe itself would
 * cost that probe x86's "boost" too, and so double its traps.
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
