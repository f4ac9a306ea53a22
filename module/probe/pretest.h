/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Most hits of a probe with a condition fail it. A *pretest* is a comparison that needs
 * nothing fetched, compiled into a load and a check of a range. A hit that fails the
 * pretests cannot meet the condition, and ends there. Any other is tested in full.
 */
#ifndef _TT_PROBE_PRETEST_H
#define _TT_PROBE_PRETEST_H

#include <linux/sched.h>

#include "common/parse/def.h"

#define TT_PRETESTS	3

enum tt_pretest_base {
	TT_NO_PRETEST,
	TT_OF_VALUES,		/* &tt_input.values */
	TT_OF_TASK,
	TT_OF_ENTRY,		/* what a return probe has saved */
	TT_OF_DURATION,
};

/**
 * struct tt_pretest - it holds if (WORD - @low) << @shift is below @limit
 * @low: the first value of the range, which may wrap round
 * @limit: how many values the range has, shifted
 * @offset: of WORD from @base
 * @base: an enum tt_pretest_base
 * @shift: the bits of WORD that do not count
 * @ends_group: as in &struct tt_term
 * @to_next_group: how many pretests further on that begins; 0 in the last group
 */
struct tt_pretest {
	u64 low;
	u64 limit;
	u16 offset;
	u8 base;
	u8 shift;
	bool ends_group;
	u8 to_next_group;
};

static __always_inline u64 tt_load(const void *values, u16 offset)
{
	return *(const u64 *)(values + offset);
}

/* There must be a pretest at @test. @saved is NULL unless this is a return. */
static __always_inline bool tt_pretests_fail(const struct tt_pretest *test, const void *values,
					     const u64 *saved, u64 duration)
{
	for (;;) {
		u64 word;

		if (likely(test->base == TT_OF_VALUES))
			word = tt_load(values, test->offset);
		else if (!saved || test->base == TT_OF_TASK)
			__builtin_memcpy(&word, (void *)current + test->offset, sizeof(word));
		else
			word = test->base == TT_OF_ENTRY ? tt_load(saved, test->offset) : duration;

		if (unlikely((word - test->low) << test->shift < test->limit)) {
			if (test++->ends_group)
				return false;
			continue;
		}
		if (likely(!test->to_next_group))
			return true;
		test += test->to_next_group;
	}
}

/*
 * Fill in @tests, which are zeros, if @def's condition allows any. @offsets has the place of each
 * argument's first word in &tt_input.values, or -1.
 */
void tt_pretests_make(struct tt_pretest tests[TT_PRETESTS], const struct tt_def *def,
		      const int *offsets);

#endif /* _TT_PROBE_PRETEST_H */
