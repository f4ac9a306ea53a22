// SPDX-License-Identifier: GPL-2.0
#include <sys/utsname.h>

#include "measure/result.h"
#include "print.h"
#include "symbols.h"

#define BAR_WIDTH	20

static const struct {
	const char *key;
	const char *cost_key;
	const char *label;
} names[ROWS] = {
	[ROW_TRAP] = { "trap", "trap_ns", "trap" },
	[ROW_BRANCH] = { "branch", "branch_ns", "branch" },
	[ROW_FTRACE] = { "ftrace", "ftrace_ns", "ftrace-based probe" },
	[ROW_RETURN] = { "return", "return_ns", "return probe" },
	[ROW_RECORDING] = { "recording", "recording_handler_ns", "probe that records" },
	[ROW_HANDLER] = { "handler", "counting_handler_ns", "handler alone" },
};

static const struct row *measured(const struct result *r, enum row_id row)
{
	return r->rows[row].count ? &r->rows[row] : NULL;
}

static bool speedup(const struct result *r, struct estimate *ratio)
{
	return measured(r, ROW_BRANCH) &&
	       estimate_ratio(r->rows[ROW_TRAP].net, r->rows[ROW_BRANCH].net, ratio);
}

/* Rounded down. 0 unless the trap is surely the dearer. The branch may cost next to nothing. */
static double least_speedup(const struct result *r)
{
	struct estimate trap = r->rows[ROW_TRAP].net, branch = r->rows[ROW_BRANCH].net;
	double least = measured(r, ROW_BRANCH) && branch.high > 0 ? trap.low / branch.high : 0;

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
	return !estimate_is_conclusive(r->rows[first_row(r)].net);
}

/* A row's cost less that of the handler that only counts. */
static struct estimate mechanism_cost(const struct result *r, enum row_id row)
{
	return estimate_difference(r->rows[row].net, r->rows[ROW_HANDLER].net);
}

/* The probe that records had the best mechanism that the site gets. */
static struct estimate recording_cost(const struct result *r)
{
	enum row_id best = measured(r, ROW_BRANCH) ? ROW_BRANCH : ROW_TRAP;

	return estimate_difference(r->rows[ROW_RECORDING].net, mechanism_cost(r, best));
}

/* What follows a cost in the text. */
static const char *doubt(struct estimate cost)
{
	return estimate_is_conclusive(cost) ? "" : " (inconclusive)";
}

/* Make a column of @width wide enough for @value, with so many @decimals. */
static int widen(int width, double value, int decimals)
{
	return max(width, snprintf(NULL, 0, "%.*f", decimals, value));
}

static const struct tt_insn *alternative(const struct result *r)
{
	return r->site->mechanism == TT_MECH_BRANCH ? NULL :
	       nearest(r->function, r->site->offset, TT_MECH_BRANCH);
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

	h.last = measured(r, ROW_BRANCH) ? ROW_BRANCH : h.first;
	for (enum row_id row = h.first; row <= h.last; row++) {
		const struct row *s = &r->rows[row];
		double p5 = percentile(s->net_passes, s->passes, 5);
		double p95 = percentile(s->net_passes, s->passes, 95);

		low = row == h.first || p5 < low ? p5 : low;
		high = row == h.first || p95 > high ? p95 : high;
	}
	h.bins = choose_bins(low, high, r->step_ns);
	for (enum row_id row = h.first; row <= h.last; row++) {
		for (size_t i = 0; i < r->rows[row].passes; i++)
			h.counts[row][bin_of(&h.bins, r->rows[row].net_passes[i])]++;
	}
	return h;
}

static void print_histogram(const struct result *r)
{
	struct histogram h = histogram(r);
	int width = widen(widen(6, h.bins.low, 0), h.bins.low + h.bins.count * h.bins.width, 0);

	printf("\n%*s", 2 * width + 6, "net ns");
	for (enum row_id row = h.first; row <= h.last; row++)
		printf("  %6s%*s", names[row].key, row < h.last ? BAR_WIDTH + 1 : 0, "");
	for (size_t bin = 0; bin < h.bins.count; bin++) {
		double from = h.bins.low + bin * h.bins.width;

		if (!bin)
			printf("\n%*s %-3s%*.0f", width + 2, "below", "", width,
			       from + h.bins.width);
		else if (bin < h.bins.count - 1)
			printf("\n%*.0f %-3s%*.0f", width + 2, from, "to", width,
			       from + h.bins.width);
		else
			printf("\n%*.0f %-*s", width + 2, from, width + 3, "and more");
		for (enum row_id row = h.first; row <= h.last; row++) {
			size_t count = h.counts[row][bin], all = r->rows[row].passes;
			int len = (count * BAR_WIDTH + all - 1) / all;

			printf("  %6zu%s", count, len || row < h.last ? " " : "");
			printf("%-*.*s", row < h.last ? BAR_WIDTH : 0, len, "####################");
		}
	}
	putchar('\n');
}

static void print_place(const struct tt_survey *f, u64 address)
{
	struct symbols symbols = { .path = SYMBOLS_FILE };
	struct symbol best = {};

	if (address - f->start < f->size) {
		printf("+0x%llx", address - f->start);
		return;
	}
	symbols_load(&symbols);
	for (const struct symbol *s = symbols.all; s < symbols.all + symbols.count; s++)
		best = s->address > best.address && s->address <= address ? *s : best;
	printf(best.name ? "%s%s%s+0x%llx" : "a place in another function", best.module ?: "",
	       best.module ? ":" : "", best.name, address - best.address);
}

static int column_width(const struct result *r)
{
	int width = 9;

	for (const struct row *s = r->rows; s < r->rows + ROWS; s++) {
		if (s->count)
			width = widen(widen(widen(width, s->p99, 1), s->no_probe, 1),
				      s->net.value, 1);
	}
	return width;
}

static void print_table(const struct result *r)
{
	int width = column_width(r);

	printf("Site %s+0x%x", r->function->name, r->site->offset);
	if (r->built_in) {
		printf(", built in");
	} else {
		printf(", between probes at ");
		print_place(r->function, r->how.open);
		printf(" and ");
		print_place(r->function, r->how.close);
	}
	printf("; %d rounds; times in ns\n\n", ROUNDS);

	printf("%-18s %7s %*s %*s %*s %*s  %s\n", "", "passes", width, "median", width, "p99",
	       width, "no probe", width, "net", "interval of net");
	for (enum row_id row = 0; row < ROWS; row++) {
		const struct row *s = measured(r, row);

		if (s)
			printf("%-18s %7zu %*.1f %*.1f %*.1f %*.1f  %.1f to %.1f%s\n",
			       names[row].label, s->passes, width, s->median, width, s->p99,
			       width, s->no_probe, width, s->net.value, s->net.low, s->net.high,
			       doubt(s->net));
	}
}

static void print_parts(const struct result *r)
{
	printf("\nMechanism without its handler:");
	for (enum row_id row = ROW_TRAP; row <= ROW_RETURN; row++) {
		if (measured(r, row))
			printf("%s %s %.1f%s", row == ROW_TRAP ? "" : ",", names[row].key,
			       mechanism_cost(r, row).value, doubt(mechanism_cost(r, row)));
	}
	printf("\nHandler: %.1f to count a hit%s", r->rows[ROW_HANDLER].net.value,
	       doubt(r->rows[ROW_HANDLER].net));
	if (measured(r, ROW_RECORDING))
		printf(", %.1f to record it%s", recording_cost(r).value,
		       doubt(recording_cost(r)));
	putchar('\n');
	for (enum row_id row = 0; row < ROWS; row++) {
		if (r->rows[row].missing)
			printf("The %s was not timed: %s.\n", names[row].label,
			       r->rows[row].missing);
	}
}

static bool encloses_callee(const struct result *r)
{
	return !r->built_in && (r->site->kind == TT_INSN_CALL || jumps_out(r->function, r->site)) &&
	       r->how.close != r->site->target;
}

void result_print_text(const struct result *r)
{
	const struct tt_survey *f = r->function;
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
			printf("The nearest site that can be is %s+0x%x.\n", f->name,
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

static void json_site(const char *key, const struct tt_survey *f, const struct tt_insn *insn)
{
	json_text(key, insn ? draft("%s+0x%x", f->name, insn->offset) : NULL);
}

/* The costs that were measured, and then the keys of those that are inconclusive. */
static void json_costs(const struct result *r)
{
	const char *doubtful = "";

	for (enum row_id row = 0; row < ROWS; row++) {
		struct estimate cost = row == ROW_RECORDING ? recording_cost(r) : r->rows[row].net;

		json_number(names[row].cost_key, measured(r, row), cost.value);
		if (measured(r, row) && !estimate_is_conclusive(cost))
			doubtful = draft("%s%s\"%s\"", doubtful, *doubtful ? ", " : "",
					 names[row].cost_key);
	}
	printf("  \"inconclusive\": [%s],\n", doubtful);
}

static void json_series(const struct result *r)
{
	struct histogram h = histogram(r);
	const char *comma = "";

	printf("  \"series\": {");
	for (enum row_id row = 0; row < ROWS; row++) {
		const struct row *s = measured(r, row);

		if (!s)
			continue;
		printf("%s\n    \"%s\": {\"passes\": %zu, \"median_ns\": %.3f, \"p99_ns\": %.3f, ",
		       comma, names[row].key, s->passes, s->median, s->p99);
		printf("\"no_probe_ns\": %.3f, \"net_ns\": %.3f, \"net_interval\": [%.3f, %.3f]}",
		       s->no_probe, s->net.value, s->net.low, s->net.high);
		comma = ",";
	}

	printf("\n  },\n  \"histogram\": {\n    \"from_ns\": %.0f,\n    \"step_ns\": %.0f",
	       h.bins.low, h.bins.width);
	for (enum row_id row = h.first; row <= h.last; row++) {
		printf(",\n    \"%s\": [", names[row].key);
		for (size_t bin = 0; bin < h.bins.count; bin++)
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
	json_site("site", r->function, r->site);
	json_text("method", r->built_in ? "direct" : "bracketed");
	json_costs(r);
	json_number("speedup", conclusive, ratio.value);
	printf(conclusive ? "  \"%s\": [%.3f, %.3f],\n" : "  \"%s\": null,\n", "speedup_interval",
	       ratio.low, ratio.high);
	json_number("speedup_at_least", least_speedup(r), least_speedup(r));
	json_text("verdict", result_inconclusive(r) ? "inconclusive" :
			     branch ? "conclusive" : "no branch");
	json_text("why_no_branch", branch ? NULL : why_no_branch(r->function, r->site));
	json_site("nearest_branch", r->function, alternative(r));
	json_number("tick_ns", true, 1e9 / r->hz);
	json_number("counter_step_ns", true, r->step_ns);
	printf("  \"rounds\": %d,\n", ROUNDS);
	json_series(r);
	puts("}");
}

/* As "timediff" would have recorded it. Returns the number of events. */
static size_t print_round(const struct tt_round *round, FILE *out)
{
	const struct tt_pass *probed = tt_passes(round, true), *end = probed + round->count[true];

	for (const struct tt_pass *pass = round->pass; pass < end; pass++) {
		if (pass == probed)
			fprintf(out, "%llu [C00] timediff: mechanism=%s\n", pass->start,
				tt_mechanism_name(round->mechanism));
		fprintf(out, "%llu [C00] %s Diff = 0x%llx\n", pass->start,
			pass < probed ? "No probe" : "Time", pass->ticks);
	}
	return end - round->pass + 1;
}

void result_print_trace(void *result, FILE *out)
{
	const struct result *r = result;
	struct tt_note counts = { TT_RECORD_COUNTS };
	struct estimate ratio;
	struct utsname uts;
	char *events;
	size_t size;
	FILE *later = allocated(open_memstream(&events, &size));

	/* The rounds went trap, branch, branch, trap. */
	for (int i = 0; i < 2 * ROUNDS; i++) {
		const struct row *row = measured(r, (i + 1) / 2 % 2 ? ROW_BRANCH : first_row(r));

		counts.counts.shown += row ? print_round(row->rounds[i / 2], later) : 0;
	}
	events = allocated(fclose(later) ? NULL : events);

	uname(&uts);
	print_note(out, &(struct tt_note){
		TT_RECORD_MACHINE, .machine = { r->hz, r->cpus },
		.text = { uts.nodename, uts.machine, uts.release, "" },
	});
	for (int i = 0; i < 2; i++)
		print_note(out, &(struct tt_note){ TT_RECORD_CLOCKS, .clocks = r->clocks[i] });
	print_note(out, &counts);
	fprintf(out, "# overhead: site=%s+0x%x method=%s events=%llu", r->function->name,
		r->site->offset, r->built_in ? "direct" : "bracketed", counts.counts.shown);
	if (speedup(r, &ratio))
		fprintf(out, " speedup_interval=%.6f,%.6f", ratio.low, ratio.high);
	fprintf(out, "\n%s", events);
	free(events);
}
