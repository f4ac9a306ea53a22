// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "binary/queue.h"

/* Past this much memory, the oldest events do not wait for the horizon. */
#define MAX_BYTES		(32 << 20)
#define MAX_BYTES_PER_CPU	(128 << 10)
#define MAX_CPUS_COUNTED	4096

#define SERIAL_BITS		48

/**
 * struct block - a copy of one record's events, or a note
 * @runs: how many runs are in it
 * @size: of @data
 * @symbols: those of the events; NULL for a note
 * @data: the events; or the &struct tt_note and its texts
 */
struct block {
	size_t runs;
	size_t size;
	struct told_symbols *symbols;
	char data[];
};

/**
 * struct run - a part of a block that is in time order
 * @ticks: the time of @next
 * @tie: its CPU and then its serial number, which decide between equal times
 * @next: its next event
 * @end: its end
 * @block: where those are
 */
struct run {
	u64 ticks;
	u64 tie;
	const char *next;
	const char *end;
	struct block *block;
};

static u64 packed_ticks(const char *event)
{
	u64 ticks;

	memcpy(&ticks, event + sizeof(u32), sizeof(ticks));
	return ticks;
}

static bool precedes(const struct run *a, const struct run *b)
{
	return a->ticks != b->ticks ? a->ticks < b->ticks : a->tie < b->tie;
}

static void push(struct queue *q, unsigned int cpu, struct run run)
{
	size_t hole = q->count++;

	if (q->count > q->room) {
		q->room = 2 * q->count;
		q->heap = allocated(reallocarray(q->heap, q->room, sizeof(run)));
	}
	run.tie = (u64)cpu << SERIAL_BITS | q->serial++;
	run.block->runs++;
	q->bytes += sizeof(run);
	for (; hole && precedes(&run, &q->heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
		q->heap[hole] = q->heap[(hole - 1) / 2];
	q->heap[hole] = run;
}

static void sift_down(struct queue *q)
{
	struct run *heap = q->heap;
	size_t hole = 0, child;

	while ((child = 2 * hole + 1) < q->count) {
		child += child + 1 < q->count && precedes(&heap[child + 1], &heap[child]);
		if (precedes(&heap[hole], &heap[child]))
			break;
		swap(heap[hole], heap[child]);
		hole = child;
	}
}

static void pop(struct queue *q)
{
	struct block *block = q->heap->block;

	q->bytes -= sizeof(struct run);
	if (!--block->runs) {
		q->bytes -= sizeof(*block) + block->size;
		if (block->symbols)
			told_put(block->symbols);
		free(block);
	}
	q->heap[0] = q->heap[--q->count];
}

static struct block *new_block(struct queue *q, size_t size, struct told_symbols *symbols)
{
	struct block *block = allocated(malloc(sizeof(*block) + size));

	*block = (struct block){ .size = size, .symbols = symbols };
	q->bytes += sizeof(*block) + size;
	return block;
}

static int print_pointer(const struct tt_decoder *decoder, char *buf, size_t size, const char *fmt,
			 u64 value)
{
	struct queue *q = (struct queue *)decoder;
	const struct run *run = q->naming;

	return print_address(buf, size, fmt, value,
			     told_find(run->block->symbols, address_to_name(fmt, value), run->ticks),
			     q->errors);
}

void queue_start(struct queue *q, const struct tt_schema *schema, struct sink *sink)
{
	q->decoder = (struct tt_decoder){ schema, print_pointer };
	q->sink = sink;
	q->symbols = told_create();
}

void queue_events(struct queue *q, unsigned int cpu, const char *events, size_t size)
{
	struct block *block = size ? new_block(q, size, told_get(q->symbols)) : NULL;
	u64 newest = q->newest[cpu];

	if (block)
		memcpy(block->data, events, size);
	for (size_t at = 0; at < size;) {
		struct run run = { packed_ticks(block->data + at), 0, block->data + at, NULL, block };

		for (u64 last = 0; at < size && packed_ticks(block->data + at) >= last;) {
			u32 id = packed_id(block->data + at);

			last = packed_ticks(block->data + at);
			if (!(id & TT_ID_BACKDATED))
				newest = max(newest, last);
			at += packed_size(id);
		}
		run.end = block->data + at;
		push(q, cpu, run);
	}
	q->cpus += newest && !q->newest[cpu] && q->cpus < MAX_CPUS_COUNTED;
	q->newest[cpu] = newest;
}

void queue_note(struct queue *q, unsigned int cpu, u64 ticks, const struct tt_note *note)
{
	size_t size = sizeof(*note);
	struct tt_note *copy;
	struct block *block;
	char *text;

	if (!ticks)
		return q->sink->note(q->sink, note);
	for (int i = 0; i < TT_NOTE_TEXTS; i++)
		size += strlen(note->text[i] ?: "") + 1;
	block = new_block(q, size, NULL);
	copy = memcpy(block->data, note, sizeof(*note));
	text = (char *)(copy + 1);
	for (int i = 0; i < TT_NOTE_TEXTS; i++) {
		copy->text[i] = text;
		text = stpcpy(text, note->text[i] ?: "") + 1;
	}
	push(q, cpu, (struct run){ ticks, 0, NULL, NULL, block });
}

/* An event that is too late for its place takes the time of the one before, and says its own. */
static void hand_on_event(struct queue *q, struct run *run)
{
	struct tt_event *event = &q->event;

	event->cpu = run->tie >> SERIAL_BITS;
	event->id = packed_id(run->next);
	/* The compiler would use "rep movs", for whose stores the sink's first loads have to wait. */
	for (size_t i = 0; i < tt_id_words(event->id); i++) {
		memcpy(&event->word[i], run->next + sizeof(u32) + i * sizeof(u64), sizeof(u64));
		OPTIMIZER_HIDE_VAR(i);
	}
	run->next += packed_size(event->id);

	if (run->ticks < q->latest) {
		q->sink->note(q->sink, &(struct tt_note){ TT_NOTE_LATE, .late = { event->cpu, run->ticks } });
		event->word[0] = q->latest;
		q->late++;
	}
	q->latest = event->word[0];
	q->shown++;
	q->naming = run;
	q->sink->event(q->sink, &q->decoder, event);
}

static void hand_on_next(struct queue *q)
{
	struct run *run = q->heap;

	if (run->block->symbols)
		hand_on_event(q, run);
	else
		q->sink->note(q->sink, (struct tt_note *)run->block->data);

	if (run->next < run->end)
		run->ticks = packed_ticks(run->next);
	else
		pop(q);
	sift_down(q);
}

void queue_hand_on(struct queue *q, u64 horizon)
{
	size_t most = MAX_BYTES + q->cpus * MAX_BYTES_PER_CPU;

	while (q->count && (q->heap->ticks < horizon || q->bytes > most))
		hand_on_next(q);
}

void queue_hand_on_rest(struct queue *q)
{
	while (q->count)
		hand_on_next(q);
	free(q->heap);
}
