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

#define VERSION		"1"
#define EVENTS		(1 << 16)
#define WORDS		(8 * EVENTS)
#define BUCKET_BITS	12

/**
 * struct block - some events and notes; it needs no other block to be understood
 * @head: how many events and numbers it has, and the sizes of its two texts
 * @ticks: for each event
 * @numbers: those of all the events, in a row
 * @shape: for each event, the line of the first text that has its shape
 * @cpu: for each event
 * @text: the shapes; and the notes, each after the count and the last time of the events so far
 * @stream: writes @text
 * @shapes: how many there are
 * @keys: the words in use in @key
 * @key: for each key, where the next of its bucket is, its length, its shape and its words
 * @bucket: where in @key the first key with a hash is, or 0
 *
 * The members up to @text are written out, as far as they are in use, and padded to whole words.
 */
static struct block {
	struct { size_t events, numbers, size[2]; } head;
	u64 ticks[EVENTS];
	u64 numbers[WORDS + SHAPE_MAX_NUMBERS];
	u16 shape[EVENTS];
	u16 cpu[EVENTS];
	char *text[2];
	FILE *stream[2];
	u32 shapes;
	u32 keys;
	u64 key[WORDS + 2 * TT_MAX_WORDS];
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

static void end_block(void)
{
	fclose(block.stream[SHAPES]);
	fclose(block.stream[NOTES]);
	fwrite(&block.head, sizeof(block.head), 1, stdout);
	fwrite(block.ticks, sizeof(u64), block.head.events, stdout);
	fwrite(block.numbers, sizeof(u64), block.head.numbers, stdout);
	fwrite(block.shape, sizeof(u16), block.head.events, stdout);
	fwrite(block.cpu, sizeof(u16), block.head.events, stdout);
	for (int i = SHAPES; i <= NOTES; i++) {
		fwrite(block.text[i], 1, block.head.size[i], stdout);
		free(block.text[i]);
	}
	fwrite(&(u64){ 0 }, 1, -(block.head.events * 2 * sizeof(u16) + block.head.size[SHAPES] +
				 block.head.size[NOTES]) % sizeof(u64), stdout);
}

#define NO_SHAPE	(~0ULL)

/* Where the key's shape is kept; that of a new key is %NO_SHAPE. */
static __always_inline u64 *look_up(const struct parts *parts, bool is_text)
{
	u64 hash = 0, len = 2 * parts->len + is_text, *known;
	u32 *bucket;

	for (size_t i = 0; i < parts->len; i++)
		hash = (hash ^ hash >> 32 ^ parts->key[i]) * 0x9e3779b97f4a7c15;
	bucket = &block.bucket[hash >> (64 - BUCKET_BITS)];
	for (known = &block.key[*bucket]; known != block.key; known = &block.key[known[0]]) {
		u64 differs = known[1] ^ len;

		for (size_t i = 0; i < parts->len && !differs; i++)
			differs = known[3 + i] ^ parts->key[i];
		if (!differs)
			return known + 2;
	}

	known = memcpy(&block.key[block.keys], (u64[]){ *bucket, len, NO_SHAPE }, 3 * sizeof(u64));
	memcpy(known + 3, parts->key, parts->len * sizeof(u64));
	*bucket = block.keys;
	block.keys += 3 + parts->len;
	return known + 2;
}

static u64 find_shape(const struct tt_decoder *decoder, const struct tt_event *event,
		      struct parts *parts)
{
	u64 *by_key = shape_key(decoder, event, parts) ? look_up(parts, false) : NULL, *by_text;
	bool is_shared;

	if (by_key && *by_key != NO_SHAPE)
		return *by_key;
	is_shared = shape_of(decoder, event, parts);
	by_text = look_up(parts, true);
	if (*by_text == NO_SHAPE) {
		*by_text = block.shapes++;
		fprintf(block.stream[SHAPES], "%s\n", (char *)parts->key);
	}
	if (by_key && is_shared)
		*by_key = *by_text;
	return *by_text;
}

static void on_event(struct sink *sink, const struct tt_decoder *decoder, const struct tt_event *event)
{
	static struct parts parts;
	size_t n = block.head.events++;

	parts.numbers = &block.numbers[block.head.numbers];
	block.shape[n] = find_shape(decoder, event, &parts);
	block.ticks[n] = event->word[0];
	block.cpu[n] = event->cpu;
	block.head.numbers += parts.count;
	events_so_far++;
	last_ticks = event->word[0];
	if (n + 1 == EVENTS || block.head.numbers > WORDS || block.keys > WORDS - TT_MAX_WORDS) {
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
