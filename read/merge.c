// SPDX-License-Identifier: GPL-2.0
/*
 * The one iterator over a view. Each ring gives two sorted runs, and a heap of
 * the runs picks the next event in O(log CPUs).
 *
 * Every run has a cursor between two of its events. To show only the newest
 * events, start at the end, step backward as far as there is room, and turn.
 */
#include <linux/slab.h>

#include "read/merge.h"

#define RUNS_PER_CPU	2

/**
 * struct run - a sorted part of one ring's index
 * @key: the time of the next event; inverted going backward, so least is next
 * @entry: the index entry of the next event
 * @cursor: the boundary between older and newer events
 * @begin: the first entry
 * @end: just past the last entry
 * @rv: the ring
 */
struct run {
	u64 key;
	u32 entry;
	const u32 *cursor;
	const u32 *begin;
	const u32 *end;
	const struct tt_ring_view *rv;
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
	if (a->rv != b->rv)
		return (a->rv->cpu < b->rv->cpu) != merge->backward;
	return (a->entry < b->entry) != merge->backward;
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

/* Look up the event ahead of the cursor; false if there is none. */
static __always_inline bool load(const struct tt_merge *merge, struct run *run)
{
	if (merge->backward) {
		if (run->cursor == run->begin)
			return false;
		run->entry = run->cursor[-1];
		run->key = ~tt_view_ticks(run->rv, run->entry);
	} else {
		if (run->cursor == run->end)
			return false;
		run->entry = run->cursor[0];
		run->key = tt_view_ticks(run->rv, run->entry);
	}
	return true;
}

static void add_run(struct tt_merge *merge, const struct tt_ring_view *rv,
		    const u32 *begin, unsigned int count, bool to_end)
{
	merge->runs[merge->nr_runs++] = (struct run) {
		.cursor = to_end ? begin + count : begin,
		.begin = begin,
		.end = begin + count,
		.rv = rv,
	};
}

/* Put the cursors at the start of @view, or at its end. Then aim. */
void tt_merge_rewind(struct tt_merge *merge, const struct tt_view *view, bool to_end)
{
	unsigned int cpu;

	merge->nr_runs = 0;
	merge->nr_heap = 0;
	for_each_possible_cpu(cpu) {
		const struct tt_ring_view *rv = &view->rings[cpu];

		add_run(merge, rv, rv->index, rv->nr_prompt, to_end);
		add_run(merge, rv, rv->index + tt_ring_slots(rv->ring) - rv->nr_late,
			rv->nr_late, to_end);
	}
}

/* From where the cursors stand, go through the events of @cpu or %TT_ALL_CPUS. */
void tt_merge_aim(struct tt_merge *merge, bool backward, int cpu)
{
	unsigned int i;

	merge->backward = backward;
	merge->nr_heap = 0;
	for (i = 0; i < merge->nr_runs; i++) {
		struct run *run = &merge->runs[i];

		if ((cpu == TT_ALL_CPUS || cpu == run->rv->cpu) && load(merge, run))
			merge->heap[merge->nr_heap++] = run;
	}
	for (i = merge->nr_heap / 2; i--; )
		sift_down(merge, i);
}

/* Pass the event that tt_merge_peek() gave. */
void tt_merge_step(struct tt_merge *merge)
{
	struct run *run = merge->heap[0];

	run->cursor += merge->backward ? -1 : 1;
	if (!load(merge, run))
		merge->heap[0] = merge->heap[--merge->nr_heap];
	sift_down(merge, 0);
}

/* Copy out the next event; false if there is none. */
bool tt_merge_peek(struct tt_merge *merge, struct tt_event *event)
{
	while (merge->nr_heap) {
		const struct run *run = merge->heap[0];

		if (tt_view_fetch(run->rv, run->entry, event))
			return true;
		tt_merge_step(merge);
	}
	return false;
}

struct tt_merge *tt_merge_alloc(void)
{
	unsigned int max_runs = RUNS_PER_CPU * nr_cpu_ids;
	struct tt_merge *merge;

	merge = kvzalloc(sizeof(*merge) + max_runs * (sizeof(struct run) + sizeof(struct run *)),
			 GFP_KERNEL);
	if (merge)
		merge->heap = (struct run **)&merge->runs[max_runs];
	return merge;
}

void tt_merge_free(struct tt_merge *merge)
{
	kvfree(merge);
}
