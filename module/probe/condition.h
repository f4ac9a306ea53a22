/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_PROBE_CONDITION_H
#define _TT_PROBE_CONDITION_H

#include "probe/fetch.h"

/* Test a probe's condition, once all that it compares has been fetched. Safe in any context. */
bool tt_condition_holds(const struct tt_fetch *fetch);

#endif /* _TT_PROBE_CONDITION_H */
