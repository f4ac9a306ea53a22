// SPDX-License-Identifier: GPL-2.0
/* What each record of a binary trace means. */
#include "binary/input.h"
#include "binary/queue.h"
#include "common/decode/hit.h"

/**
 * struct reader - the reading of one file
 * @in: the file
 * @queue: what has been read, but not yet handed on
 * @schema: as much of the traced module's as the file has told
 * @has_clocks: the clocks at its start have been read
 * @horizon: the latest one
 * @overwritten: the events that the drain lost
 * @counts: the other losses
 */
struct reader {
	struct input in;
	struct queue queue;
	struct tt_schema schema;
	bool has_clocks;
	u64 horizon;
	u64 overwritten;
	struct tt_binary_counts counts;
};

/* Take @count numbers of @size bytes off the start of a record. False if it has not so many. */
static bool take(const struct reader *p, struct record *r, void *numbers, size_t size, size_t count)
{
	if (r->size < size * count)
		return false;
	memcpy(numbers, r->data, size * count);
	input_convert(&p->in, numbers, size, count);
	r->data += size * count;
	r->size -= size * count;
	return true;
}

static bool read_comment(struct reader *p, struct record *r)
{
	char *raw, *text;
	size_t len;
	u64 ticks;

	if (!take(p, r, &ticks, sizeof(ticks), 1))
		return false;
	len = strnlen(r->data, r->size);
	if (!len || r->data[len - 1] != '\n')
		return false;
	raw = format("%.*s", (int)len, r->data);
	text = escaped(raw, "\n");
	queue_note(&p->queue, QUEUE_CPUS - 1, ticks, &(struct tt_note){ TT_RECORD_COMMENT, .text = { text } });
	free(text);
	free(raw);
	return true;
}

static bool read_note(struct reader *p, struct record *r)
{
	const struct tt_record_head head = { 0, sizeof(head) + r->size, r->kind, .nwords = r->cpu };
	struct tt_note note;
	u64 ticks = 0;

	input_convert(&p->in, r->data, sizeof(u64), min(head.nwords, r->size / sizeof(u64)));
	if (!tt_note_unpack(&note, &head, r->data))
		return false;

	switch (note.kind) {
	case TT_RECORD_SYMBOL:
		told_add(p->queue.symbols, &note);
		return true;
	case TT_RECORD_FORGET_SYMBOLS:
		told_put(p->queue.symbols);
		p->queue.symbols = told_create();
		return true;
	case TT_RECORD_CLOCKS:
		ticks = p->has_clocks ? note.clocks.ticks : 0;
		p->has_clocks = true;
		break;
	case TT_RECORD_COST:
	case TT_RECORD_INCOMPLETE:
		ticks = UINT64_MAX;
	}
	queue_note(&p->queue, QUEUE_CPUS - 1, ticks, &note);
	return true;
}

static bool read_names(struct record *r, char *names, size_t size, size_t count)
{
	make_plain(r->data, r->size);
	for (size_t i = 0, at = 0; i < count; i++) {
		size_t len = strnlen(r->data + at, r->size - at);

		if (at + len == r->size || len > size)
			return false;
		strncpy(names + i * size, r->data + at, size);
		at += len + 1;
	}
	return true;
}

static bool read_entry(struct reader *p, struct record *r)
{
	struct tt_entry *entry = (struct tt_entry *)r->data;
	size_t size = offsetof(struct tt_entry, text);

	if (r->size <= size)
		return false;
	input_convert(&p->in, &entry->next, sizeof(entry->next), 1);
	input_convert(&p->in, &entry->len, sizeof(entry->len), 1);
	size += entry->len + 1;
	if (size > r->size || entry->len > TT_MAX_TEXT || entry->text[entry->len] || entry->users ||
	    entry->next < TT_TYPE_SCHEMA || entry->next * sizeof(u64) + size > sizeof(p->schema.word))
		return false;
	memcpy(&p->schema.word[entry->next], entry, size);
	return true;
}

/* Put an event's numbers, but not its text, into this machine's byte order. */
static void convert_event(const struct reader *p, const struct tt_entry *entry, u32 id, char *words)
{
	size_t count = tt_id_words(id), numbers = 1;
	u64 word[TT_MAX_WORDS];
	u32 unused;

	if (tt_id_type(id) == TT_TYPE_COPY)
		numbers = sizeof(struct tt_copy) / sizeof(u64);
	else if (entry->flags & TT_ENTRY_WIDE)
		numbers = count;
	else if (entry->flags & TT_ENTRY_FORMAT)
		input_convert(&p->in, words + sizeof(u64), sizeof(u32), 2 * (count - 1));
	else if (entry->flags & TT_ENTRY_PROBE)
		numbers = tt_hit_args_end(entry);
	input_convert(&p->in, words, sizeof(u64), min(numbers, count));

	if (entry->flags & TT_ENTRY_STACK) {
		numbers = tt_hit_scan(entry, memcpy(word, words, count * sizeof(u64)), count, &unused);
		input_convert(&p->in, words + numbers * sizeof(u64), sizeof(u64), count - numbers);
	}
}

static bool check_event(const struct reader *p, u32 id, char *words)
{
	unsigned int type = tt_id_type(id);
	const struct tt_entry *entry = tt_schema_entry(&p->schema, type);

	if (!entry || (type != TT_TYPE_TEXT && type != TT_TYPE_COPY && entry->next != type) ||
	    !tt_id_words(id) || tt_id_words(id) > TT_MAX_WORDS)
		return false;
	if (p->in.swap)
		convert_event(p, entry, id, words);
	return true;
}

/* Of a record that is cut off, the whole events are kept. */
static bool read_events(struct reader *p, struct record *r)
{
	size_t size = 0;
	u32 count;

	if (!take(p, r, &count, sizeof(count), 1))
		return r->is_cut;
	for (; count && size + sizeof(u32) <= r->size; count--) {
		char *event = r->data + size;

		input_convert(&p->in, event, sizeof(u32), 1);
		if (size + packed_size(packed_id(event)) > r->size)
			break;
		if (!check_event(p, packed_id(event), event + sizeof(u32)))
			return false;
		size += packed_size(packed_id(event));
	}
	if (r->is_cut ? !count && r->size - size >= sizeof(u64) : count)
		return false;
	queue_events(&p->queue, r->cpu, r->data, size);
	return true;
}

static bool read_lost(struct reader *p, struct record *r)
{
	struct tt_note note = { TT_RECORD_LOST, .lost.cpu = r->cpu };
	u64 span[2] = { p->queue.newest[r->cpu] };

	if (!take(p, r, &note.lost.events, sizeof(u64), 1))
		return false;
	if (r->size >= sizeof(span))
		take(p, r, span, sizeof(u64), ARRAY_SIZE(span));
	note.lost.until = span[1];
	p->overwritten += note.lost.events;
	queue_note(&p->queue, r->cpu, span[0], &note);
	return true;
}

/* Returns false if the record makes no sense. */
static bool read_record(struct reader *p, struct record *r)
{
	if (r->is_cut && r->kind != TT_RECORD_EVENTS)
		return true;

	switch (r->kind) {
	case TT_RECORD_COMMENT:
		return read_comment(p, r);
	case TT_RECORD_MACHINE ... TT_RECORD_FORGET_SYMBOLS:
		return read_note(p, r);
	case TT_RECORD_SYSCALLS:
		return read_names(r, (char *)p->schema.syscalls, TT_SYSCALL_NAME_SIZE,
				  TT_SCHEMA_SYSCALLS);
	case TT_RECORD_ERRORS:
		return read_names(r, (char *)p->queue.errors, TT_ERROR_NAME_SIZE, TT_ERROR_NAMES);
	case TT_RECORD_ENTRY:
	case TT_RECORD_PACKED_ENTRY:
		return read_entry(p, r);
	case TT_RECORD_EVENTS:
		return read_events(p, r);
	case TT_RECORD_LOST:
		return read_lost(p, r);
	case TT_RECORD_HORIZON:
		return take(p, r, &p->horizon, sizeof(u64), 1);
	case TT_RECORD_COUNTS:
		return take(p, r, &p->counts, sizeof(u64), sizeof(p->counts) / sizeof(u64));
	}
	return true;
}

static void finish(struct reader *p, const char *trouble)
{
	struct sink *sink = p->queue.sink;
	char *why;

	queue_hand_on_rest(&p->queue);
	if (trouble) {
		why = format("the file is %s at byte %llu, so the last events and losses are missing",
			     trouble, p->in.passed);
		sink->note(sink, &(struct tt_note){ TT_RECORD_INCOMPLETE, .text = { why } });
		free(why);
	}
	sink->note(sink, &(struct tt_note){ TT_RECORD_COUNTS, .counts = {
		.shown = p->queue.shown, .overwritten = p->overwritten, .trimmed = p->counts.trimmed,
		.dropped = p->counts.dropped, .missed = p->counts.missed,
	} });
	if (p->queue.late && !sink->ignores_late)
		note("%llu event%s came too late for %s place in time; see the \"# late:\" lines",
		     p->queue.late, plural(p->queue.late), p->queue.late == 1 ? "its" : "their");
}

static int read_records(struct reader *p)
{
	struct sink *sink = p->queue.sink;
	struct record r;
	int err;

	do {
		err = input_next(&p->in, &r);
		if (!err && !read_record(p, &r))
			err = input_damaged(&p->in, "makes no sense");
		queue_hand_on(&p->queue, p->horizon);
		if (r.kind == TT_RECORD_HORIZON && sink->horizon)
			sink->horizon(sink, p->horizon, &p->counts);
	} while (!err && r.kind && r.kind != TT_RECORD_END && !ferror(stdout));

	if (err) {
		p->in.passed = p->in.offset;
		finish(p, "damaged");
		return err;
	}
	if (r.kind != TT_RECORD_END) {
		finish(p, "cut off");
		if (!ferror(stdout))
			note("%s is cut off; all that it has was printed", p->in.name);
		return 0;
	}

	finish(p, NULL);
	if (input_next(&p->in, &r))
		return -1;
	return r.kind || r.is_cut ? input_damaged(&p->in, "comes after the end") : 0;
}

int binary_read(int fd, const char *name, struct sink *sink)
{
	struct reader *p = allocated(calloc(1, sizeof(*p)));
	int err;

	p->in.fd = fd;
	p->in.name = name;
	queue_start(&p->queue, &p->schema, sink);
	err = input_start(&p->in) ?: read_records(p);
	told_put(p->queue.symbols);
	free(p);
	return err;
}
