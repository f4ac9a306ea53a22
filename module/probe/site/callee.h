/* SPDX-License-Identifier: GPL-2.0 */
/* What tt record --under may do with a function. */
#ifndef _TT_PROBE_CALLEE_H
#define _TT_PROBE_CALLEE_H

#include "probe/site/rule.h"

enum tt_callee_role {
	TT_ORDINARY,
	TT_INTERRUPTS_CALLER,	/* it is part of an interrupt, which preempt_count() does not show */
	TT_LEFT_ALONE,		/* no return probe could go there, or its module has gone */
};

/* For the function that starts at @address. Sets *@ip to its site, and uses @room as it likes. */
enum tt_callee_role tt_callee_at(unsigned long address, const struct tt_blacklist *blacklist,
				 struct tt_symbol *room, unsigned long *ip);

#endif /* _TT_PROBE_CALLEE_H */
