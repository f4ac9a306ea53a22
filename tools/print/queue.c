// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "output/decode/line.h"
#include "print/queue.h"

/* Past this much memory, the oldest events do not wait for the horizon. */
#define MAX_BYTES		(32 << 20)
#define MAX_BYTES_PER_CPU	(128 << 10)
#define MAX_CPUS_COUNTED	4096

#define SERIAL_BITS		48

/**
 * struct block - a copy of one record's events, or a comment
 * @runs: how many runs are in it
 * @size: of @data
 * @is_comment: @data is lines of text
 * @data: the events or lines
 */
struct block {
	size_t runs;
	size_t size;
	bool is_comment;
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

void make_plain(char *names, size_t len)
{
	for (; len--; names++)
		if (*names && !tt_is_plain(*names))
			*names = '?';
}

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
	struct run *heap = q->heap, run = heap[0];
	size_t hole = 0, child;

	while ((child = 2 * hole + 1) < q->count) {
		child += child + 1 < q->count && precedes(&heap[child + 1], &heap[child]);
		if (precedes(&run, &heap[child]))
			break;
		heap[hole] = heap[child];
		hole = child;
	}
	heap[hole] = run;
}

static void pop(struct queue *q)
{
	struct block *block = q->heap->block;

	q->bytes -= sizeof(struct run);
	if (!--block->runs) {
		q->bytes -= sizeof(*block) + block->size;
		free(block);
	}
	q->heap[0] = q->heap[--q->count];
}

static struct block *new_block(struct queue *q, const char *data, size_t size, bool is_comment)
{
	struct block *block = allocated(malloc(sizeof(*block) + size));

	*block = (struct block){ .size = size, .is_comment = is_comment };
	memcpy(block->data, data, size);
	q->bytes += sizeof(*block) + size;
	return block;
}

void queue_events(struct queue *q, unsigned int cpu, const char *events, size_t size)
{
	struct block *block = size ? new_block(q, events, size, false) : NULL;
	u64 newest = q->newest[cpu];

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

void queue_comment(struct queue *q, unsigned int cpu, u64 ticks, const char *text, size_t len)
{
	struct block *block = new_block(q, text, len, true);

	push(q, cpu, (struct run){ ticks, 0, block->data, block->data + len, block });
}

/* An event that is too late for its place takes the time of the one before, and says its own. */
static void print_event(struct queue *q, struct run *run)
{
	static struct tt_event event;
	char line[TT_LINE_MAX];

	event.cpu = run->tie >> SERIAL_BITS;
	event.id = packed_id(run->next);
	memcpy(event.word, run->next + sizeof(u32), packed_size(event.id) - sizeof(u32));
	run->next += packed_size(event.id);

	if (run->ticks < q->printed) {
		fprintf(q->out, "# late: cpu=%u ticks=%llu\n", event.cpu, run->ticks);
		event.word[0] = q->printed;
		q->late++;
	}
	q->printed = event.word[0];
	q->shown++;
	fwrite_unlocked(line, 1, tt_decode_event(&q->decoder, &event, line, sizeof(line)), q->out);
}

static void print_next(struct queue *q)
{
	struct run *run = q->heap;

	if (run->block->is_comment) {
		fwrite(run->next, 1, run->block->size, q->out);
		run->next = run->end;
	} else {
		print_event(q, run);
	}

	if (run->next < run->end)
		run->ticks = packed_ticks(run->next);
	else
		pop(q);
	sift_down(q);
}

void queue_print_before(struct queue *q, u64 horizon)
{
	size_t most = MAX_BYTES + q->cpus * MAX_BYTES_PER_CPU;

	while (q->count && (q->heap->ticks < horizon || q->bytes > most))
		print_next(q);
}

void queue_print_rest(struct queue *q)
{
	while (q->count)
		print_next(q);
	free(q->heap);
}
