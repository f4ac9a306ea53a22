// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "lib/budget.h"
#include "probe/source/user_calls.h"

struct tt_user_call *tt_user_calls __read_mostly;
static unsigned int users;

int tt_user_calls_get(void)
{
	struct tt_shortage shortage;

	if (users++)
		return 0;
	if (!tt_budget_take(TT_USER_CALLS_SIZE, 0, &shortage)) {
		tt_user_calls = kvzalloc(TT_USER_CALLS_SIZE, GFP_KERNEL);
		if (tt_user_calls)
			return 0;
		tt_budget_give(TT_USER_CALLS_SIZE);
	}
	users = 0;
	return -ENOMEM;
}

void tt_user_calls_put(void)
{
	if (--users)
		return;
	kvfree(tt_user_calls);
	tt_user_calls = NULL;
	tt_budget_give(TT_USER_CALLS_SIZE);
}

static u64 entered_at(const struct tt_user_call *place)
{
	/* Only a guide, since the place is not ours. */
	return data_race(((const struct tt_call *)place->room)->ticks);
}

static unsigned int eviction_bit(u64 key)
{
	return (key >> 32) % BITS_PER_LONG;
}

bool tt_user_call_was_evicted(u64 key)
{
	smp_rmb(); /* pairs with tt_user_call_make_room() */
	return test_bit(eviction_bit(key), &tt_user_call_home(key)->evicted);
}

struct tt_user_call *tt_user_call_make_room(u64 key)
{
	struct tt_user_call *place = tt_user_call_home(key), *oldest = NULL;
	u64 oldest_key = TT_CALL_FREE;

	for (unsigned int i = 0; i < TT_USER_CALL_WAYS; i++, place++) {
		u64 held = READ_ONCE(place->key);

		if (held == TT_CALL_FREE && tt_user_call_take(place, held))
			return place;
		if (held >= TT_CALL_KEYED && (!oldest || entered_at(place) < entered_at(oldest))) {
			oldest = place;
			oldest_key = held;
		}
	}
	if (!oldest)
		return NULL;
	set_bit(eviction_bit(oldest_key), &tt_user_call_home(oldest_key)->evicted);
	smp_mb__after_atomic(); /* whoever misses that key sees the bit */
	return tt_user_call_take(oldest, oldest_key) ? oldest : NULL;
}
