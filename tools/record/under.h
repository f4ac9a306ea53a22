/* SPDX-License-Identifier: GPL-2.0 */
/* tt record --under: a return probe as the root, and every other function as its callee. */
#ifndef TT_UNDER_H
#define TT_UNDER_H

#include "record/expand.h"
#include "recording.h"

#define DEFAULT_DEPTH	64

/* @callees is NULL without --under. */
struct under {
	unsigned int depth;
	struct tt_callee *callees;
	size_t count;
};

/* Make @root for --under @function, and list the callees. This changes nothing in the kernel. */
int under_prepare(struct under *u, struct definition *root, const char *function,
		  struct kernel *kernel);

/* Before the root is added, and after all probes have been. */
int under_begin(const struct under *u, struct recording *r);
int under_add_callees(struct under *u, struct recording *r);

#endif
