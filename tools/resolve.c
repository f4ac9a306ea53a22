// SPDX-License-Identifier: GPL-2.0
/* tt resolve: print definitions without their globs and names, for /proc/timetrace_probes. */
#include "record/expand.h"
#include "verbs.h"

#define DEFAULT_GROUP	"tt"

/* Nothing is printed until all is resolved, since the output may go straight to the module. */
int resolve_main(const struct options *options)
{
	size_t count = options->definition_count;
	struct definition *all = resize(NULL, count, sizeof(*all));
	struct kernel kernel = RUNNING_KERNEL;

	memory_restrain();
	for (size_t i = 0; i < count; i++) {
		if (expand_probe(&all[i], options->definitions[i], &kernel))
			return 1;
	}
	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j < all[i].count; j++) {
			char *line = definition_line(&all[i], j, all[i].group ?: DEFAULT_GROUP);

			puts(line);
			free(line);
		}
	}
	return 0;
}
