// SPDX-License-Identifier: GPL-2.0
/*
 * tt overhead: what a probe costs at a site, as a trap and as a branch.
 *
 * The module times one round at a time, first without the probe and then with
 * it, and checks the kernel's text around each. This file sets the sysctl in
 * between, in the order trap, branch, branch, trap, so that drift favours neither.
 */
#include "measure/brackets.h"
#include "measure/result.h"
#include "output.h"
#include "verbs.h"

/* The module's counter. Other architectures have no module, so they never get this far. */
static u64 read_counter(void)
{
	u64 ticks = 0;

#if defined(__x86_64__)
	ticks = __builtin_ia32_rdtsc();
#elif defined(__powerpc64__)
	ticks = __builtin_ppc_get_timebase();
#elif defined(__aarch64__)
	asm volatile("isb; mrs %0, cntvct_el0" : "=r" (ticks));
#endif
	return ticks;
}

static int add_round(struct measurement *m, struct row *row, struct tt_round *round)
{
	if (!round)
		return measurement_fail(m);
	row->rounds[row->count++] = round;
	return 0;
}

static int time_site(struct measurement *m, struct result *r, enum row_id row,
		     enum tt_mechanism expected)
{
	struct tt_experiment how = r->how;
	struct tt_round *round;

	if (expected != TT_MECH_FTRACE && measurement_optimize(m, expected == TT_MECH_BRANCH))
		return -1;
	how.traps = m->pins;
	round = measurement_round(m, r->built_in ? TT_TIME_BUILT_IN : TT_TIME_BRACKETED, how);
	if (round && round->mechanism != expected)
		return fail("the probe should have been a %s, but the kernel's text had \"%s\"; has something else changed %s, or added probes?",
			    tt_mechanism_name(expected), tt_mechanism_name(round->mechanism),
			    SYSCTL_FILE);
	return add_round(m, &r->rows[row], round);
}

/* The probe's events are no part of the trace, but they take its room. */
static int time_recording(struct measurement *m, struct result *r, struct row *row)
{
	struct tt_round *round;

	if (row->missing)
		return 0;
	round = measurement_round(m, TT_TIME_RECORDING, r->how);
	if (round && !round->count[true])
		row->missing = "there is no room for one more recording";
	else if (round && round->mechanism != r->site->mechanism)
		row->missing = "its probe did not keep the mechanism of the others";
	return row->missing ? 0 : add_round(m, row, round);
}

/* A tracer on the function that these rows use costs the user those rows, but not the ratio. */
static int time_on_ftrace_site(struct measurement *m, struct result *r, struct row *row,
			       enum tt_measure_kind kind)
{
	struct tt_round *round;

	if (row->missing)
		return 0;
	round = measurement_round(m, kind, r->how);
	row->missing = m->refusal;
	if (round && kind == TT_TIME_FTRACE && round->mechanism != TT_MECH_FTRACE)
		row->missing = "this kernel has none";
	return row->missing ? 0 : add_round(m, row, round);
}

/* The rows that only the built-in site has. They need the sysctl as its best mechanism does. */
static int time_extras(struct measurement *m, struct result *r)
{
	return time_recording(m, r, &r->rows[ROW_RECORDING]) ?:
	       time_on_ftrace_site(m, r, &r->rows[ROW_FTRACE], TT_TIME_FTRACE) ?:
	       time_on_ftrace_site(m, r, &r->rows[ROW_RETURN], TT_TIME_RETURN) ?:
	       add_round(m, &r->rows[ROW_HANDLER], measurement_round(m, TT_TIME_HANDLER, r->how));
}

/* One round of each row. */
static int time_rows(struct measurement *m, struct result *r, bool trap_first)
{
	static const enum row_id rows[] = {
		[TT_MECH_TRAP] = ROW_TRAP, [TT_MECH_BRANCH] = ROW_BRANCH,
		[TT_MECH_FTRACE] = ROW_FTRACE,
	};
	enum tt_mechanism best = r->site->mechanism;

	if (best == TT_MECH_BRANCH && trap_first && time_site(m, r, ROW_TRAP, TT_MECH_TRAP))
		return -1;
	if (time_site(m, r, rows[best], best) || (r->built_in && time_extras(m, r)))
		return -1;
	return best == TT_MECH_BRANCH && !trap_first ? time_site(m, r, ROW_TRAP, TT_MECH_TRAP) : 0;
}

static int run_rounds(struct measurement *m, struct result *r, unsigned int passes, unsigned int ms)
{
	int err = 0;

	r->how.passes = passes;
	r->how.ms = ms;
	memset(r->rows, 0, sizeof(r->rows));
	for (int i = 0; i < ROUNDS && !err; i++) {
		progress("round %d of %d", i + 1, ROUNDS);
		err = time_rows(m, r, i % 2 == 0);
	}
	progress_end();
	if (!err)
		rows_sum_up(r->rows, ROWS, 1e9 / r->hz, r->step_ns);
	return err;
}

static int find_site(struct result *r)
{
	const struct tt_survey *f = r->function;
	const struct tt_insn *site = insn_at(f, f->site), *other;
	const char *why;

	if (site && site->shared)
		return fail("%s+0x%llx has another probe or a tracer on it, so no pass would be without one; remove that first",
			    f->name, f->site);
	if (site && site->mechanism != TT_MECH_NONE) {
		if (f->site < f->local_entry)
			note("local calls skip %s+0x%llx, and enter at +0x%llx", f->name,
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
	note("%s+0x%llx: %s", f->name, f->site, why);
	other = nearest(f, f->site, TT_MECH_BRANCH) ?: nearest(f, f->site, TT_MECH_TRAP);
	if (other)
		note("the nearest site that can be %s is %s+0x%x",
		     other->mechanism == TT_MECH_BRANCH ? "optimised" : "probed", f->name,
		     other->offset);
	return -1;
}

/* A result says why its site has no branch. This says so when there is no result. */
static void explain_no_branch(const struct tt_survey *f, const struct tt_insn *site)
{
	const struct tt_insn *other = nearest(f, site->offset, TT_MECH_BRANCH);

	note("%s+0x%x cannot be optimised: %s", f->name, site->offset,
	     why_no_branch(f, site));
	if (other)
		note("the nearest site that can be is %s+0x%x", f->name, other->offset);
}

static int measure(struct measurement *m, struct result *r, const struct options *options)
{
	r->built_in = !options->symbol;
	r->hz = m->status.hz;
	r->cpus = m->status.cpus;
	r->step_ns = counter_step(read_counter) * 1e9 / r->hz;
	if (measurement_survey(m, &r->function, options->symbol, options->offset) || find_site(r))
		return -1;
	if (options->command && workload_start(&m->workload, options->command, m->recording.fd))
		return -1;
	if (!r->built_in && brackets_find(m, r->function, &r->how))
		return -1;

	r->clocks[0] = m->facts->clocks;
	if (run_rounds(m, r, 200, 20))
		return -1;
	if (!r->built_in && result_inconclusive(r)) {
		note("too noisy so far; starting again with longer rounds");
		if (run_rounds(m, r, 1000, 200))
			return -1;
	}
	if (measurement_facts(m))
		return -1;
	r->clocks[1] = m->facts->clocks;
	return 0;
}

int overhead_main(const struct options *options)
{
	struct output out = { .fd = -1 };
	struct result r = {};
	struct measurement m;
	int err;

	err = measurement_open(&m);
	if (!err && options->output)
		err = output_open(&out, options->output);
	catch_signals();
	err = err ?: measure(&m, &r, options);
	measurement_close(&m);
	if (err && !stop_signal && r.site && r.site->mechanism != TT_MECH_BRANCH)
		explain_no_branch(r.function, r.site);

	if (!err && options->json)
		result_print_json(&r);
	else if (!err)
		result_print_text(&r);
	fflush(stdout);
	if (!err && options->output && !output_print(&out, result_print_trace, &r))
		err = fail("cannot save the samples to %s: %m", out.name);
	output_close(&out);
	return err ? failure_status() : 0;
}
