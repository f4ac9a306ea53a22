// SPDX-License-Identifier: GPL-2.0
/* The command timediff: one round at the built-in site, as events of the trace. */
#include <linux/sched.h>

#include "cost/experiments.h"
#include "lib/error.h"
#include "ring/freeze.h"

/* As tt_record(), whose header is a layer above this one. */
#define record(fmt, value)	__tt_record(1, false, 0, fmt, value, 0, 0, 0)

/* An event's format cannot take a string. */
static void record_mechanism(enum tt_mechanism mechanism)
{
	if (mechanism == TT_MECH_BRANCH)
		record("timediff: mechanism=branch", 0);
	else if (mechanism == TT_MECH_TRAP)
		record("timediff: mechanism=trap", 0);
	else
		record("timediff: mechanism=ftrace", 0);
}

static int record_round(const struct tt_round *round, void *unused)
{
	for (unsigned int i = 0; i < round->count[false] + round->count[true]; i++) {
		if (i == round->count[false])
			record_mechanism(round->mechanism);
		if (i < round->count[false])
			record("No probe Diff = 0x%llx", round->pass[i].ticks);
		else
			record("Time Diff = 0x%llx", round->pass[i].ticks);
		cond_resched();
	}
	return 0;
}

int tt_timediff(unsigned int passes)
{
	/* A slot for each pass of either series, and one for the mechanism. */
	unsigned int most = (tt_main_rings->slots - 1) / 2;
	int err;

	if (passes > most)
		return tt_refuse(-E2BIG, "timediff: %u passes are too large for the ring; events_per_cpu=%u holds %u",
				 passes, tt_main_rings->slots, most);
	if (!tt_is_on())
		return tt_refuse(-EBUSY, "timediff: recording is off; write \"on\" first");
	if (tt_freeze_state(tt_main_rings))
		return tt_refuse(-EBUSY, "timediff: the trace is frozen; read it, or write \"clear\" or \"unfreeze\"");

	err = tt_round_time(TT_TIME_BUILT_IN, &(struct tt_experiment){ .passes = passes },
			    record_round, NULL);
	if (!err && (!tt_is_on() || tt_freeze_state(tt_main_rings)))
		return tt_refuse(-EBUSY, "timediff: recording stopped during the run, so passes may be missing");
	return err;
}
