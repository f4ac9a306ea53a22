// SPDX-License-Identifier: GPL-2.0
/*
 * A small allocation never fails: the kernel kills processes until it succeeds, and
 * panics when none is left. So the module must refuse before it allocates.
 *
 * The rule is that timetrace holds at most half of the memory that would be free
 * without it. That gives the same answer to one request as to many small ones, and
 * leaves room for the other tasks and for the passing needs of a read or a write.
 */
#include <linux/mm.h>
#include <linux/mutex.h>
#include <linux/sizes.h>
#include <linux/string_helpers.h>
#include <linux/swap.h>

#include "lib/budget.h"

#define RESERVE	SZ_16M	/* stays free however little the half is */

static DEFINE_MUTEX(budget_mutex);
static size_t held;

static size_t excess(size_t a, size_t b)
{
	return a - min(a, b);
}

/* The kernel cannot use the pages of a movable zone for itself. */
static size_t free_now(void)
{
	return min_t(size_t, si_mem_available() << PAGE_SHIFT,
		     excess(nr_free_buffer_pages() << PAGE_SHIFT, held));
}

static size_t room_in(size_t free, size_t replaced)
{
	return min(excess(free, held) / 2 + replaced, excess(free, RESERVE));
}

static int check(size_t bytes, size_t replaced, struct tt_shortage *shortage)
{
	size_t free = free_now(), sizes[] = { bytes, free, room_in(free, replaced) };
	char text[ARRAY_SIZE(sizes)][12];

	lockdep_assert_held(&budget_mutex);
	if (bytes <= sizes[2])
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		string_get_size(sizes[i], 1, STRING_UNITS_2, text[i], sizeof(text[i]));
	snprintf(shortage->text, sizeof(shortage->text),
		 "%s of memory, but %s is free, and timetrace may take only %s of that",
		 text[0], text[1], text[2]);
	return -ENOMEM;
}

int tt_budget_check(size_t bytes, size_t *left, struct tt_shortage *shortage)
{
	int err;

	mutex_lock(&budget_mutex);
	*left = excess(room_in(free_now(), 0), bytes);
	err = check(bytes, 0, shortage);
	mutex_unlock(&budget_mutex);
	return err;
}

int tt_budget_check_passing(size_t bytes, struct tt_shortage *shortage)
{
	int err;

	mutex_lock(&budget_mutex);
	err = check(bytes, bytes, shortage);
	mutex_unlock(&budget_mutex);
	return err;
}

int tt_budget_take(size_t bytes, size_t replaced, struct tt_shortage *shortage)
{
	int err;

	mutex_lock(&budget_mutex);
	err = check(bytes, replaced, shortage);
	if (!err)
		held += bytes;
	mutex_unlock(&budget_mutex);
	return err;
}

void tt_budget_give(size_t bytes)
{
	mutex_lock(&budget_mutex);
	held -= bytes;
	mutex_unlock(&budget_mutex);
}
