/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_COST_TIMEDIFF_H
#define _TT_COST_TIMEDIFF_H

#include "probe/site/site.h"

/* What a pass over a built-in site is timed with, against nothing. */
enum tt_subject {
	TT_SUBJECT_PROBE,	/* a trap or a branch, as the sysctl has it */
	TT_SUBJECT_TRAP,	/* a trap, whatever the sysctl says */
	TT_SUBJECT_FTRACE,	/* a probe on a function's ftrace site */
	TT_SUBJECT_RETURN,	/* a return probe on that function */
	TT_SUBJECT_HANDLER,	/* a plain call of the handler that those have */
	TT_SUBJECT_FOREIGN,	/* somebody else's probe, with no passes without it */
};

/**
 * struct tt_observer - takes the results of an experiment, as they come
 * @pass: one pass began at @start and took @ticks, with the probe or without
 * @armed: between the passes without the probe and those with it
 */
struct tt_observer {
	void (*pass)(bool probed, u64 start, u64 ticks);
	void (*armed)(enum tt_mechanism mechanism);
};

/* Both return 0, or an error that has been through tt_refuse(). */
int tt_experiment(enum tt_subject subject, unsigned int passes,
		  const struct tt_observer *observer);
int tt_timediff(unsigned int passes);

#endif /* _TT_COST_TIMEDIFF_H */
