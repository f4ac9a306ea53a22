// SPDX-License-Identifier: GPL-2.0
/*
 * A recording may not freeze the main rings, and "tt save" may not freeze a recording's.
 * Such a ring is copied, and the copy is then read as any frozen ring is.
 *
 * The copy ends at a head that was read beforehand. Two things must be known about
 * that point: that every writer before it has finished, and how many events lie
 * before it. A follower's settled point tells both (see follower.c).
 *
 * A CPU whose real-time task never yields runs no work item. A grace period still
 * tells that its writers have finished. The count of its overwritten events is then
 * off by a few, if its counters were read in the middle of a claim.
 */
#include <linux/delay.h>
#include <linux/log2.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "lib/error.h"
#include "read/copy.h"
#include "ring/quiesce.h"

#define PAUSE_US	50
#define PAUSES		2000	/* for one work item */
#define RUN		(1024 * TT_SLOT)	/* copied between two looks at the head */

/* Returns false if the CPU did not answer. */
static bool settle(struct tt_trace *trace, unsigned int lane, const struct tt_counters *start,
		   struct tt_counters *end)
{
	struct tt_follower *f = &trace->settler;
	bool settled;

	lockdep_assert_held(&trace->mutex);
	if (end->head == start->head) {
		end->extra = start->extra;
		return true;
	}
	tt_follower_start(f, tt_lane_ring(trace, lane), tt_lane_cpu(lane), start, NULL, NULL);
	for (int pauses = PAUSES; !(settled = tt_follower_confirm(f, end)) && pauses; pauses--)
		usleep_range(PAUSE_US, 2 * PAUSE_US);
	tt_follower_stop(f);
	return settled;
}

static void copy_slots(struct tt_ring *copy, const struct tt_ring *ring)
{
	unsigned long pos = copy->floor;

	while (pos < copy->head) {
		unsigned long from = pos, to = min(from + RUN, copy->head), oldest;

		for (; pos < to; pos += TT_SLOT)
			*tt_ring_slot(copy, pos) = *tt_ring_slot(ring, pos);
		oldest = tt_ring_oldest(ring, head_after_copy(ring));
		if (oldest > from) {
			copy->floor = min(oldest, copy->head);
			pos = max(pos, copy->floor);
		}
		cond_resched();
	}
}

static int copy_lane(const struct tt_trace *trace, struct tt_snapshot *snapshot, unsigned int lane)
{
	const struct tt_ring_bounds *bounds = &snapshot->bounds.rings[lane];
	const struct tt_ring *ring = tt_lane_ring(trace, lane);
	struct tt_ring_index *index = &snapshot->rings[lane];
	unsigned long end = bounds->end.head;
	unsigned long first = min(max(bounds->start.head, tt_ring_oldest(ring, READ_ONCE(ring->head))), end);
	size_t size = roundup_pow_of_two(max(end - first, TT_SLOT)), weight = size + size / TT_SLOT * sizeof(u32);
	struct tt_shortage shortage;

	/* A copy soon goes again, so it may be more than timetrace's share of what is free. */
	if (size > PAGE_SIZE && tt_budget_check_passing(weight, &shortage))
		return tt_refuse(-ENOMEM, "the copy of a ring needs %s", shortage.text);
	index->copy = (struct tt_ring){
		.head = end, .mask = size - 1, .floor = first,
		.slots = kvmalloc(size, GFP_KERNEL | __GFP_NOWARN),
	};
	if (!index->copy.slots || !tt_snapshot_add_ring(snapshot, lane, &index->copy, size / TT_SLOT))
		return -ENOMEM;
	index->cpu = tt_lane_cpu(lane);
	index->borrowed = tt_lane_is_borrowed(lane);
	copy_slots(&index->copy, ring);
	return 0;
}

int tt_copy_lanes(struct tt_trace *trace, struct tt_snapshot *snapshot, bool all)
{
	bool quiesced = false;
	int stuck = 0, err = 0;

	lockdep_assert_held(&tt_main_trace->mutex);
	tt_for_each_lane(lane, trace) {
		struct tt_ring_bounds *bounds = &snapshot->bounds.rings[lane];

		if (err || !(all || tt_lane_is_borrowed(lane)))
			continue;
		if (!quiesced && !settle(trace, lane, &bounds->start, &bounds->end)) {
			stuck = tt_quiesce_briefly();
			quiesced = true;
		}
		err = min(stuck, 0) ?: copy_lane(trace, snapshot, lane);
	}
	return err ?: stuck;
}

void tt_borrow_from_now(struct tt_trace *trace)
{
	bool answers = true;

	tt_for_each_lane(lane, trace)
		if (tt_lane_is_borrowed(lane))
			trace->starts[lane].emptied = tt_counters_now(tt_lane_ring(trace, lane));

	/* Settling looks at the slots, which a resize would free. */
	mutex_lock(&tt_main_trace->mutex);
	tt_for_each_lane(lane, trace) {
		struct tt_ring_start *start = &trace->starts[lane];

		if (!tt_lane_is_borrowed(lane))
			continue;
		answers = answers && settle(trace, lane, &start->shown, &start->emptied);
		start->shown = start->emptied;
	}
	mutex_unlock(&tt_main_trace->mutex);
}
