// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "measure/result.h"
#include "measure/step.h"
#include "symbols.h"

#define BAR_WIDTH	20

static const struct {
	const char *key;
	const char *label;
} rows[ROWS] = {
	[ROW_TRAP] = { "trap", "trap" },
	[ROW_BRANCH] = { "branch", "branch" },
	[ROW_FTRACE] = { "ftrace", "ftrace-based probe" },
	[ROW_RETURN] = { "return", "return probe" },
	[ROW_RECORDING] = { "recording", "probe that records" },
	[ROW_HANDLER] = { "handler", "handler alone" },
};

void result_sum_up(struct result *r)
{
	double tick_ns = 1e9 / r->hz;
	enum row_id row;

	r->step_ns = counter_step(r->series, ROWS) * tick_ns;
	for (row = 0; row < ROWS; row++) {
		if (r->series[row].count == ROUNDS)
			series_sum_up(&r->series[row], tick_ns, r->step_ns);
		else
			r->series[row].count = 0;
	}
}

static const struct series *measured(const struct result *r, enum row_id row)
{
	return r->series[row].count ? &r->series[row] : NULL;
}

static bool speedup(const struct result *r, struct estimate *ratio)
{
	return measured(r, ROW_BRANCH) &&
	       estimate_ratio(r->series[ROW_TRAP].net, r->series[ROW_BRANCH].net, ratio);
}

/* Rounded down. 0 unless the trap is surely the dearer. */
static double least_speedup(const struct result *r)
{
	double least = measured(r, ROW_BRANCH) ?
		       estimate_least_ratio(r->series[ROW_TRAP].net, r->series[ROW_BRANCH].net) : 0;

	return least >= 1.01 ? (long long)(least * 100) / 100.0 : 0;
}

/* The row of the site's own probe, or of its trap if it has a branch too. */
static enum row_id first_row(const struct result *r)
{
	return measured(r, ROW_TRAP) ? ROW_TRAP : ROW_FTRACE;
}

bool result_inconclusive(const struct result *r)
{
	struct estimate ratio;

	if (measured(r, ROW_BRANCH))
		return !speedup(r, &ratio);
	return !estimate_is_conclusive(r->series[first_row(r)].net);
}

/* A row's cost less that of the handler that only counts. */
static struct estimate mechanism_cost(const struct result *r, enum row_id row)
{
	return estimate_difference(r->series[row].net, r->series[ROW_HANDLER].net);
}

/* The probe that records had the best mechanism that the site gets. */
static struct estimate recording_cost(const struct result *r)
{
	enum row_id best = measured(r, ROW_BRANCH) ? ROW_BRANCH : ROW_TRAP;

	return estimate_difference(r->series[ROW_RECORDING].net, mechanism_cost(r, best));
}

/* What follows a cost in the text. */
static const char *doubt(struct estimate cost)
{
	return estimate_is_conclusive(cost) ? "" : " (inconclusive)";
}

/* Make a column of @width wide enough for @value, with so many @decimals. */
static int widen(int width, double value, int decimals)
{
	int len = snprintf(NULL, 0, "%.*f", decimals, value);

	return len > width ? len : width;
}

static const struct insn *alternative(const struct result *r)
{
	return r->site->mechanism == BRANCH ? NULL : nearest(&r->function, r->site->offset, BRANCH);
}

/* A histogram of the net passes: the trap's and the branch's, or else the site's one kind. */
struct histogram {
	struct bins bins;
	enum row_id first, last;
	size_t counts[ROWS][MAX_BINS];
};

static struct histogram histogram(const struct result *r)
{
	struct histogram h = { .first = first_row(r) };
	double low = 0, high = 0;
	enum row_id row;
	size_t i;

	h.last = measured(r, ROW_BRANCH) ? ROW_BRANCH : h.first;
	for (row = h.first; row <= h.last; row++) {
		const struct series *s = &r->series[row];
		double p5 = percentile(s->net_passes, s->passes, 5);
		double p95 = percentile(s->net_passes, s->passes, 95);

		low = row == h.first || p5 < low ? p5 : low;
		high = row == h.first || p95 > high ? p95 : high;
	}
	h.bins = choose_bins(low, high, r->step_ns);
	for (row = h.first; row <= h.last; row++) {
		for (i = 0; i < r->series[row].passes; i++)
			h.counts[row][bin_of(&h.bins, r->series[row].net_passes[i])]++;
	}
	return h;
}

static void print_histogram(const struct result *r)
{
	struct histogram h = histogram(r);
	int width = widen(widen(6, h.bins.low, 0), h.bins.low + h.bins.count * h.bins.width, 0);
	enum row_id row;
	size_t bin;

	printf("\n%*s", 2 * width + 6, "net ns");
	for (row = h.first; row <= h.last; row++)
		printf("  %6s%*s", rows[row].key, row < h.last ? BAR_WIDTH + 1 : 0, "");
	for (bin = 0; bin < h.bins.count; bin++) {
		double from = h.bins.low + bin * h.bins.width;

		if (!bin)
			printf("\n%*s %-3s%*.0f", width + 2, "below", "", width,
			       from + h.bins.width);
		else if (bin < h.bins.count - 1)
			printf("\n%*.0f %-3s%*.0f", width + 2, from, "to", width,
			       from + h.bins.width);
		else
			printf("\n%*.0f %-*s", width + 2, from, width + 3, "and more");
		for (row = h.first; row <= h.last; row++) {
			size_t count = h.counts[row][bin], all = r->series[row].passes;
			int len = (count * BAR_WIDTH + all - 1) / all;

			printf("  %6zu%s", count, len || row < h.last ? " " : "");
			printf("%-*.*s", row < h.last ? BAR_WIDTH : 0, len, "####################");
		}
	}
	putchar('\n');
}

static void print_place(const struct function *f, uint64_t address)
{
	char *name;

	if (address - f->start < f->size) {
		printf("+0x%" PRIx64, address - f->start);
		return;
	}
	name = symbols_name_address(SYMBOLS_FILE, address);
	printf("%s", name ?: "a place in another function");
	free(name);
}

static int column_width(const struct result *r)
{
	const struct series *s;
	int width = 9;

	for (s = r->series; s < r->series + ROWS; s++) {
		if (s->count)
			width = widen(widen(widen(width, s->p99, 1), s->no_probe, 1),
				      s->net.value, 1);
	}
	return width;
}

static void print_table(const struct result *r)
{
	int width = column_width(r);
	enum row_id row;

	printf("Site %s+0x%" PRIx64, r->function.name, r->site->offset);
	if (r->built_in) {
		printf(", built in");
	} else {
		printf(", between probes at ");
		print_place(&r->function, r->brackets.open);
		printf(" and ");
		print_place(&r->function, r->brackets.close);
	}
	printf("; %d rounds; times in ns\n\n", ROUNDS);

	printf("%-18s %7s %*s %*s %*s %*s  %s\n", "", "passes", width, "median", width, "p99",
	       width, "no probe", width, "net", "interval of net");
	for (row = 0; row < ROWS; row++) {
		const struct series *s = measured(r, row);

		if (s)
			printf("%-18s %7zu %*.1f %*.1f %*.1f %*.1f  %.1f to %.1f%s\n",
			       rows[row].label, s->passes, width, s->median, width, s->p99,
			       width, s->no_probe, width, s->net.value, s->net.low, s->net.high,
			       doubt(s->net));
	}
}

static void print_parts(const struct result *r)
{
	enum row_id row;

	printf("\nMechanism without its handler:");
	for (row = ROW_TRAP; row <= ROW_RETURN; row++) {
		if (measured(r, row))
			printf("%s %s %.1f%s", row == ROW_TRAP ? "" : ",", rows[row].key,
			       mechanism_cost(r, row).value, doubt(mechanism_cost(r, row)));
	}
	printf("\nHandler: %.1f to count a hit%s", r->series[ROW_HANDLER].net.value,
	       doubt(r->series[ROW_HANDLER].net));
	if (measured(r, ROW_RECORDING))
		printf(", %.1f to record it%s", recording_cost(r).value,
		       doubt(recording_cost(r)));
	putchar('\n');
	for (row = 0; row < ROWS; row++) {
		if (r->missing[row])
			printf("The %s was not timed: %s.\n", rows[row].label, r->missing[row]);
	}
}

static bool encloses_callee(const struct result *r)
{
	const struct insn *site = r->site;
	bool leaves = site->kind == CALL ||
		      (site->kind == JUMP && site->target - r->function.start >= r->function.size);

	return !r->built_in && leaves && r->brackets.close != site->target;
}

void result_print_text(const struct result *r)
{
	const struct function *f = &r->function;
	struct estimate ratio;

	print_table(r);
	if (r->built_in)
		print_parts(r);
	print_histogram(r);
	putchar('\n');

	if (speedup(r, &ratio)) {
		printf("Trap / branch: %.2f (95%% confidence interval %.2f to %.2f)\n", ratio.value,
		       ratio.low, ratio.high);
	} else if (least_speedup(r)) {
		printf("Trap / branch: at least %.2f (95%% confidence). For a closer figure, try a\n"
		       "quieter machine or a steadier workload.\n", least_speedup(r));
	} else if (measured(r, ROW_BRANCH)) {
		puts("Trap / branch: inconclusive. Noise between the rounds, or the counter's step, is too\n"
		     "large beside the costs. Try a quieter machine or a steadier workload.");
	} else {
		if (result_inconclusive(r))
			puts("The cost is inconclusive. Noise between the rounds, or the\n"
			     "counter's step, is too large beside it.\n"
			     "Try a quieter machine or a steadier workload.");
		if (result_inconclusive(r) && encloses_callee(r))
			puts("The function that this site leads to runs between the two\n"
			     "probes, as noise. Try an instruction nearby.");
		printf("This site cannot be optimised, so there is no branch: %s.\n",
		       why_no_branch(f, r->site));
		if (alternative(r))
			printf("The nearest site that can be is %s+0x%" PRIx64 ".\n", f->name,
			       alternative(r)->offset);
		else if (f->optprobes)
			printf("Nor can any other site in %s.\n", f->name);
	}
}

/* No string here needs escaping: they are the kernel's symbols, and our own phrases. */
static void json_text(const char *key, const char *text)
{
	printf(text ? "  \"%s\": \"%s\",\n" : "  \"%s\": null,\n", key, text);
}

static void json_number(const char *key, bool known, double value)
{
	printf(known ? "  \"%s\": %.3f,\n" : "  \"%s\": null,\n", key, value);
}

static void json_site(const char *key, const struct function *f, const struct insn *insn)
{
	char *text = insn ? format("%s+0x%" PRIx64, f->name, insn->offset) : NULL;

	json_text(key, text);
	free(text);
}

/* The costs that were measured, and then the keys of those that are inconclusive. */
static void json_costs(const struct result *r)
{
	const struct {
		const char *key;
		enum row_id row;
	} costs[] = {
		{ "trap_ns", ROW_TRAP },
		{ "branch_ns", ROW_BRANCH },
		{ "ftrace_ns", ROW_FTRACE },
		{ "return_ns", ROW_RETURN },
		{ "counting_handler_ns", ROW_HANDLER },
		{ "recording_handler_ns", ROW_RECORDING },
	};
	char *doubtful = NULL;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(costs); i++) {
		enum row_id row = costs[i].row;
		struct estimate cost = row == ROW_RECORDING ? recording_cost(r) :
				       r->series[row].net;

		json_number(costs[i].key, measured(r, row), cost.value);
		if (measured(r, row) && !estimate_is_conclusive(cost))
			extend(&doubtful, "%s\"%s\"", doubtful ? ", " : "", costs[i].key);
	}
	printf("  \"inconclusive\": [%s],\n", doubtful ?: "");
	free(doubtful);
}

static void json_series(const struct result *r)
{
	struct histogram h = histogram(r);
	const char *comma = "";
	enum row_id row;
	size_t bin;

	printf("  \"series\": {");
	for (row = 0; row < ROWS; row++) {
		const struct series *s = measured(r, row);

		if (!s)
			continue;
		printf("%s\n    \"%s\": {\"passes\": %zu, \"median_ns\": %.3f, \"p99_ns\": %.3f, ",
		       comma, rows[row].key, s->passes, s->median, s->p99);
		printf("\"no_probe_ns\": %.3f, \"net_ns\": %.3f, \"net_interval\": [%.3f, %.3f]}",
		       s->no_probe, s->net.value, s->net.low, s->net.high);
		comma = ",";
	}

	printf("\n  },\n  \"histogram\": {\n    \"from_ns\": %.0f,\n    \"step_ns\": %.0f",
	       h.bins.low, h.bins.width);
	for (row = h.first; row <= h.last; row++) {
		printf(",\n    \"%s\": [", rows[row].key);
		for (bin = 0; bin < h.bins.count; bin++)
			printf("%s%zu", bin ? ", " : "", h.counts[row][bin]);
		putchar(']');
	}
	puts("\n  }");
}

void result_print_json(const struct result *r)
{
	struct estimate ratio = {};
	bool conclusive = speedup(r, &ratio), branch = measured(r, ROW_BRANCH);

	puts("{");
	json_site("site", &r->function, r->site);
	json_text("method", r->built_in ? "direct" : "bracketed");
	json_costs(r);
	json_number("speedup", conclusive, ratio.value);
	printf(conclusive ? "  \"%s\": [%.3f, %.3f],\n" : "  \"%s\": null,\n", "speedup_interval",
	       ratio.low, ratio.high);
	json_number("speedup_at_least", least_speedup(r), least_speedup(r));
	json_text("verdict", result_inconclusive(r) ? "inconclusive" :
			     branch ? "conclusive" : "no branch");
	json_text("why_no_branch", branch ? NULL : why_no_branch(&r->function, r->site));
	json_site("nearest_branch", &r->function, alternative(r));
	json_number("tick_ns", true, 1e9 / r->hz);
	json_number("counter_step_ns", true, r->step_ns);
	printf("  \"rounds\": %d,\n", ROUNDS);
	json_series(r);
	puts("}");
}

/* The rounds with a probe on the site itself, in order of time. */
static size_t print_rounds(const struct result *r, FILE *out)
{
	const struct series *a = measured(r, ROW_TRAP) ?: measured(r, ROW_FTRACE);
	const struct series *b = measured(r, ROW_BRANCH);
	size_t events = 0, i;

	for (i = 0; i < ROUNDS; i++) {
		const struct round *first = &a->rounds[i], *second = b ? &b->rounds[i] : NULL;
		bool swap = second && second->passes[false]->start < first->passes[false]->start;

		events += round_print(swap ? second : first, out);
		if (second)
			events += round_print(swap ? first : second, out);
	}
	return events;
}

char *result_trace(const struct result *r, uint64_t cpus)
{
	char *events, *header, *trace, *c;
	struct utsname uts;
	size_t size, count;
	FILE *out = allocated(open_memstream(&events, &size));

	fprintf(out, "# overhead: site=%s+0x%" PRIx64 " method=%s\n", r->function.name,
		r->site->offset, r->built_in ? "direct" : "bracketed");
	count = print_rounds(r, out);
	events = allocated(fclose(out) ? NULL : events);

	uname(&uts);
	for (c = uts.nodename; *c; c++)
		*c = isgraph((unsigned char)*c) ? *c : '_';
	header = format("version=1 host=%s arch=%s kernel=%s cpus=%" PRIu64 " hz=%" PRIu64,
			uts.nodename, uts.machine, uts.release, cpus, r->hz);
	trace = format("cpu_khz: %" PRIu64 "\n# timetrace: %s\n%s%s# events: shown=%zu %s\n%s",
		       (r->hz + 500) / 1000, header, r->clocks[0], r->clocks[1], count,
		       "overwritten=0 trimmed=0 dropped=0 torn=0 missed=0", events);
	free(header);
	free(events);
	return trace;
}
