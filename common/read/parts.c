// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "common/read/parts.h"

static unsigned int newest_unnamed(struct tt_snapshot *const snapshots[])
{
	unsigned int newest = 0;

	for (unsigned int i = 1; i < TT_ALL_RINGS; i++)
		if (snapshots[i] && !snapshots[i]->is_named &&
		    (!newest || snapshots[i]->bounds.since.ticks > snapshots[newest]->bounds.since.ticks))
			newest = i;
	return newest;
}

/* What has been read from the main rings is still the history of a recording that is older. */
static void reach_back(struct tt_snapshot *main, const struct tt_snapshot *recording)
{
	if (!recording || !recording->borrows || recording->bounds.since.ticks >= main->bounds.since.ticks)
		return;
	for (unsigned int cpu = 0; cpu < main->nr_rings; cpu++) {
		const struct tt_ring_bounds *borrowed = &recording->bounds.rings[main->nr_rings + cpu];
		struct tt_ring_bounds *ring = &main->bounds.rings[cpu];

		if (borrowed->start.head < ring->start.head && !(borrowed->start.head % TT_SLOT)) {
			ring->emptied = borrowed->emptied;
			ring->start = borrowed->start;
		}
	}
	main->bounds.since = recording->bounds.since;
}

static void join(struct tt_snapshot *snapshot, const struct tt_snapshot *main)
{
	struct tt_bounds *bounds = &snapshot->bounds;

	for (unsigned int from = 0, to = main->nr_rings; from < main->nr_rings; from++, to++) {
		snapshot->rings[to] = main->rings[from];
		snapshot->rings[to].is_joined = true;
		bounds->rings[to] = main->bounds.rings[from];
	}
	if (main->bounds.since.ticks < bounds->since.ticks)
		bounds->since = main->bounds.since;
	bounds->missed += main->bounds.missed;
}

static void add(struct tt_parts *parts, struct tt_snapshot *snapshot, unsigned int from)
{
	tt_snapshot_index(snapshot, false);
	parts->from[parts->count] = from;
	parts->snapshot[parts->count++] = snapshot;
}

void tt_parts_index(struct tt_parts *parts, struct tt_snapshot *const snapshots[TT_ALL_RINGS])
{
	unsigned int first = newest_unnamed(snapshots), cpus = snapshots[0]->nr_rings;

	parts->count = 0;
	for (unsigned int i = 1; i < TT_ALL_RINGS; i++)
		reach_back(snapshots[0], snapshots[i]);
	if (first)
		join(snapshots[first], snapshots[0]);
	add(parts, snapshots[first], first);

	for (unsigned int i = 1; i < TT_ALL_RINGS; i++) {
		if (!snapshots[i] || i == first)
			continue;
		/* An earlier oops may have joined it. */
		memset(snapshots[i]->rings + cpus, 0, cpus * sizeof(struct tt_ring_index));
		add(parts, snapshots[i], i);
	}
}
