/* SPDX-License-Identifier: GPL-2.0 */
/* What a probe does once its hit has been recorded. */
#ifndef _TT_PROBE_ACTION_H
#define _TT_PROBE_ACTION_H

#include <linux/hrtimer.h>
#include <linux/irq_work.h>

#include "common/parse/def.h"

struct tt_rings;

/**
 * struct tt_actions - the state of one probe's actions
 * @rings: what they act on
 * @spent: TT_DO_* bits of the dumps that have fired
 * @froze: one of its actions has frozen the trace
 * @deadline: CLOCK_MONOTONIC time of the coming freeze_after, or 0
 * @work: starts @timer. A handler may not, because starting a timer takes a lock.
 * @timer: freezes at @deadline
 */
struct tt_actions {
	struct tt_rings *rings;
	atomic_t spent;
	bool froze;
	atomic64_t deadline;
	struct irq_work work;
	struct hrtimer timer;
};

void tt_actions_init(struct tt_actions *actions, struct tt_rings *rings);

/* Safe in any context. */
void tt_actions_fire(struct tt_actions *actions, const struct tt_def *def);
void tt_actions_cancel_freeze(struct tt_actions *actions);

/* Wait until nothing is under way, once the probe's handlers have ended. */
void tt_actions_stop(struct tt_actions *actions);

#endif /* _TT_PROBE_ACTION_H */
