/* SPDX-License-Identifier: GPL-2.0 */
/* Waiting for the writers that have not seen a freeze: barrier C in writer.h. */
#ifndef _TT_RING_QUIESCE_H
#define _TT_RING_QUIESCE_H

#include <linux/types.h>

/* Wait for as long as it takes. This is for callers that go on to free what writers use. */
void tt_quiesce(void);

/* Wait for under two seconds. Returns how many CPUs were given up on, or -EINTR if killed. */
int tt_quiesce_briefly(void);

/* Did the latest tt_quiesce_briefly() give up on @cpu? */
bool tt_cpu_is_stuck(unsigned int cpu);

/*
 * Patching code spins until every CPU has answered, so it turns one stuck CPU into
 * a dead machine. Whatever sets or removes a probe or a jump label calls one of these first.
 */
int tt_refuse_if_stuck(void);
void tt_wait_while_stuck(void);

int tt_quiesce_init(void);
void tt_quiesce_exit(void);

#endif /* _TT_RING_QUIESCE_H */
