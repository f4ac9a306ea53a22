// SPDX-License-Identifier: GPL-2.0
/*
 * Changing the size of the main rings, and of the index that a crash keeps for them.
 * All that can fail comes first, so a failure changes nothing.
 */
#include "crash/atlas.h"
#include "crash/crash.h"
#include "lib/error.h"
#include "read/share.h"

/* What is not in use: first the new, and then the old. */
struct spare {
	struct tt_ring_memory memory;
	struct tt_snapshot *snapshot;
};

static void move_in(void *data)
{
	struct spare *spare = data;

	tt_rings_copy_to(&spare->memory);
	spare->snapshot = tt_crash_exchange(spare->snapshot, &spare->memory);
}

int tt_resize(unsigned int slots)
{
	struct spare spare = {};
	int err;

	if (slots == READ_ONCE(tt_main_rings->slots))
		return 0;
	err = tt_rings_alloc(&spare.memory, slots, tt_main_rings->slots);
	if (!err && !tt_atlas_add_slots(&spare.memory))
		spare.snapshot = tt_crash_alloc_snapshot(spare.memory.slots);

	if (!spare.snapshot)
		err = tt_refuse(err ?: -ENOMEM, "resize: %u %s", slots, spare.memory.why);
	else
		err = tt_read_exclusively(move_in, &spare);
	if (err == -EBUSY)
		tt_refuse(err, "resize: the trace is open for a reader, a dump or a stream");
	if (err == -ETIMEDOUT)
		tt_refuse(err, "resize: a CPU is stuck, and may still be writing to its ring");
	tt_atlas_remove_slots(&spare.memory);
	tt_snapshot_free(spare.snapshot);
	tt_rings_free(&spare.memory);
	return err;
}
