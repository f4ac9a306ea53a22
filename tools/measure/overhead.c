// SPDX-License-Identifier: GPL-2.0
/*
 * tt overhead: what a probe costs at a site, as a trap and as a branch.
 *
 * The module times one round at a time, first without the probe and then with
 * it, and checks the kernel's text around each. This file sets the sysctl in
 * between, in the order trap, branch, branch, trap, so that drift favours neither.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "group.h"
#include "module.h"
#include "output.h"
#include "process.h"
#include "result.h"
#include "tt.h"

#define BUILT_IN_SITE	"hex_to_bin"

static const struct effort first_effort = { .passes = 200, .ms = 20 };
static const struct effort second_effort = { .passes = 1000, .ms = 200 };

static struct result result;
static bool finished;

static struct round parse_reply(char *reply)
{
	struct round round = round_parse(reply);

	free(reply);
	return round;
}

static struct round time_built_in(const char *subject)
{
	return parse_reply(measure("time %s %u", subject, first_effort.passes));
}

static void add_round(struct result *r, enum row_id row, struct round round)
{
	r->series[row].rounds[r->series[row].count++] = round;
}

static void time_site(struct result *r, enum row_id row, enum mechanism expected)
{
	uint64_t address = r->function.start + r->site->offset;
	struct round round;

	if (expected != FTRACE)
		set_optimization(expected == BRANCH);
	if (r->built_in)
		round = time_built_in("probe");
	else
		round = parse_reply(measure("bracket %s", watch(r->brackets, address, r->effort)));
	if (round.mechanism != expected)
		die("the probe should have been a %s, but the kernel's text had \"%s\"; has something else changed %s, or added probes?",
		    mechanism_names[expected], mechanism_names[round.mechanism], SYSCTL_FILE);
	add_round(r, row, round);
}

/*
 * Empty the rings, provided that our probe's hits are all that they hold. By reading, not by
 * "clear": stopping short of the end keeps the trace, and so does a tt_freeze() meanwhile.
 */
static bool take_back_events(void)
{
	FILE *trace = fopen(TRACE_FILE, "re");
	char line[4097];
	bool ours = trace;

	while (ours && fgets(line, sizeof(line), trace)) {
		if (starts_with(line, "# events:"))
			ours = strstr(line, " trimmed=0 dropped=0 ");
		else if (line[0] != '#' && !starts_with(line, "cpu_khz:"))
			ours = strstr(line, "] tt_overhead pid=");
	}
	if (trace)
		fclose(trace);
	return ours;
}

/*
 * The handler of /proc/timetrace_probes can only be timed by letting it record.
 * Returns why that cannot be done without touching somebody's trace, or NULL.
 */
static const char *time_recording(struct result *r, const struct round *counting)
{
	struct group_state before, after;
	struct round round;
	sigset_t all, old;
	char *definition;
	bool taken;

	if (!status_is("state", "recording"))
		return "the trace is frozen, or recording is off";
	if (status_number("offered"))
		return "its events would go into a trace that has not been read";

	/* Once its events are in the rings, they must be taken out again. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &old);
	exit_if_stopped();
	definition = format("p:%s/tt_overhead %s\n", group_name(), BUILT_IN_SITE);
	if (!write_file(PROBES_FILE, definition))
		die("%s", status_text("last_error"));
	free(definition);
	before = group_state();
	round = time_built_in("foreign");
	after = group_state();
	group_remove();
	taken = take_back_events();
	sigprocmask(SIG_SETMASK, &old, NULL);

	if (!taken)
		return "something else began to record; the trace now has \"tt_overhead\" events too";
	if (strcmp(before.mechanism, mechanism_names[counting->mechanism]) ||
	    strcmp(after.mechanism, before.mechanism))
		return "its probe did not keep the mechanism of the others";
	round.passes[false] = counting->passes[false];
	round.count[false] = counting->count[false];
	add_round(r, ROW_RECORDING, round);
	return NULL;
}

/* Returns why not, or NULL. A tracer on their function must not cost the user the ratio. */
static const char *time_on_ftrace_site(struct result *r, enum row_id row, const char *subject)
{
	char *reply = try_measure("time %s %u", subject, r->effort.passes);
	struct round round;

	if (!reply)
		return format("%s", status_text("last_error"));
	round = parse_reply(reply);
	if (row == ROW_FTRACE && round.mechanism != FTRACE)
		return "this kernel has none";
	add_round(r, row, round);
	return NULL;
}

/* What only the built-in site has. It comes straight after the round of @best. */
static void time_extras(struct result *r, enum row_id best)
{
	const struct series *counting = &r->series[best];
	const char **missing = r->missing;

	if (!missing[ROW_RECORDING])
		missing[ROW_RECORDING] = time_recording(r, &counting->rounds[counting->count - 1]);
	if (!missing[ROW_FTRACE])
		missing[ROW_FTRACE] = time_on_ftrace_site(r, ROW_FTRACE, "ftrace");
	if (!missing[ROW_RETURN])
		missing[ROW_RETURN] = time_on_ftrace_site(r, ROW_RETURN, "return");
	add_round(r, ROW_HANDLER, time_built_in("handler"));
}

static void run_rounds(struct result *r, struct effort effort)
{
	static const enum row_id rows[] = {
		[TRAP] = ROW_TRAP, [BRANCH] = ROW_BRANCH, [FTRACE] = ROW_FTRACE,
	};
	enum mechanism best = r->site->mechanism;
	bool progress = isatty(STDERR_FILENO);
	enum row_id row;
	int i;

	r->effort = effort;
	memset(r->series, 0, sizeof(r->series));
	for (i = 0; i < ROUNDS; i++) {
		if (progress)
			fprintf(stderr, "tt: round %d of %d\r", i + 1, ROUNDS);
		if (best == BRANCH && i % 2 == 0)
			time_site(r, ROW_TRAP, TRAP);
		time_site(r, rows[best], best);
		if (r->built_in)
			time_extras(r, rows[best]);
		if (best == BRANCH && i % 2 == 1)
			time_site(r, ROW_TRAP, TRAP);
	}
	if (progress)
		fputs("\033[K", stderr);

	for (row = 0; row < ROWS; row++) {
		if (r->series[row].count == ROUNDS)
			series_sum_up(&r->series[row], 1e9 / r->hz);
		else
			r->series[row].count = 0;
	}
}

static const struct insn *find_site(const struct function *f)
{
	const struct insn *site = insn_at(f, f->site), *other;
	const char *why;

	if (site && site->shared)
		die("%s+0x%" PRIx64 " has another probe or a tracer on it, so no pass would be without one; remove that first",
		    f->name, f->site);
	if (site && site->mechanism != NONE)
		return site;

	if (site)
		why = why_no_branch(f, site);
	else if (f->site >= f->size)
		why = "the offset is past the end of the function";
	else
		why = "not the start of an instruction that can be probed";
	note("%s+0x%" PRIx64 ": %s", f->name, f->site, why);
	other = nearest(f, f->site, BRANCH) ?: nearest(f, f->site, TRAP);
	if (other)
		note("the nearest site that can be %s is %s+0x%" PRIx64,
		     other->mechanism == BRANCH ? "optimised" : "probed", f->name, other->offset);
	exit(1);
}

/* A result says why there is no branch. This says it if tt exits without one. */
static void explain_at_exit(void)
{
	const struct function *f = &result.function;
	const struct insn *site = insn_at(f, f->site), *other = nearest(f, f->site, BRANCH);

	if (finished || stop_signal || site->mechanism == BRANCH)
		return;
	note("%s+0x%" PRIx64 " cannot be optimised: %s", f->name, site->offset,
	     why_no_branch(f, site));
	if (other)
		note("the nearest site that can be is %s+0x%" PRIx64, f->name, other->offset);
}

static void save_samples(const struct result *r, const char *path)
{
	char *trace = result_trace(r, status_number("cpus"));

	if (!output_write(trace, strlen(trace)) || !output_sync())
		die("cannot save the samples to %s: %m", path);
	free(trace);
}

int tt_overhead(const struct options *options)
{
	struct result *r = &result;

	measure_begin();
	if (options->output)
		output_open(options->output);
	r->built_in = !options->symbol;
	r->hz = status_number("hz");
	r->function = survey_site(options->symbol ?: BUILT_IN_SITE, options->offset);
	r->site = find_site(&r->function);
	atexit(explain_at_exit);

	if (r->built_in)
		group_begin();
	if (options->command)
		workload_start(options->command);
	if (!r->built_in)
		r->brackets = find_brackets(&r->function, r->site);

	r->clocks[0] = measure("clock");
	run_rounds(r, first_effort);
	if (!r->built_in && result_inconclusive(r)) {
		note("too noisy so far; starting again with longer rounds");
		run_rounds(r, second_effort);
	}
	r->clocks[1] = measure("clock");
	finished = true;
	workload_stop();
	undo_now();

	if (options->json)
		result_print_json(r);
	else
		result_print_text(r);
	if (options->output)
		save_samples(r, options->output);
	return 0;
}
