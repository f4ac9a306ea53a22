/* SPDX-License-Identifier: GPL-2.0 */
/* Everything under one call; see under.c. Errors have been through tt_refuse(). */
#ifndef _TT_PROBE_UNDER_H
#define _TT_PROBE_UNDER_H

#include "common/request.h"
#include "probe/probe.h"

struct tt_under;

/* The calls come in this order. Roots are added as probes are, any time before the third. */
struct tt_under *tt_under_create(unsigned int depth);
int tt_under_add(struct tt_under *under, const struct tt_callee *callee, const char *name);

#ifdef TT_HAS_HOOK
int tt_under_attach(struct tt_under *under);
unsigned long tt_under_too_deep(const struct tt_under *under);
void tt_under_detach(struct tt_under *under);

/* After its roots have been removed. */
void tt_under_free(struct tt_under *under, const struct tt_rings *rings);
#else
static inline int tt_under_attach(struct tt_under *under) { return 0; }
static inline unsigned long tt_under_too_deep(const struct tt_under *under) { return 0; }
static inline void tt_under_detach(struct tt_under *under) { }
static inline void tt_under_free(struct tt_under *under, const struct tt_rings *rings) { }
#endif

bool tt_under_is_root(const struct tt_probe *probe);

/* Call @function for each callee that has had hits since the last time, until it fails. */
int tt_under_take_hits(struct tt_under *under,
		       int (*function)(const char *name, u64 hits, void *data), void *data);

#endif /* _TT_PROBE_UNDER_H */
