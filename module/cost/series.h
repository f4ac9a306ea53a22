/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_COST_SERIES_H
#define _TT_COST_SERIES_H

#include "probe/probe.h"
#include "probe/scope.h"
#include "probe/source/stopwatch.h"

#define TT_WARM_UP	32

/**
 * struct tt_series - how to time a series at a site that the module calls itself
 * @time: makes one pass
 * @subject: for @time
 * @calls: in a pass
 * @warm_up: passes that only fill the caches and the branch predictor
 * @tasks: NULL; or each pass is a rehearsal, during which the probe @subject listens to these
 * @rejects: there, its hits fail their condition
 * @durations: NULL, or room for the duration that a hit of each pass has recorded
 */
struct tt_series {
	tt_stopwatch_t *time;
	void *subject;
	unsigned int calls;
	unsigned int warm_up;
	const struct tt_tasks *tasks;
	bool rejects;
	u64 *durations;
};

/* An empty loop. */
tt_stopwatch_t tt_time_nothing;

/* Returns 0; -EINTR if the task is killed; or -EAGAIN if a rehearsal lacks events. */
int tt_series_time(const struct tt_series *series, struct tt_pass *pass, unsigned int count);

#endif /* _TT_COST_SERIES_H */
