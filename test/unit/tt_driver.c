// SPDX-License-Identifier: GPL-2.0
/* The parts of tt that need no kernel, with their input on stdin, for test_tt.py. */
#include <assert.h>
#include <string.h>

#include "output.h"
#include "record/expand.h"
#include "record/gaps.h"
#include "record/summary.h"

/* The kernel is a folder with the file kallsyms, and perhaps BTF. */
static void lines(const char *folder, char **texts, bool only_vouched)
{
	struct kernel kernel = {
		.symbols.path = format("%s/kallsyms", folder),
		.types.directory = folder,
	};
	struct definition d;
	size_t i;

	for (; *texts; texts++) {
		if (expand_probe(&d, *texts, &kernel))
			exit(1);
		for (i = 0; i < d.count; i++)
			if (!only_vouched || d.lines[i].has_only_registers)
				puts(definition_line(&d, i, "g"));
	}
}

/* A line of a report, as test_tt.py writes it. */
static void add_to_report(struct report *report, const char *line)
{
	struct tt_interference *n = &report->whole.others;
	struct tt_probe_report *p = calloc(1, sizeof(*p) + strlen(line));
	char mechanism[16] = "";

	if (sscanf(line, "emptied %llu %llu", &n->emptied, &n->emptied_events) == 2 ||
	    sscanf(line, "paused %llu %llu", &n->paused, &n->paused_events) == 2 ||
	    sscanf(line, "off %llu", &n->off) == 1)
		return;
	if (starts_with(line, "frozen"))
		report->whole.frozen_by = strstr(line, "own") ? TT_FROZEN_BY_ITSELF : TT_FROZEN_BY_OTHER;
	if (sscanf(line, "probe %llu %llu %llu %15s %*s %s", &p->hits, &p->missed, &p->unfinished,
		   mechanism, p->site) == 5)
		APPEND(report->probes, report->probe_count) = p;
	if (sscanf(line, "foreign %15s %s", mechanism, p->site) == 2)
		APPEND(report->foreign, report->foreign_count) = p;
	p->state = !strcmp(mechanism, "gone") ? TT_PROBE_GONE :
		   !strcmp(mechanism, "none") ? TT_PROBE_OFF : TT_PROBE_ARMED;
}

/* Print the gaps in a report whose probes all come from one definition, and then its summary. */
static void summary(const char *path, const char *text)
{
	char *rest = read_file(path), *gaps = NULL, *line;
	struct probe_set set = {};
	struct report report = {};

	assert(!definition_parse(&set.definition, text));
	while ((line = next_line(&rest)))
		add_to_report(&report, line);
	set.count = report.probe_count;
	gaps_from_report(&gaps, &report, "make");
	while ((line = next_line(&gaps)))
		note("gap: %s", line);
	summarize_probes(&(struct probes){ &set, 1 }, &report, false);
}

/* Write @text to a file of -o, and commit it unless it is empty. */
static void output(const char *text, const char *path)
{
	struct output out;

	if (output_open(&out, path))
		exit(1);
	assert(output_write(&out, text, strlen(text)));
	assert(!*text || output_commit(&out));
	output_close(&out);
}

int main(int argc, char **argv)
{
	char *input = read_file("/dev/stdin");
	const char *job = argv[1], *argument = argv[argc - 1];

	if (!strcmp(job, "lines") || !strcmp(job, "vouched"))
		lines(argv[2], argv + 3, !strcmp(job, "vouched"));
	else if (!strcmp(job, "summary"))
		summary(argv[2], argument);
	else
		output(input, argument);
	return 0;
}
