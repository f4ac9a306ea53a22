// SPDX-License-Identifier: GPL-2.0
#include "probe/source/source.h"

const struct tt_source * const tt_sources[] = {
#ifdef CONFIG_KPROBES
	&tt_kprobe_source,
#endif
	NULL
};
