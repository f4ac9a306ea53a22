// SPDX-License-Identifier: GPL-2.0
/*
 * Moving the main rings to other slots, together with the index that a crash keeps for them.
 * All that can fail comes first, so a failure changes nothing.
 */
#include "crash/atlas.h"
#include "crash/crash.h"
#include "crash/lasting.h"
#include "lib/error.h"
#include "read/share.h"

/* What is not in use: first the new, and then the old. */
struct spare {
	struct tt_ring_memory *memory;
	struct tt_snapshot *snapshot;
};

static void move_in(void *data)
{
	struct spare *spare = data;

	tt_rings_copy_to(spare->memory);
	spare->snapshot = tt_crash_exchange(spare->snapshot, spare->memory);
}

int tt_rings_move(const char *who, struct tt_ring_memory *memory, int err)
{
	struct spare spare = { memory };

	if (!err && !tt_atlas_add_slots(memory))
		spare.snapshot = tt_crash_alloc_snapshot(memory->slots);
	if (spare.snapshot)
		err = tt_read_exclusively(move_in, &spare);
	else
		err = tt_refuse(err ?: -ENOMEM, "%s %s", who, memory->why);
	if (err == -EBUSY)
		tt_refuse(err, "%s is refused: the trace is open for a reader, a dump or a stream", who);
	if (err == -ETIMEDOUT)
		tt_refuse(err, "%s is refused: a CPU is stuck, and may still be writing to its ring", who);
	tt_atlas_remove_slots(memory);
	tt_snapshot_free(spare.snapshot);
	tt_rings_free(memory);
	return err;
}

int tt_resize(unsigned int slots)
{
	struct tt_ring_memory memory;
	char who[32];

	if (slots == READ_ONCE(tt_main_rings->slots))
		return 0;
	if (tt_lasting_place())
		return tt_refuse(-EPERM, "resize: with rings_in_crash_mem, only events_per_cpu sets the size");
	snprintf(who, sizeof(who), "resize: %u", slots);
	return tt_rings_move(who, &memory, tt_rings_alloc(&memory, slots, tt_main_rings->slots));
}
