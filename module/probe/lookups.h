/* SPDX-License-Identifier: GPL-2.0 */
/* What the parser needs to know of this kernel. */
#ifndef _TT_PROBE_LOOKUPS_H
#define _TT_PROBE_LOOKUPS_H

#include "common/parse/parse.h"

extern const struct tt_lookups tt_kernel_lookups;

#endif /* _TT_PROBE_LOOKUPS_H */
