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

#include "measure/result.h"
#include "output.h"
#include "verbs.h"

#define BUILT_IN_SITE	"hex_to_bin"

static const struct effort first_effort = { .passes = 200, .ms = 20 };
static const struct effort second_effort = { .passes = 1000, .ms = 200 };

/* Turn a reply of meter_ask() into a round, and free the reply. */
static int take_round(struct meter *m, char *reply, struct round *round)
{
	int err = reply ? round_parse(round, reply) : meter_fail(m);

	free(reply);
	return err;
}

static char *ask_built_in(struct meter *m, const char *subject)
{
	return meter_ask(m, "time %s %u", subject, first_effort.passes);
}

static void add_round(struct result *r, enum row_id row, struct round round)
{
	r->series[row].rounds[r->series[row].count++] = round;
}

static int time_site(struct meter *m, struct result *r, enum row_id row, enum mechanism expected)
{
	uint64_t address = r->function.start + r->site->offset;
	struct round round;
	char *reply;

	if (expected != FTRACE && meter_optimize(m, expected == BRANCH))
		return -1;
	if (r->built_in)
		reply = ask_built_in(m, m->pins ? "trap" : "probe");
	else
		reply = brackets_watch(m, m->pins ? "traps" : "bracket", r->brackets, address,
				       r->effort);
	if (take_round(m, reply, &round))
		return -1;
	if (round.mechanism != expected)
		return fail("the probe should have been a %s, but the kernel's text had \"%s\"; has something else changed %s, or added probes?",
			    mechanism_names[expected], mechanism_names[round.mechanism], SYSCTL_FILE);
	add_round(r, row, round);
	return 0;
}

/*
 * Empty the rings, provided that they hold nothing but the hits of our probe.
 * This reads them rather than sending "clear", because a read can stop at a
 * stranger's event, and a read that stops before the end keeps the trace.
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

/* Clear *@steady unless the one probe of @probe has the @expected mechanism just now. */
static int check_mechanism(struct recording *probe, enum mechanism expected, bool *steady)
{
	struct report report;
	int err = recording_report(probe, &report);

	if (report.probe_count != 1 || strcmp(report.probes[0]->mechanism, mechanism_names[expected]))
		*steady = false;
	report_free(&report);
	return err;
}

/* Time the passes of the built-in site while it has a probe that records, as a user's would. */
static int time_real_probe(struct meter *m, enum mechanism expected, struct round *round,
			   bool *steady)
{
	struct tt_probe_line line = { .text = (uintptr_t)("p:tt/tt_overhead " BUILT_IN_SITE) };
	struct tt_request add = { .kind = TT_ADD, .in = (uintptr_t)&line, .in_size = sizeof(line) };
	struct recording probe;
	int err;

	if (recording_open(&probe))
		return -1;
	if (!recording_try(&probe, &add))
		err = fail("%s", probe.refusal.reason);
	else
		err = recording_do(&probe, TT_START, TT_START_SEEING_ALL, NULL) ?:
		      check_mechanism(&probe, expected, steady) ?:
		      take_round(m, ask_built_in(m, "foreign"), round) ?:
		      check_mechanism(&probe, expected, steady);
	recording_close(&probe);
	return err;
}

/* The caller has claimed the rings. @counting is the round whose baseline this one shares. */
static int time_in_claimed_rings(struct meter *m, struct result *r, const struct round *counting)
{
	const char **missing = &r->missing[ROW_RECORDING];
	struct tt_status status;
	struct round round;
	bool steady = true;
	sigset_t all, old;
	int err;

	if (status_read(&status))
		return -1;
	if (!status.is_on || status.is_stopped || status.readers)
		*missing = "the trace is frozen, or recording is off";
	else if (status.offered)
		*missing = "its events would go into a trace that has not been read";
	if (*missing)
		return 0;

	/* Once the probe's events are in the rings, no signal may keep them from being taken out. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &old);
	err = time_real_probe(m, counting->mechanism, &round, &steady);
	if (!take_back_events())
		*missing = "something else began to record; the trace now has \"tt_overhead\" events too";
	else if (!steady)
		*missing = "its probe did not keep the mechanism of the others";
	sigprocmask(SIG_SETMASK, &old, NULL);
	if (err || *missing)
		return err;

	round.passes[false] = counting->passes[false];
	round.count[false] = counting->count[false];
	add_round(r, ROW_RECORDING, round);
	return 0;
}

/* The handler that records can only be timed by letting it record, so it needs the rings. */
static int time_recording(struct meter *m, struct result *r, const struct round *counting)
{
	struct recording claim;
	int err = 0;

	if (r->missing[ROW_RECORDING])
		return 0;
	if (recording_open(&claim))
		return -1;
	if (!recording_try(&claim, &(struct tt_request){ .kind = TT_CLAIM }))
		r->missing[ROW_RECORDING] = "another tt is recording";
	else
		err = time_in_claimed_rings(m, r, counting);
	recording_close(&claim);
	return err;
}

/* A tracer on the function that these rows use costs the user those rows, but not the ratio. */
static int time_on_ftrace_site(struct meter *m, struct result *r, enum row_id row,
			       const char *subject)
{
	struct round round;
	char *reply;

	if (r->missing[row])
		return 0;
	reply = ask_built_in(m, subject);
	r->missing[row] = m->refusal;
	if (m->refusal)
		return 0;
	if (take_round(m, reply, &round))
		return -1;
	if (row == ROW_FTRACE && round.mechanism != FTRACE)
		r->missing[row] = "this kernel has none";
	else
		add_round(r, row, round);
	return 0;
}

/* The rows that only the built-in site has. They come straight after a round of @best. */
static int time_extras(struct meter *m, struct result *r, enum row_id best)
{
	const struct series *counting = &r->series[best];
	struct round round;

	if (time_recording(m, r, &counting->rounds[counting->count - 1]) ||
	    time_on_ftrace_site(m, r, ROW_FTRACE, "ftrace") ||
	    time_on_ftrace_site(m, r, ROW_RETURN, "return") ||
	    take_round(m, ask_built_in(m, "handler"), &round))
		return -1;
	add_round(r, ROW_HANDLER, round);
	return 0;
}

/* One round of each row. */
static int time_rows(struct meter *m, struct result *r, bool trap_first)
{
	static const enum row_id rows[] = {
		[TRAP] = ROW_TRAP, [BRANCH] = ROW_BRANCH, [FTRACE] = ROW_FTRACE,
	};
	enum mechanism best = r->site->mechanism;

	if (best == BRANCH && trap_first && time_site(m, r, ROW_TRAP, TRAP))
		return -1;
	if (time_site(m, r, rows[best], best) || (r->built_in && time_extras(m, r, rows[best])))
		return -1;
	return best == BRANCH && !trap_first ? time_site(m, r, ROW_TRAP, TRAP) : 0;
}

static int run_rounds(struct meter *m, struct result *r, struct effort effort)
{
	int i, err = 0;

	r->effort = effort;
	memset(r->series, 0, sizeof(r->series));
	for (i = 0; i < ROUNDS && !err; i++) {
		progress("round %d of %d", i + 1, ROUNDS);
		err = time_rows(m, r, i % 2 == 0);
	}
	progress_end();
	if (!err)
		result_sum_up(r);
	return err;
}

static int find_site(struct result *r)
{
	const struct function *f = &r->function;
	const struct insn *site = insn_at(f, f->site), *other;
	const char *why;

	if (site && site->shared)
		return fail("%s+0x%" PRIx64 " has another probe or a tracer on it, so no pass would be without one; remove that first",
			    f->name, f->site);
	if (site && site->mechanism != NONE) {
		if (f->site < f->local_entry)
			note("local calls skip %s+0x%" PRIx64 ", and enter at +0x%" PRIx64, f->name,
			     f->site, f->local_entry);
		r->site = site;
		return 0;
	}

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
	return -1;
}

/* A result says why its site has no branch. This says so when there is no result. */
static void explain_no_branch(const struct function *f, const struct insn *site)
{
	const struct insn *other = nearest(f, site->offset, BRANCH);

	note("%s+0x%" PRIx64 " cannot be optimised: %s", f->name, site->offset,
	     why_no_branch(f, site));
	if (other)
		note("the nearest site that can be is %s+0x%" PRIx64, f->name, other->offset);
}

static int read_clocks(struct meter *m, char **line)
{
	*line = meter_ask(m, "clock");
	return *line ? 0 : meter_fail(m);
}

static int measure(struct meter *m, struct result *r, const struct options *options)
{
	r->built_in = !options->symbol;
	r->hz = m->status.hz;
	if (meter_survey(m, &r->function, options->symbol ?: BUILT_IN_SITE, options->offset) ||
	    find_site(r))
		return -1;
	if (options->command && meter_start_workload(m, options->command))
		return -1;
	if (!r->built_in && brackets_find(m, &r->function, r->site, &r->brackets))
		return -1;

	if (read_clocks(m, &r->clocks[0]) || run_rounds(m, r, first_effort))
		return -1;
	if (!r->built_in && result_inconclusive(r)) {
		note("too noisy so far; starting again with longer rounds");
		if (run_rounds(m, r, second_effort))
			return -1;
	}
	return read_clocks(m, &r->clocks[1]);
}

static int save_samples(struct output *out, const struct result *r, uint64_t cpus)
{
	char *trace = result_trace(r, cpus);
	int err = 0;

	fflush(stdout);
	if (!output_write(out, trace, strlen(trace)) || !output_commit(out))
		err = fail("cannot save the samples to %s: %m", out->name);
	free(trace);
	return err;
}

int overhead_main(const struct options *options)
{
	struct output out = { .fd = -1 };
	struct result r = {};
	struct meter m;
	int err;

	err = meter_open(&m);
	if (!err && options->output)
		err = output_open(&out, options->output);
	catch_signals();
	err = err ?: measure(&m, &r, options);
	meter_close(&m);
	if (err && !stop_signal && r.site && r.site->mechanism != BRANCH)
		explain_no_branch(&r.function, r.site);

	if (!err && options->json)
		result_print_json(&r);
	else if (!err)
		result_print_text(&r);
	if (!err && options->output)
		err = save_samples(&out, &r, m.status.cpus);
	output_close(&out);
	return err ? failure_status() : 0;
}
