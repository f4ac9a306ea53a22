// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "record/costs.h"

void costs_add_lines(char **footer, const struct report *report, const struct report *previous)
{
	static const char * const keys[] = { "hit_ps", "inside_ps", "rejected_ps" };
	char *lines = NULL;
	size_t size, i, k;
	FILE *out = allocated(open_memstream(&lines, &size));

	for (i = 0; i < report->probe_count; i++) {
		const struct probe_report *probe = &report->probes[i];
		uint64_t hits = probe->hits, missed = probe->missed;

		if (i < previous->probe_count) {
			hits -= previous->probes[i].hits;
			missed -= previous->probes[i].missed;
		}
		if (!hits && !missed)
			continue;
		fprintf(out, "# cost: name=%s hits=%" PRIu64 " missed=%" PRIu64, probe->name, hits,
			missed);
		for (k = 0; k < ARRAY_SIZE(keys); k++) {
			if (probe->cost_ps[k])
				fprintf(out, " %s=%u", keys[k], probe->cost_ps[k]);
		}
		fputc('\n', out);
	}
	fclose(out);
	extend(footer, "%s", (char *)allocated(lines));
	free(lines);
}
