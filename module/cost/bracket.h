/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_COST_BRACKET_H
#define _TT_COST_BRACKET_H

#include "cost/timediff.h"

/* The most passes that one command times in a series. */
#define TT_MAX_PASSES	1024

/**
 * struct tt_watch - how to watch a site that others pass
 * @open: the address of the bracket before it
 * @site: its address
 * @close: the address of the bracket after it
 * @passes: a series ends when it has so many,
 * @ms: or when it has a few and is this old
 * @workload: a process group that is to run only during the series, or 0
 * @traps: keep all three probes from becoming branches
 */
struct tt_watch {
	unsigned long open;
	unsigned long site;
	unsigned long close;
	unsigned int passes;
	unsigned int ms;
	pid_t workload;
	bool traps;
};

/* These return 0, or an error that has been through tt_refuse(). */
int tt_find_caller(const struct tt_watch *watch);

/* With no @observer, only reply whether passes go through all three places. */
int tt_bracket(const struct tt_watch *watch, const struct tt_observer *observer);

#endif /* _TT_COST_BRACKET_H */
