// SPDX-License-Identifier: GPL-2.0
#include "probe/source/source.h"

/* The cheapest first. Kbuild says which of the first two this kernel can have. */
const struct tt_source * const tt_sources[] = {
#ifdef TT_HAS_ENTRY_SOURCE
	&tt_entry_source,
#endif
#ifdef TT_HAS_RETURN_SOURCE
	&tt_return_source,
#endif
#ifdef CONFIG_KPROBES
	&tt_kprobe_source,
#endif
#ifdef CONFIG_TRACEPOINTS
	&tt_tracepoint_source,
#endif
	NULL
};

static void exit_before(const struct tt_source *end)
{
	tt_for_each_source(source) {
		if (source == end)
			break;
		if (source->exit)
			source->exit();
	}
}

int tt_sources_init(void)
{
	tt_for_each_source(source) {
		int err = source->init ? source->init() : 0;

		if (err) {
			exit_before(source);
			return err;
		}
	}
	return 0;
}

void tt_sources_exit(void)
{
	exit_before(NULL);
}
