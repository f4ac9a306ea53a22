// SPDX-License-Identifier: GPL-2.0
#include "added/store.h"

#define MALLOC_OVERHEAD	16
/* A program can claim any loss, and must not make a sum wrap round. */
#define MOST_LOST	(1ULL << 58)

static const char * const reasons[LOSS_KINDS] = {
	[LOST_IN_KERNEL] = "samples that were lost because tt could not keep up",
	[LOST_THROTTLED] = "samples that kernel.perf_event_max_sample_rate did not allow",
	[LOST_OVERWRITTEN] = "the oldest samples, which had no room without --stream",
	[LOST_NAMES] = "samples that lack a program's frames, because tt had lost track of the programs",
	[LOST_CPU] = "CPUs that came online, and had no samples for a moment",
	[LOST_IN_RING] = "programs' events that were overwritten in their threads' rings, whose size -b sets",
	[LOST_IN_STORE] = "programs' oldest events, for which tt had no room",
	[LOST_TORN] = "programs' events that were half written or spoilt",
	[LOST_UNTIMELY] = "programs' events with a time outside the recording",
	[LOST_FROZEN] = "programs' events that came while the trace was frozen",
	[LOST_THREADS] = "threads whose rings tt could not open, or had no room for",
	[LOST_NAMESPACE] = "threads left out because tt is in a pid namespace, and lacks the trace's pids",
	[LOST_UNWATCHED] = "times that a program went unwatched until tt found it",
	[LOST_UNREACHED] = "programs that tt could not reach, for lack of permission or because 8 other recordings watch them",
};

struct stored {
	u64 ticks;
	u64 serial;
	struct added_event *event;
};

struct added_event *added_event_new(u64 ticks, unsigned int cpu, size_t len)
{
	struct added_event *event = allocated(malloc(sizeof(*event) + len + 1));

	*event = (struct added_event){ .ticks = ticks, .kind = TT_RECORD_EVENTS, .cpu = cpu, .len = len };
	event->message[len] = '\0';
	return event;
}

struct added_event *added_event_free(struct added_event *event)
{
	struct added_event *next = event->next;

	free(event);
	return next;
}

/* Missing samples and whole threads are in none of a trace's counts. */
static u64 *count_for(struct tt_counts *counts, enum loss_kind kind)
{
	switch (kind) {
	case LOST_IN_RING:
	case LOST_IN_STORE:
		return &counts->overwritten;
	case LOST_TORN:
		return &counts->torn;
	case LOST_UNTIMELY:
		return &counts->trimmed;
	case LOST_FROZEN:
		return &counts->dropped;
	default:
		return NULL;
	}
}

/* Returns the number of events by which a trace's counts grow. */
static u64 add_loss(struct store *store, enum loss_kind kind, struct loss more)
{
	struct loss *sum = &store->losses[kind];

	more.count = min(more.count, MOST_LOST - sum->count);
	sum->first = sum->count ? min(sum->first, more.first) : more.first;
	sum->last = sum->count ? max(sum->last, more.last) : more.last;
	sum->count += more.count;
	return count_for(&(struct tt_counts){}, kind) ? more.count : 0;
}

static struct added_event *lost_note(u64 ticks, u64 count)
{
	struct added_event *note = added_event_new(ticks, TT_PROGRAM_CPU, 0);

	note->kind = TT_RECORD_LOST;
	note->number = count;
	return note;
}

static size_t size_of(const struct added_event *event)
{
	return sizeof(struct stored) + MALLOC_OVERHEAD + sizeof(*event) + event->len;
}

static bool precedes(const struct stored *a, const struct stored *b)
{
	return a->ticks != b->ticks ? a->ticks < b->ticks : a->serial < b->serial;
}

static int by_time(const void *a, const void *b)
{
	return precedes(a, b) ? -1 : 1;
}

static struct added_event *pop(struct store *store)
{
	struct stored *heap = store->heap, last = heap[--store->count];
	struct added_event *oldest = heap->event;
	size_t hole = 0, child;

	while ((child = 2 * hole + 1) < store->count) {
		child += child + 1 < store->count && precedes(&heap[child + 1], &heap[child]);
		if (precedes(&last, &heap[child]))
			break;
		heap[hole] = heap[child];
		hole = child;
	}
	heap[hole] = last;
	store->bytes -= size_of(oldest);
	return oldest;
}

static void push(struct store *store, struct stored new)
{
	size_t hole = store->count++;

	if (store->count > store->capacity) {
		store->capacity = 2 * store->count;
		store->heap = allocated(reallocarray(store->heap, store->capacity, sizeof(new)));
	}
	for (; hole && precedes(&new, &store->heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
		store->heap[hole] = store->heap[(hole - 1) / 2];
	store->heap[hole] = new;
	store->bytes += size_of(new.event);
}

static void add(struct store *store, struct added_event *event)
{
	push(store, (struct stored){ event->ticks, store->serial++, event });
	while (store->bytes > store->room) {
		event = pop(store);
		if (event->kind == TT_RECORD_EVENTS)
			store->untold += add_loss(store, store->overflow,
						  (struct loss){ 1, event->ticks, event->ticks });
		else if (event->kind == TT_RECORD_LOST)
			store->untold += event->number;
		free(event);
	}
}

void store_add(struct store *store, struct added_event *event)
{
	pthread_mutex_lock(&store->lock);
	add(store, event);
	pthread_mutex_unlock(&store->lock);
}

void store_lose(struct store *store, enum loss_kind kind, struct loss loss)
{
	if (!loss.count)
		return;
	pthread_mutex_lock(&store->lock);
	store->untold += add_loss(store, kind, loss);
	pthread_mutex_unlock(&store->lock);
}

void store_hole(struct store *store, enum loss_kind kind, struct loss loss)
{
	pthread_mutex_lock(&store->lock);
	add(store, lost_note(loss.last, add_loss(store, kind, loss)));
	pthread_mutex_unlock(&store->lock);
}

struct added_event *store_take(struct store *store, u64 until)
{
	struct added_event *list = NULL, **end = &list;

	pthread_mutex_lock(&store->lock);
	if (store->untold) {
		list = lost_note(0, store->untold);
		end = &list->next;
		store->untold = 0;
	}
	for (; store->count && store->heap->ticks <= until; end = &(*end)->next)
		*end = pop(store);
	pthread_mutex_unlock(&store->lock);
	return list;
}

struct added_event *store_copy(struct store *store, u64 until)
{
	struct added_event *list = NULL, **end = &list;

	pthread_mutex_lock(&store->lock);
	/* A sorted array is still a heap. */
	if (store->count)
		qsort(store->heap, store->count, sizeof(*store->heap), by_time);
	for (size_t i = 0; i < store->count && store->heap[i].ticks <= until; i++) {
		const struct added_event *event = store->heap[i].event;

		*end = added_event_new(0, 0, event->len);
		memcpy(*end, event, sizeof(*event) + event->len);
		end = &(*end)->next;
	}
	pthread_mutex_unlock(&store->lock);
	return list;
}

void store_count(struct store *store, u64 until, struct tt_counts *counts)
{
	pthread_mutex_lock(&store->lock);
	for (int kind = 0; kind < LOSS_KINDS; kind++)
		if (count_for(counts, kind) && store->losses[kind].first <= until)
			*count_for(counts, kind) += store->losses[kind].count;
	pthread_mutex_unlock(&store->lock);
}

void store_gaps(struct store *store, u64 since, u64 until, char **gaps)
{
	pthread_mutex_lock(&store->lock);
	for (int kind = 0; kind < LOSS_KINDS; kind++) {
		struct loss *loss = &store->losses[kind];

		if (loss->count && loss->first <= until && loss->last >= since)
			extend(gaps, "%s: %s%llu\n", reasons[kind],
			       loss->first < since || loss->last > until ? "up to " : "",
			       loss->count);
	}
	pthread_mutex_unlock(&store->lock);
}

void store_forget(struct store *store)
{
	pthread_mutex_lock(&store->lock);
	while (store->count)
		free(store->heap[--store->count].event);
	store->bytes = 0;
	for (int kind = 0; kind < LOSS_KINDS; kind++)
		if (store->losses[kind].last != NEVER)
			store->losses[kind].count = 0;
	store->forgotten++;
	pthread_mutex_unlock(&store->lock);
}
