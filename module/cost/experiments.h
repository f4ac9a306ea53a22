/* SPDX-License-Identifier: GPL-2.0 */
/* The measurements that set probes of their own: round.c, timediff.c and survey.c. */
#ifndef _TT_COST_EXPERIMENTS_H
#define _TT_COST_EXPERIMENTS_H

#include "common/measure.h"

/*
 * Time one round, of @kind TT_TIME_BUILT_IN or later. Then call @take with as much of it
 * as there is, on the same CPU and before any other round begins. Returns what @take
 * does, or an error that has been through tt_refuse(). No probe is left either way.
 */
int tt_round_time(enum tt_measure_kind kind, const struct tt_experiment *how,
		  int (*take)(const struct tt_round *round, void *data), void *data);

/* The command timediff. Returns 0, or an error that has been through tt_refuse(). */
int tt_timediff(unsigned int passes);

/* An error has been through tt_refuse(). Even then, kvfree() whatever *@found has become. */
int tt_survey(const char *symbol, u64 offset, struct tt_survey **found);

#endif /* _TT_COST_EXPERIMENTS_H */
