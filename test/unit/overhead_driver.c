// SPDX-License-Identifier: GPL-2.0
/* The arithmetic and the output of tt overhead, with their input on stdin, for test_overhead.py. */
#include <assert.h>
#include <string.h>

#include "measure/result.h"

#define MAX_INSNS	64

static double step;

/* A counter that moves by that step, with up to 1000 ticks between two readings. */
static u64 stepping_counter(void)
{
	static double now = 1e9;

	now += 1000 * drand48();
	return (u64)(now / step) * step;
}

/* "SIZE COUNT", and so many of "OFFSET MECHANISM KIND TARGET SHARED". */
static struct tt_survey *read_survey(void)
{
	struct tt_survey *f = calloc(1, sizeof(*f) + MAX_INSNS * sizeof(struct tt_insn));
	unsigned int shared;

	*f = (struct tt_survey){
		0x1000, .detour = TT_DETOUR_COPIES, .branch_bytes = 5, .optprobes = true, .name = "f",
	};
	assert(scanf("%llx %llu", &f->size, &f->count) == 2);
	for (struct tt_insn *insn = f->insns; insn < f->insns + f->count; insn++) {
		assert(scanf("%x %hhu %hhu %llx %u", &insn->offset, &insn->mechanism, &insn->kind,
			     &insn->target, &shared) == 5);
		insn->shared = shared;
		insn->size = f->size - insn->offset;
		if (insn > f->insns)
			insn[-1].size = insn->offset - insn[-1].offset;
	}
	return f;
}

/* "PASSES", and twice so many of "START TICKS". */
static void read_round(struct row *row, enum tt_mechanism mechanism)
{
	struct tt_round *round = malloc(tt_round_size(2 * TT_MAX_PASSES));
	unsigned int passes;

	assert(scanf("%u", &passes) == 1);
	*round = (struct tt_round){ mechanism, { passes, passes } };
	for (unsigned int i = 0; i < 2 * passes; i++)
		assert(scanf("%llu %llu", &round->pass[i].start, &round->pass[i].ticks) == 2);
	row->rounds[row->count++] = round;
}

/* A survey, then rounds in the order trap, branch, branch, trap. */
static void result(const char *form)
{
	struct result r = { read_survey(), .hz = 500000000, .cpus = 1,
			    .how = { 0x1000, 0x1000, 0x1008 } };

	r.site = r.function->insns;
	for (int i = 0; i < 2 * ROUNDS; i++) {
		if ((i + 1) / 2 % 2)
			read_round(&r.rows[ROW_BRANCH], TT_MECH_BRANCH);
		else
			read_round(&r.rows[ROW_TRAP], TT_MECH_TRAP);
	}
	if (r.site->mechanism != TT_MECH_BRANCH)
		r.rows[ROW_BRANCH].count = 0;
	r.step_ns = step * 1e9 / r.hz;
	rows_sum_up(r.rows, ROWS, 1e9 / r.hz, r.step_ns);
	r.clocks[0] = (struct tt_clocks){ 500, 1000, 1000, 1000, 1000, 1000 };
	r.clocks[1] = (struct tt_clocks){ 1000, 2000, 2000, 2000, 2000, 2000 };
	if (!strcmp(form, "json"))
		result_print_json(&r);
	else if (!strcmp(form, "trace"))
		result_print_trace(&r, stdout);
	else
		result_print_text(&r);
}

static void figures(const char *job, double resolution)
{
	double *values = NULL, value;
	size_t count = 0;

	while (scanf("%lf", &value) == 1)
		APPEND(values, count) = value;
	sort_values(values, count);

	if (!strcmp(job, "order")) {
		printf("%.17g %.17g\n", tt_median(values, count), percentile(values, count, 99));
	} else if (!strcmp(job, "interval")) {
		struct estimate e = estimate_median(values, resolution);

		printf("%.17g %.17g\n", e.low, e.high);
	} else {
		struct bins bins = choose_bins(values[0], values[count - 1], resolution);

		printf("%.17g %.17g %zu", bins.low, bins.width, bins.count);
		for (size_t i = 0; i < count; i++)
			printf(" %zu", bin_of(&bins, values[i]));
	}
}

int main(int argc, char **argv)
{
	step = atof(argv[argc - 1]) ?: 1;
	if (!strcmp(argv[1], "step")) {
		printf("%f\n", counter_step(stepping_counter));
	} else if (!strcmp(argv[1], "result")) {
		result(argv[2]);
	} else if (!strcmp(argv[1], "reasons")) {
		struct tt_survey *f = read_survey();

		for (size_t i = 0; i < f->count; i++)
			puts(why_no_branch(f, &f->insns[i]));
	} else {
		figures(argv[1], atof(argv[argc - 1]));
	}
	return 0;
}
