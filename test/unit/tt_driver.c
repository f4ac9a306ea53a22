// SPDX-License-Identifier: GPL-2.0
/* The parts of tt that need no kernel, with their input on stdin, for test_tt.py. */
#include <stdlib.h>
#include <string.h>

#include "definition.h"
#include "result.h"

static size_t parse_values(char *text, double **values)
{
	size_t count = 0;
	char *line;

	while ((line = next_line(&text)))
		APPEND(*values, count) = atof(line);
	sort_values(*values, count);
	return count;
}

/* Paragraphs: a survey, then rounds of the trap and of the branch in turn. */
static void result(char *text, const char *form)
{
	static struct result r = { .hz = 500000000, .function.optprobes = true };
	char *end = strstr(text, "\n\n");
	int i;

	*end = '\0';
	function_parse(&r.function, text);
	r.site = r.function.insns;
	for (i = 0; i < 2 * ROUNDS; i++) {
		struct series *series = &r.series[i % 2 ? ROW_BRANCH : ROW_TRAP];

		text = end + 2;
		end = strstr(text, "\n\n");
		*end = '\0';
		series->rounds[series->count++] = round_parse(text);
	}
	series_sum_up(&r.series[ROW_TRAP], 1e9 / r.hz);
	series_sum_up(&r.series[ROW_BRANCH], 1e9 / r.hz);
	if (!strcmp(form, "json"))
		result_print_json(&r);
	else
		result_print_text(&r);
}

static void reasons(char *survey, const char *arch)
{
	struct function f = { .arch = strcmp(arch, "x86_64") ? PPC64 : X86_64, .optprobes = true };
	size_t i;

	function_parse(&f, survey);
	for (i = 0; i < f.count; i++)
		puts(why_no_branch(&f, &f.insns[i]));
}

static void lines(char *kallsyms, const char *text)
{
	size_t count, namesakes, i;
	struct definition d;
	char **all;

	if (definition_parse(&d, text))
		exit(1);
	if (!definition_is_glob(&d)) {
		puts(definition_line(&d, "g", d.module, d.symbol));
		return;
	}
	all = definition_expand(&d, "g", kallsyms, &count, &namesakes);
	for (i = 0; i < count; i++)
		puts(all[i]);
	if (namesakes)
		printf("%zu namesakes\n", namesakes);
}

int main(int argc, char **argv)
{
	char *input = read_file("/dev/stdin");
	const char *job = argv[1], *argument = argv[argc - 1];
	double *values = NULL;
	size_t count, i;

	if (!strcmp(job, "result")) {
		result(input, argument);
	} else if (!strcmp(job, "reasons")) {
		reasons(input, argument);
	} else if (!strcmp(job, "lines")) {
		lines(input, argument);
	} else if (!strcmp(job, "order")) {
		count = parse_values(input, &values);
		printf("%.17g %.17g\n", median(values, count), percentile(values, count, 99));
	} else if (!strcmp(job, "interval")) {
		struct estimate e;

		count = parse_values(input, &values);
		e = estimate_median(values, count, atof(argument));
		printf("%.17g %.17g\n", e.low, e.high);
	} else {
		struct bins bins;

		count = parse_values(input, &values);
		bins = choose_bins(values[0], values[count - 1], atof(argument));
		printf("%.17g %.17g %zu", bins.low, bins.width, bins.count);
		for (i = 0; i < count; i++)
			printf(" %zu", bin_of(&bins, values[i]));
	}
	return 0;
}
