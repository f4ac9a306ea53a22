/* SPDX-License-Identifier: GPL-2.0 */
/* What tt overhead found, and the three forms in which it says so. */
#ifndef TT_RESULT_H
#define TT_RESULT_H

#include "measure/function.h"
#include "measure/stats.h"

enum row_id { ROW_TRAP, ROW_BRANCH, ROW_FTRACE, ROW_RETURN, ROW_RECORDING, ROW_HANDLER, ROWS };

/**
 * struct result - a whole measurement
 * @function: the function that holds the site
 * @site: the instruction that was probed
 * @built_in: the module made the passes itself; otherwise they are between brackets
 * @how: those, and the length of each series
 * @hz: the counter's rate
 * @cpus: how many the machine has
 * @step_ns: how far the counter moves at a time; see counter_step()
 * @clocks: from before and after
 * @rows: those that were not measured have no rounds
 */
struct result {
	struct tt_survey *function;
	const struct tt_insn *site;
	bool built_in;
	struct tt_experiment how;
	u64 hz;
	u64 cpus;
	double step_ns;
	struct tt_clocks clocks[2];
	struct row rows[ROWS];
};

/* There is too much noise for a ratio or, at a site without a branch, for the one cost. */
bool result_inconclusive(const struct result *result);

void result_print_text(const struct result *result);
void result_print_json(const struct result *result);

/* The trap's and the branch's samples as a version 1 trace. */
void result_print_trace(void *result, FILE *out);

#endif
