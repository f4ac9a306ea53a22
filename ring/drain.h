/* SPDX-License-Identifier: GPL-2.0 */
/* Waiting for the writers that have not seen a freeze: barrier C in writer.h. */
#ifndef _TT_RING_DRAIN_H
#define _TT_RING_DRAIN_H

#include <linux/types.h>

/* Wait for as long as it takes. This is for callers that go on to free what writers use. */
void tt_drain(void);

/* Wait for under two seconds. Returns how many CPUs were given up on, or -EINTR if killed. */
int tt_drain_briefly(void);

/* Did the latest tt_drain_briefly() give up on @cpu? */
bool tt_cpu_is_stuck(unsigned int cpu);

/*
 * Patching code spins until every CPU has answered, so it turns one stuck CPU into
 * a dead machine. Whatever sets or removes a probe or a jump label calls one of these first.
 */
int tt_refuse_if_stuck(void);
void tt_wait_while_stuck(void);

int tt_drain_init(void);
void tt_drain_exit(void);

#endif /* _TT_RING_DRAIN_H */
