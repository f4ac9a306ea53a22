// SPDX-License-Identifier: GPL-2.0
/* What the parser needs to know of this kernel. */
#include <linux/err.h>
#include <linux/kernel.h>

#include "probe/registry.h"
#include "probe/site/symbol.h"
#include "probe/source/tracepoint.h"

static unsigned long find_variable(const char *name)
{
	return IS_ENABLED(CONFIG_KPROBES) ? tt_symbol_address(name) : 0;
}

static const struct tt_known_field *find_fields(const char *tracepoint, bool brief)
{
	const struct tt_known_tracepoint *known = tt_known_tracepoint(tracepoint, brief);
	static const struct tt_known_field none[1];

	/* A kernel without tracepoints is to refuse the probe for that reason. */
	return known ? known->fields : IS_ENABLED(CONFIG_TRACEPOINTS) ? NULL : none;
}

/* The kernel gives the names of errors only through %pe. */
static int find_error(const char *name)
{
	char text[TT_PROBE_ARG_NAME_LEN + 2];

	for (int err = -1; err >= -MAX_ERRNO; err--) {
		snprintf(text, sizeof(text), "%pe", ERR_PTR(err));
		if (!strcmp(text + 1, name))
			return err;
	}
	return 0;
}

const struct tt_lookups tt_kernel_lookups = {
	.variable = find_variable, .fields = find_fields, .error = find_error,
};
