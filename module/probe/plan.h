/* SPDX-License-Identifier: GPL-2.0 */
/* A definition, compiled into what a hit has to do. */
#ifndef _TT_PROBE_PLAN_H
#define _TT_PROBE_PLAN_H

#include "common/parse/def.h"

struct tt_source;

/* The most arguments of a quick hit. */
#define TT_QUICK_ARGS	7
#define TT_NOT_QUICK	0xff

/* When a condition can be decided. The earlier, the less a hit that fails it costs. */
enum tt_test_at {
	TT_TEST_NEVER,
	TT_TEST_FIRST,
	TT_TEST_AFTER_INTEGERS,
	TT_TEST_AFTER_STRINGS,
};

/**
 * struct tt_plan - what a hit of one probe does
 * @slots: how many a quick hit takes; 0 if the probe's hits are not quick
 * @test_at: an enum tt_test_at
 * @nloads: how many of @load a return probe needs at the entry; or %TT_NOT_QUICK
 * @result_at: the offset of $retval among a quick return hit's arguments, in
 *	bytes; past the last if it has none
 * @load: for each argument of a quick hit, its offset in &tt_input.values
 *
 * A hit is quick if it has no condition or action, and if each argument is a word
 * that the source hands over as it is. Such a hit is copied straight into the
 * ring. The decoder cuts each word to its type's size. Any other hit is
 * interpreted from the definition, by fetch.c and condition.c.
 */
struct tt_plan {
	u8 slots;
	u8 test_at;
	u8 nloads;
	u8 result_at;
	u16 load[TT_QUICK_ARGS];
};

/* Returns the length in words of a quick hit, or 0. */
unsigned int tt_plan_make(struct tt_plan *plan, const struct tt_def *def,
			  const struct tt_source *source);

/* Can @def do with a function's parameter registers and its result, and no other register? */
bool tt_needs_only_parameters(const struct tt_def *def);

#endif /* _TT_PROBE_PLAN_H */
