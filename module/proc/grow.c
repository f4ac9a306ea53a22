// SPDX-License-Identifier: GPL-2.0
/*
 * A recording with large rings wants room for the events of tt_record() too, and those go
 * to the main rings. Growing these, and shrinking them back, costs no event that they
 * would otherwise have had.
 */
#include "crash/crash.h"
#include "proc/recording.h"
#include "ring/freeze.h"

/**
 * struct growth - what recordings have done to the main rings' size
 * @mutex: guards the rest
 * @users: the recordings that still want the room
 * @old_slots: the size to go back to, or 0
 * @new_slots: the size that they have made
 */
static struct growth {
	struct mutex mutex;
	unsigned int users;
	unsigned int old_slots;
	unsigned int new_slots;
} growth = { .mutex = __MUTEX_INITIALIZER(growth.mutex) };

static unsigned int main_slots(void)
{
	return READ_ONCE(tt_main_rings->slots);
}

static int grow(unsigned int slots)
{
	unsigned int old = main_slots();
	int err;

	if (slots <= old)
		return 0;
	err = tt_resize(slots);
	if (err)
		return err;
	if (!growth.old_slots || old != growth.new_slots)
		growth.old_slots = old;
	growth.new_slots = main_slots();
	return 0;
}

int tt_do_grow_main(struct tt_recording *r, struct tt_request *request)
{
	int err;

	if (mutex_lock_killable(&growth.mutex))
		return -EINTR;
	err = grow(min_t(u64, request->arg, UINT_MAX));
	if (!err && !r->has_grown) {
		r->has_grown = true;
		growth.users++;
	}
	mutex_unlock(&growth.mutex);
	return err;
}

/* A size that the user has set meanwhile stays. What cannot be undone now is left to a later close. */
void tt_grow_end(struct tt_recording *r)
{
	mutex_lock(&growth.mutex);
	growth.users -= r->has_grown;
	if (!growth.users && growth.old_slots && !tt_is_stopped(tt_main_rings) &&
	    (main_slots() != growth.new_slots || !tt_resize(growth.old_slots)))
		growth.old_slots = 0;
	mutex_unlock(&growth.mutex);
}
