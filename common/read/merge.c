// SPDX-License-Identifier: GPL-2.0
/*
 * The one iterator over a snapshot. Each ring gives two sorted runs: its prompt
 * events and its late ones (see &struct tt_ring_index). A heap of the runs picks
 * the next event in O(log CPUs).
 *
 * The merge stands between two events in every run. To show only the newest
 * events, start at the end, step backward as far as there is room, and turn.
 */
#include <linux/slab.h>

#include "common/read/merge.h"

#define RUNS_PER_CPU	2

/**
 * struct run - a sorted part of one ring's index
 * @key: the time of the next event; inverted going backward, so least is next
 * @offset: the offset of the next event
 * @at: the boundary between older and newer events
 * @begin: the first offset
 * @end: just past the last offset
 * @index: the ring
 */
struct run {
	u64 key;
	u32 offset;
	const u32 *at;
	const u32 *begin;
	const u32 *end;
	const struct tt_ring_index *index;
};

struct tt_merge {
	bool backward;
	unsigned int nr_runs;
	unsigned int nr_heap;
	struct run **heap;	/* the runs with events ahead; follows @runs in memory */
	struct run runs[];
};

/* Ties keep CPU order, then recording order. */
static __always_inline bool
comes_first(const struct tt_merge *merge, const struct run *a, const struct run *b)
{
	if (likely(a->key != b->key))
		return a->key < b->key;
	if (a->index->cpu != b->index->cpu)
		return (a->index->cpu < b->index->cpu) != merge->backward;
	if (a->index != b->index)
		return (a->index < b->index) != merge->backward;
	return (a->offset < b->offset) != merge->backward;
}

static __always_inline void sift_down(struct tt_merge *merge, unsigned long hole)
{
	struct run **heap = merge->heap, *run = heap[hole];
	unsigned long child, nr = merge->nr_heap;

	while ((child = 2 * hole + 1) < nr) {
		if (child + 1 < nr && comes_first(merge, heap[child + 1], heap[child]))
			child++;
		if (comes_first(merge, run, heap[child]))
			break;
		heap[hole] = heap[child];
		hole = child;
	}
	heap[hole] = run;
}

/* Look up the event that comes next in a run; false if there is none. */
static __always_inline bool load(const struct tt_merge *merge, struct run *run)
{
	if (merge->backward) {
		if (run->at == run->begin)
			return false;
		run->offset = run->at[-1];
		run->key = ~tt_index_ticks(run->index, run->offset);
	} else {
		if (run->at == run->end)
			return false;
		run->offset = run->at[0];
		run->key = tt_index_ticks(run->index, run->offset);
	}

	/*
	 * In a crash, a late writer may have taken the slot. Its time would hold the
	 * whole run back, so put the event first, where tt_merge_peek() drops it.
	 */
	if (unlikely(!tt_copy_is_good(run->index->ring, run->index->first + run->offset)))
		run->key = 0;
	return true;
}

static void add_run(struct tt_merge *merge, const struct tt_ring_index *index,
		    const u32 *begin, unsigned int count, bool to_end)
{
	merge->runs[merge->nr_runs++] = (struct run) {
		.at = to_end ? begin + count : begin,
		.begin = begin,
		.end = begin + count,
		.index = index,
	};
}

/* Go to the start of @snapshot, or to its end. Then call tt_merge_aim(). */
void tt_merge_rewind(struct tt_merge *merge, const struct tt_snapshot *snapshot, bool to_end)
{
	const struct tt_ring_index *index;

	merge->nr_runs = 0;
	merge->nr_heap = 0;
	tt_for_each_ring(index, snapshot) {
		add_run(merge, index, index->offsets, index->nr_prompt, to_end);
		add_run(merge, index, index->offsets + tt_ring_slots(index->ring) - index->nr_late,
			index->nr_late, to_end);
	}
}

/* From where the merge stands, go through the events of @cpu or %TT_ALL_CPUS. */
void tt_merge_aim(struct tt_merge *merge, bool backward, int cpu)
{
	unsigned int i;

	merge->backward = backward;
	merge->nr_heap = 0;
	for (i = 0; i < merge->nr_runs; i++) {
		struct run *run = &merge->runs[i];

		if ((cpu == TT_ALL_CPUS || cpu == (int)run->index->cpu) && load(merge, run))
			merge->heap[merge->nr_heap++] = run;
	}
	for (i = merge->nr_heap / 2; i--; )
		sift_down(merge, i);
}

/* Pass the event that tt_merge_peek() gave. */
void tt_merge_step(struct tt_merge *merge)
{
	struct run *run = merge->heap[0];

	run->at += merge->backward ? -1 : 1;
	if (!load(merge, run))
		merge->heap[0] = merge->heap[--merge->nr_heap];
	sift_down(merge, 0);
}

/* Copy out the next event; false if there is none. */
bool tt_merge_peek(struct tt_merge *merge, struct tt_event *event)
{
	while (merge->nr_heap) {
		const struct tt_ring_index *index = merge->heap[0]->index;
		unsigned long start = index->first + merge->heap[0]->offset;
		struct tt_cursor cursor = tt_cursor_at(index->ring, start);

		/* The event was whole, so this fails only if a writer has claimed its slots since. */
		event->cpu = index->cpu;
		event->id = tt_cursor_copy(&cursor, event->word);
		if (event->id && tt_copy_is_good(index->ring, start))
			return true;
		tt_merge_step(merge);
	}
	return false;
}

/* Free it with kvfree(). */
struct tt_merge *tt_merge_alloc(unsigned int nr_rings)
{
	unsigned int max_runs = RUNS_PER_CPU * nr_rings;
	struct tt_merge *merge;

	merge = kvzalloc(sizeof(*merge) + max_runs * (sizeof(struct run) + sizeof(struct run *)),
			 GFP_KERNEL);
	if (merge)
		merge->heap = (struct run **)&merge->runs[max_runs];
	return merge;
}
