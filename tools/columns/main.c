// SPDX-License-Identifier: GPL-2.0
/*
 * tt --columns VERSION NAME: the binary trace on standard input as blocks of
 * columns, for scripts/timetrace/readers/binary.py. Without NAME, see fill.c.
 */
#include <string.h>
#include <unistd.h>

#include "binary/read.h"
#include "columns/fill.h"
#include "columns/shape.h"
#include "print.h"
#include "util.h"
#include "verbs.h"

#define VERSION		"2"
#define EVENTS		(1 << 17)
#define GROUPS		(1 << 16)
#define WORDS		(4 * EVENTS)
#define PIECE		(1UL << 18)
#define BUCKET_BITS	14

/**
 * struct group - events that have the same shape, task and CPU
 * @shape: a line of the block's first text
 * @cpu: the CPU
 * @example: one of the events
 */
struct group {
	u32 shape;
	u32 cpu;
	u32 example;
};

/**
 * struct block - some events and notes; it needs no other block to be understood
 * @head: its first time, and the size of each of @ticks; how many events, numbers and groups it
 *	has; and the sizes of its two texts
 * @numbers: those of the events; one that repeats the latest of its group shares them
 * @ticks: for each event, since the first; written in 32 bits if they all fit
 * @first: for each event, where its numbers begin
 * @groups: the groups
 * @group: for each event
 * @text: the shapes; and the notes, each after the count and the last time of the events so far
 * @stream: writes @text
 * @shapes: how many there are
 * @keys: the words in use in @key
 * @key: for each key, where the next of its bucket is, its length, its value and its words
 * @bucket: where in @key the first key with a hash is, or 0
 *
 * The members up to @text are written out, as far as they are in use, and padded to whole words.
 */
static struct block {
	struct { u64 base; size_t width, events, numbers, groups, size[2]; } head;
	u64 numbers[WORDS + SHAPE_MAX_NUMBERS];
	u64 ticks[EVENTS];
	u32 first[EVENTS];
	struct group groups[GROUPS];
	u16 group[EVENTS];
	char *text[2];
	FILE *stream[2];
	u32 shapes;
	u32 keys;
	u64 key[WORDS + 4 * TT_MAX_WORDS];
	u32 bucket[1 << BUCKET_BITS];
} block;

enum { SHAPES, NOTES };

static u64 events_so_far, last_ticks;

static void begin_block(void)
{
	memset(&block.head, 0, sizeof(block.head));
	memset(block.bucket, 0, sizeof(block.bucket));
	block.shapes = 0;
	block.keys = 1;
	for (int i = SHAPES; i <= NOTES; i++)
		block.stream[i] = allocated(open_memstream(&block.text[i], &block.head.size[i]));
}

/* A write of megabytes gets huge pages of the file, and in a virtual machine those are slow. */
static void put(const void *data, size_t size)
{
	for (size_t at = 0; at < size; at += PIECE)
		fwrite(data + at, 1, min(size - at, PIECE), stdout);
}

static void end_block(void)
{
	fclose(block.stream[SHAPES]);
	fclose(block.stream[NOTES]);
	block.head.width = (last_ticks - block.head.base) >> 32 ? sizeof(u64) : sizeof(u32);
	for (size_t i = 0; block.head.width == sizeof(u32) && i < block.head.events; i++)
		((u32 *)block.ticks)[i] = block.ticks[i];
	fwrite(&block.head, sizeof(block.head), 1, stdout);
	put(block.numbers, sizeof(u64) * block.head.numbers);
	put(block.ticks, block.head.width * block.head.events);
	fwrite(block.first, sizeof(u32), block.head.events, stdout);
	fwrite(block.groups, sizeof(struct group), block.head.groups, stdout);
	fwrite(block.group, sizeof(u16), block.head.events, stdout);
	for (int i = SHAPES; i <= NOTES; i++) {
		fwrite(block.text[i], 1, block.head.size[i], stdout);
		free(block.text[i]);
	}
	fwrite(&(u64){ 0 }, 1, -ftell(stdout) % sizeof(u64), stdout);
}

#define UNKNOWN	(~0ULL)

enum key_type { GROUP_BY_KEY, SHAPE_BY_KEY, SHAPE_BY_TEXT, KEY_TYPES };

/* Where the key's value is kept; that of a new key is %UNKNOWN. */
static __always_inline u64 *look_up(const struct parts *parts, enum key_type type)
{
	u64 hash = 0, len = KEY_TYPES * parts->len + type, *known;
	u32 *bucket;

	for (size_t i = 0; i < parts->len; i++)
		hash = (hash << 7 | hash >> 57) + parts->key[i];
	bucket = &block.bucket[(hash ^ hash >> 32) * 0x9e3779b97f4a7c15 >> (64 - BUCKET_BITS)];
	for (known = &block.key[*bucket]; known != block.key; known = &block.key[known[0]]) {
		u64 differs = known[1] ^ len;

		for (size_t i = 0; i < parts->len && !differs; i++)
			differs = known[3 + i] ^ parts->key[i];
		if (!differs)
			return known + 2;
	}

	known = memcpy(&block.key[block.keys], (u64[]){ *bucket, len, UNKNOWN }, 3 * sizeof(u64));
	memcpy(known + 3, parts->key, parts->len * sizeof(u64));
	*bucket = block.keys;
	block.keys += 3 + parts->len;
	return known + 2;
}

/* Returns false if the shape is this event's alone, whatever its key. */
static noinline bool find_shape(const struct tt_decoder *decoder, const struct tt_event *event,
				struct parts *parts, u32 *shape)
{
	u64 *by_key = shape_key(decoder, event, parts) ? look_up(parts, SHAPE_BY_KEY) : NULL;
	u64 *found = by_key;

	if (!by_key || *by_key == UNKNOWN) {
		bool is_shared = shape_of(decoder, event, parts);

		found = look_up(parts, SHAPE_BY_TEXT);
		if (*found == UNKNOWN) {
			*found = block.shapes++;
			fprintf(block.stream[SHAPES], "%s\n", (char *)parts->key);
		}
		if (by_key && is_shared)
			*by_key = *found;
	}
	*shape = *found;
	return by_key && *by_key != UNKNOWN;
}

static void on_event(struct sink *sink, const struct tt_decoder *decoder, const struct tt_event *event)
{
	static struct parts parts;
	size_t n = block.head.events++;
	/* The group, and where the numbers of its latest event begin. */
	union { u64 word; struct { u32 group, first; }; } *known = NULL, own;
	size_t same = 0;

	parts.numbers = &block.numbers[block.head.numbers];
	if (shape_key(decoder, event, &parts)) {
		parts.key[parts.len++] = (u64)tt_hit_pid(event->word) << 16 | event->cpu;
		known = (void *)look_up(&parts, GROUP_BY_KEY);
	}
	if (known && known->word != UNKNOWN) {
		while (same < parts.count &&
		       parts.numbers[same] == block.numbers[known->first + same])
			same++;
	} else {
		struct group *group = &block.groups[block.head.groups];

		*group = (struct group){ .cpu = event->cpu, .example = n };
		if (!find_shape(decoder, event, &parts, &group->shape) || !known)
			known = &own;
		known->group = block.head.groups++;
	}
	if (!same || same < parts.count) {
		known->first = block.head.numbers;
		block.head.numbers += parts.count;
	}
	block.first[n] = known->first;
	block.group[n] = known->group;
	if (!n)
		block.head.base = event->word[0];
	block.ticks[n] = event->word[0] - block.head.base;
	events_so_far++;
	last_ticks = event->word[0];
	if (n + 1 == EVENTS || block.head.groups == GROUPS || block.head.numbers > WORDS ||
	    block.keys > WORDS) {
		end_block();
		begin_block();
	}
}

static void on_note(struct sink *sink, const struct tt_note *note)
{
	fprintf(block.stream[NOTES], "%llu %llu ", events_so_far, last_ticks);
	print_note(block.stream[NOTES], note);
	fputc('\0', block.stream[NOTES]);
}

int columns_main(int argc, char **argv)
{
	int err;

	if (argc < 2 || argc > 3 || strcmp(argv[1], VERSION))
		return -fail("--columns is private to the ttmerge and ttreport of this release");
	if (argc == 2)
		return -fill_templates();
	begin_block();
	err = binary_read(STDIN_FILENO, argv[2], &(struct sink){ on_event, on_note });
	end_block();
	return -err;
}
