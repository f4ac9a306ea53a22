/* SPDX-License-Identifier: GPL-2.0 */
/* The call chain of a probe's hit, without the frames of the probe machinery. */
#ifndef _TT_PROBE_STACK_H
#define _TT_PROBE_STACK_H

#include "arch/unwind.h"
#include "common/event.h"

/* Words that taking a chain may use: its frames, and those that it leaves out. */
#define TT_STACK_ROOM	(TT_HIT_FRAMES + 32)

/* Call this before any of the others. May sleep; calls must not overlap. */
void tt_stack_prepare(void);

/* At a function's entry: what tt_stack_at_return() will need as @outer_hooks. */
struct llist_node *tt_stack_outer_hooks(struct pt_regs *regs);

/*
 * Store the chain in @frames, innermost first, and return its length. A handler's
 * chain begins with the caller of the function that has @addr, a return address.
 */
unsigned int tt_stack_at_hit(const struct tt_place *place, struct pt_regs *regs, u64 *frames);
unsigned int tt_stack_of_handler(unsigned long addr, u64 *frames);
unsigned int tt_stack_at_return(const struct tt_place *place, struct pt_regs *regs,
				struct llist_node *outer_hooks, u64 *frames);

#endif /* _TT_PROBE_STACK_H */
