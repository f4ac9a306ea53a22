/* SPDX-License-Identifier: GPL-2.0 */
/* What tt overhead found, and the three forms in which it says so. */
#ifndef TT_RESULT_H
#define TT_RESULT_H

#include "measure/brackets.h"
#include "measure/series.h"

enum row_id { ROW_TRAP, ROW_BRANCH, ROW_FTRACE, ROW_RETURN, ROW_RECORDING, ROW_HANDLER, ROWS };

/**
 * struct result - a whole measurement
 * @function: the function that holds the site
 * @site: the instruction that was probed
 * @built_in: the module made the passes itself; otherwise they are between @brackets
 * @brackets: see brackets.h
 * @effort: the length of each series
 * @hz: the counter's rate
 * @step_ns: how far the counter moves at a time; see step.h
 * @clocks: the "# clock:" lines from before and after
 * @series: each row's; those that were not measured have no rounds
 * @missing: why a row that only the built-in site has was not measured, or NULL
 */
struct result {
	struct function function;
	const struct insn *site;
	bool built_in;
	struct brackets brackets;
	struct effort effort;
	uint64_t hz;
	double step_ns;
	char *clocks[2];
	struct series series[ROWS];
	const char *missing[ROWS];
};

/* Work out the figures from the rounds. A row that lacks a round is left out. */
void result_sum_up(struct result *result);

/* There is too much noise for a ratio or, at a site without a branch, for the one cost. */
bool result_inconclusive(const struct result *result);

void result_print_text(const struct result *result);
void result_print_json(const struct result *result);

/* The trap's and the branch's samples as a version 1 trace, to be freed. */
char *result_trace(const struct result *result, uint64_t cpus);

#endif
