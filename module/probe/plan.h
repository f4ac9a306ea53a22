/* SPDX-License-Identifier: GPL-2.0 */
/* A definition, compiled into what a hit has to do. */
#ifndef _TT_PROBE_PLAN_H
#define _TT_PROBE_PLAN_H

#include "probe/pretest.h"

struct tt_source;

/* The most arguments of a quick or gathered hit, and the most words of the latter. */
#define TT_QUICK_ARGS	7
#define TT_GATHERED_WORDS 15
#define TT_NOT_QUICK	0xff

/* When a condition can be decided. The earlier, the less a hit that fails it costs. */
enum tt_test_at {
	TT_TEST_NEVER,
	TT_TEST_FIRST,
	TT_TEST_AFTER_INTEGERS,
	TT_TEST_AFTER_STRINGS,
};

/* How a gathered hit gets an argument from its first word. From 1 to 8, by reading so many bytes. */
enum tt_step {
	TT_STEP_NONE,
	TT_STEP_COMM = 9,
	TT_STEP_FOLLOW,		/* as the definition says */
};

/**
 * struct tt_plan - what a hit of one probe does
 * @slots: how many a quick hit takes; 0 if the probe's hits are not quick
 * @gathered_slots: how many a gathered hit takes; 0 if the probe's hits are not gathered
 * @has_two_loads: its hits are quick, and have two arguments
 * @test_at: an enum tt_test_at
 * @nloads: how many of @load a return probe needs at the entry; or %TT_NOT_QUICK
 * @result_at: the offset of $retval among a quick return hit's arguments, in
 *	bytes; past the last if it has none
 * @step: for each argument of a gathered hit, an enum tt_step
 * @load: for each argument, the offset of its first word in &tt_input.values
 * @pretests: the part of the condition that can be tested at once
 *
 * A hit without a condition or an action, and of a fixed length, takes a short cut. It is
 * *quick* if each argument is a word that the source hands over as it is. Such a hit is copied
 * straight into the ring, and the decoder cuts each word to its type's size. If an argument is
 * $comm or has to be worked out, the hit is first *gathered* on the stack. Any other hit is
 * interpreted from the definition, by fetch.c and condition.c, unless it fails its pretests.
 */
struct tt_plan {
	u8 slots;
	u8 gathered_slots;
	bool has_two_loads;
	u8 test_at;
	u8 nloads;
	u8 result_at;
	u8 step[TT_QUICK_ARGS];
	u16 load[TT_QUICK_ARGS];
	struct tt_pretest pretests[TT_PRETESTS];
};

/* Returns the length in words of a quick or gathered hit, or 0. */
unsigned int tt_plan_make(struct tt_plan *plan, const struct tt_def *def,
			  const struct tt_source *source);

/* Take those short cuts out of @plan that @other does not have. */
void tt_plan_slow_to(struct tt_plan *plan, const struct tt_plan *other);

/* A number that is the same for plans with the same short cuts. */
static inline unsigned int tt_plan_short_cuts(const struct tt_plan *plan)
{
	return (plan->slots ? 1 : 0) + (plan->gathered_slots ? 2 : 0) + (plan->pretests->base ? 4 : 0);
}

/* Can @def do with a function's parameter registers and its result, and no other register? */
bool tt_needs_only_parameters(const struct tt_def *def);

#endif /* _TT_PROBE_PLAN_H */
