// SPDX-License-Identifier: GPL-2.0
/* Any part of a dump may be missing or damaged. A ring's counters must make sense before it is read. */
#include <assert.h>

#include "common/read/guess.h"
#include "recover/rings.h"

#define WINDOW		4096	/* bytes that are read at a time */

static_assert(sizeof(long) == sizeof(u64), "a dump's rings are those of a 64-bit machine");

static bool is_whole(const struct tt_ring *ring, u64 pos)
{
	return tt_slot_is_whole(tt_ring_slot(ring, pos), pos);
}

/* Does the head make sense? At most a few of the newest slots are being written. */
static bool head_is_sound(const struct tt_ring *ring, u64 start)
{
	u64 head = ring->head;

	if (head >> 62 || head % TT_SLOT || head < start || ring->floor > head || ring->floor % TT_SLOT)
		return false;
	for (u64 back = TT_SLOT; back <= min(head, ring->mask + 1); back += TT_SLOT)
		if (is_whole(ring, head - back))
			return true;
	return head - start <= TT_MAX_WORDS / TT_SLOT_WORDS * TT_SLOT;
}

/* Returns for each window whether the dump lacks it. Such a one takes no memory. */
static bool *copy_slots(const struct atlas *atlas, const struct tt_atlas_cpu *place, char *slots)
{
	bool *lacks = allocated(calloc(DIV_ROUND_UP(place->size, WINDOW), sizeof(*lacks)));
	size_t size = min(place->size, WINDOW);
	char window[WINDOW];

	for (u64 at = 0; at < place->size; at += WINDOW) {
		lacks[at / WINDOW] = !atlas_read(atlas, place->slots + at, window, size);
		if (!lacks[at / WINDOW])
			memcpy(slots + at, window, size);
	}
	return lacks;
}

static void copy_ring(struct copies *c, const struct atlas *atlas, unsigned int cpu)
{
	struct tt_ring_bounds *bounds = &c->snapshot->bounds.rings[cpu];
	struct tt_ring *ring = &c->rings[cpu];
	struct tt_atlas_cpu place;
	bool has_place = atlas_read_cpu(atlas, c->where.cpus, cpu, &place), has_bounds, has_counters, *lacks;
	u64 size = place.size;

	if (has_place && !place.ring && !size)
		return;
	if (size < TT_MIN_SLOTS * TT_SLOT || size > TT_MAX_SLOTS * TT_SLOT || size & (size - 1)) {
		c->miscounted_rings++;
		return;
	}
	has_bounds = atlas_read(atlas, c->where.bounds + cpu * sizeof(*bounds), bounds, sizeof(*bounds));
	if (bounds->start.head % TT_SLOT || bounds->start.head >> 62) {
		*bounds = (struct tt_ring_bounds){};
		has_bounds = false;
	}
	has_counters = atlas_read(atlas, place.ring, ring, sizeof(*ring));
	ring->mask = size - 1;
	ring->slots = allocated(calloc(1, size));
	lacks = copy_slots(atlas, &place, ring->slots);
	has_counters = has_counters && head_is_sound(ring, bounds->start.head);
	if (!has_counters)
		tt_guess_counters(ring, bounds);
	c->miscounted_rings += !has_bounds || !has_counters;

	bounds->end = (struct tt_counters){ ring->head, ring->extra, ring->dropped };
	bounds->emptied.dropped = min(bounds->emptied.dropped, ring->dropped);
	if (tt_events_between(&bounds->emptied, &bounds->start) < 0)
		bounds->emptied = (struct tt_counters){ bounds->start.head, bounds->start.extra, ring->dropped };
	for (u64 pos = max(bounds->start.head, tt_ring_oldest(ring, ring->head)); pos < ring->head;
	     pos += TT_SLOT)
		c->missing_slots += lacks[(pos & ring->mask) / WINDOW];
	free(lacks);
	allocated(tt_snapshot_add_ring(c->snapshot, cpu, ring, size / TT_SLOT) ? ring : NULL);
}

static void go_on(void)
{
}

void copies_make(struct copies *c, const struct atlas *atlas, const struct tt_atlas_trace *where,
		 const struct tt_schema *schema)
{
	unsigned int cpus = atlas->anchor.ncpus;
	struct tt_bounds *bounds;

	*c = (struct copies){
		.where = *where,
		.snapshot = allocated(tt_snapshot_alloc(*where->name ? 2 * cpus : cpus, schema, go_on)),
		.rings = allocated(calloc(cpus + 1, sizeof(*c->rings))),
	};
	c->snapshot->name = *where->name ? c->where.name : NULL;
	c->snapshot->is_named = where->is_named;
	for (unsigned int cpu = 0; cpu < cpus; cpu++)
		copy_ring(c, atlas, cpu);
	bounds = &c->snapshot->bounds;
	c->snapshot->borrows = where->borrows && atlas_read(atlas, where->bounds + cpus * sizeof(*bounds->rings),
							    bounds->rings + cpus, cpus * sizeof(*bounds->rings));
	atlas_read(atlas, where->since, &bounds->since, sizeof(bounds->since));
	atlas_read(atlas, where->until, &bounds->until, sizeof(bounds->until));
	atlas_read(atlas, where->missed, &bounds->missed, sizeof(bounds->missed));
}
