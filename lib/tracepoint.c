// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "lib/tracepoint.h"

struct search {
	const char *name;
	struct tracepoint *found;
};

static void compare_name(struct tracepoint *tracepoint, void *data)
{
	struct search *search = data;

	if (!search->found && !strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

struct tracepoint *tt_tracepoint_find(const char *name)
{
	struct search search = { .name = name };

	for_each_kernel_tracepoint(compare_name, &search);
	return search.found;
}

int tt_tracepoint_hook(const char *name, void *handler, void *data)
{
	struct tracepoint *tracepoint = tt_tracepoint_find(name);

	return tracepoint ? tracepoint_probe_register(tracepoint, handler, data) : -ENOENT;
}

void tt_tracepoint_unhook(const char *name, void *handler, void *data)
{
	tracepoint_probe_unregister(tt_tracepoint_find(name), handler, data);
	tracepoint_synchronize_unregister();
}
