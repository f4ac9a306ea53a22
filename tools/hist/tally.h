/* SPDX-License-Identifier: GPL-2.0 */
/* From a stream of return hits to histograms. Each interval's are printed as soon as it is over. */
#ifndef TT_HIST_TALLY_H
#define TT_HIST_TALLY_H

#include "binary/read.h"
#include "hist/table.h"

/**
 * struct period - the calls that returned in some time
 * @since: when it began, in ticks
 * @calls: how many
 * @table: their durations
 */
struct period {
	u64 since;
	u64 calls;
	struct table table;
};

/**
 * struct tally - what is known of a stream so far
 * @sink: for binary_read()
 * @by: what the calls of a function are told apart by. For a task, $comm must be the first argument.
 * @seconds: the length of an interval, or 0
 * @hz: the counter's rate
 * @intervals: how many have been printed
 * @due: when the current one ends; never, if there are none
 * @now: the latest time that the stream has told of
 * @progress_due: when the passing line is to be shown again
 * @overwritten: the calls that were lost from the rings
 * @others: the other losses
 * @gaps: any other reasons why calls may be missing, a line each
 * @whole: all the calls
 * @interval: those of the current interval
 * @functions: for each type of hit, a copy of its name
 */
struct tally {
	struct sink sink;
	enum by by;
	double seconds;
	u64 hz;
	u64 intervals;
	u64 due;
	u64 now;
	u64 progress_due;
	u64 overwritten;
	struct tt_binary_counts others;
	char *gaps;
	struct period whole;
	struct period interval;
	char *functions[TT_SCHEMA_WORDS];
};

struct tally *tally_create(enum by by, double seconds);

/* Print the last interval, and then the whole with what it lacks. */
void tally_finish(struct tally *t);

#endif
