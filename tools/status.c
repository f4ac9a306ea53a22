// SPDX-License-Identifier: GPL-2.0
/* tt status: the module's state, for a person. */
#include <ctype.h>

#include "optimization.h"
#include "recording.h"
#include "verbs.h"

#define LABEL		"%-13s "
#define MAX_LISTED	20

static void print_text(const char *label, const char *text)
{
	char *safe = escaped(text, "\t");

	printf(LABEL "%s\n", label, safe);
	free(safe);
}

static void print_state(const struct tt_status *s)
{
	printf("timetrace %s is %s\n", TT_VERSION,
	       !s->is_on ? "off" : s->is_stopped || s->readers ? "frozen" : "recording");
	if (!s->is_on)
		puts("  To record again: echo on > " CTL_FILE);
	if (s->is_stopped)
		puts("  A frozen trace is waiting to be read. To save it: tt record -o FILE");
	if (s->kept)
		printf("  Recordings that have ended frozen and unsaved: %llu. To save one: tt record -o FILE\n",
		       s->kept);
	if (s->readers)
		printf("  Readers or dumps that hold the trace open, and so stop recording: %llu\n",
		       s->readers);
}

static void print_rings(const struct tt_status *s)
{
	printf(LABEL "%llu slots a CPU, on %llu CPU%s\n", "Rings:", s->events_per_cpu, s->cpus,
	       plural(s->cpus));
	printf(LABEL "%s at %.3f MHz\n", "Clock:", s->clock, s->hz / 1e6);
	printf(LABEL "%llu offered since the rings were last emptied\n", "Events:", s->offered);
	printf(LABEL "%llu dropped while frozen, %llu probe hits missed\n", "", s->dropped, s->missed);
}

/* The lines of CTL_FILE from "formats" on read well enough as they are. */
static void print_others(void)
{
	char *text = read_file(CTL_FILE), *rest = text ? strstr(text, "formats: ") : NULL, *line;

	while ((line = next_line(&rest))) {
		char *colon = strstr(line, ": ");

		if (!colon)
			continue;
		colon[1] = '\0';
		for (char *c = line; *c; c++)
			*c = c == line ? toupper(*c) : *c == '_' ? ' ' : *c;
		print_text(line, colon + 2);
	}
	free(text);
}

static void print_probes(enum optimization optimization)
{
	static const char * const settings[] = {
		[OPTIMIZATION_ABSENT] = "not in this kernel, so a probe is a trap or goes through ftrace",
		[OPTIMIZATION_OFF] = "off, so no probe is a branch",
		[OPTIMIZATION_ON] = "on, so a probe is a branch where it can be",
	};
	char *list = read_file(PROBES_FILE), *rest = list, *line;
	size_t count = 0;

	printf(LABEL "%s\n", "Optimisation:", settings[optimization]);
	while ((line = next_line(&rest))) {
		if (count++ < MAX_LISTED)
			print_text(count == 1 ? "Probes:" : "", line);
	}
	if (!count)
		printf(LABEL "none\n", "Probes:");
	if (count > MAX_LISTED)
		printf(LABEL "and %zu more in %s\n", "", count - MAX_LISTED, PROBES_FILE);
	free(list);
}

int status_main(const struct options *options)
{
	enum optimization optimization;
	struct tt_status status;

	if (status_read(&status) || optimization_read(&optimization))
		return 1;
	print_state(&status);
	putchar('\n');
	print_rings(&status);
	print_others();
	print_probes(optimization);
	return 0;
}
