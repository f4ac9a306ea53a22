// SPDX-License-Identifier: GPL-2.0
/* tt status: the module's state, for a person. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "module.h"
#include "tt.h"

#define LABEL		"%-14s"
#define MAX_LISTED	20

static void print_state(void)
{
	printf("timetrace %s is ", status_text("version"));
	puts(status_text("state"));
	if (status_is("state", "off"))
		puts("  To record again: echo on > " CTL_FILE);
	if (status_is("tt_freeze", "yes"))
		puts("  A frozen trace is waiting to be read. To save it: tt record -o FILE");
	if (status_number("readers"))
		printf("  Readers or dumps that hold the trace open, and so stop recording: %s\n",
		       status_text("readers"));
}

static void print_rings(void)
{
	uint64_t cpus = status_number("cpus"), slots = status_number("events_per_cpu");
	uint64_t offered = status_number("offered"), dropped = status_number("dropped");
	uint64_t missed = status_number("missed"), hz = status_number("hz");

	printf(LABEL "%" PRIu64 " slots a CPU, on %" PRIu64 " CPU%s\n", "Rings:", slots, cpus,
	       cpus == 1 ? "" : "s");
	printf(LABEL "%s at %.3f MHz\n", "Clock:", status_text("clock"), hz / 1e6);
	printf(LABEL "%" PRIu64 " offered since the rings were last emptied\n", "Events:", offered);
	printf(LABEL "%" PRIu64 " dropped while frozen, %" PRIu64 " probe hits missed\n", "",
	       dropped, missed);
}

/* The other keys read well enough as they are, and a newer module may have more. */
static void print_others(void)
{
	static const char said[] =
		" version state tt_freeze readers events_per_cpu cpus hz clock offered dropped missed ";
	char *status = read_file(CTL_FILE), *rest = status, *line, *c;

	while ((line = next_line(&rest))) {
		int len = strcspn(line, ":");
		char *word = format(" %.*s ", len, line);

		if (!strstr(said, word) && starts_with(line + len, ": ")) {
			line[len + 1] = '\0';
			for (c = line; *c; c++)
				*c = c == line ? toupper(*c) : *c == '_' ? ' ' : *c;
			printf(LABEL "%s\n", line, line + len + 2);
		}
		free(word);
	}
	free(status);
}

static void print_probes(void)
{
	static const char * const settings[] = {
		"not in this kernel, so a probe is a trap or goes through ftrace",
		"off, so no probe is a branch",
		"on, so a probe is a branch where it can be",
	};
	char *list = read_file(PROBES_FILE), *rest = list, *line;
	size_t count = 0;

	printf(LABEL "%s\n", "Optimisation:", settings[optimization() + 1]);
	while ((line = next_line(&rest))) {
		if (count++ < MAX_LISTED)
			printf(LABEL "%s\n", count == 1 ? "Probes:" : "", line);
	}
	if (!count)
		printf(LABEL "none\n", "Probes:");
	if (count > MAX_LISTED)
		printf(LABEL "and %zu more in %s\n", "", count - MAX_LISTED, PROBES_FILE);
	free(list);
}

int tt_status(const struct options *options)
{
	module_require();
	print_state();
	putchar('\n');
	print_rings();
	print_others();
	print_probes();
	return 0;
}
