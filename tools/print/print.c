// SPDX-License-Identifier: GPL-2.0
/* tt print: what each record of a binary trace means. This needs neither root nor the module. */
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/decode/header.h"
#include "print/input.h"
#include "print/print.h"
#include "print/queue.h"
#include "verbs.h"

#define ERROR_NAME_SIZE	32

/**
 * struct printer - the printing of one file
 * @in: the file
 * @queue: what has been read, but not yet printed
 * @schema: as much of the traced module's as the file has told
 * @horizon: the latest one
 * @overwritten: the events that the drain lost
 * @counts: the other losses
 */
struct printer {
	struct input in;
	struct queue queue;
	struct tt_schema schema;
	u64 horizon;
	u64 overwritten;
	struct tt_binary_counts counts;
};

static char error_names[TT_BINARY_ERRORS][ERROR_NAME_SIZE];

/* The module has made text of all events with addresses, so only errors are left to name. */
static int print_pointer(char *buf, size_t size, const char *fmt, u64 value)
{
	if (value >= (u64)-TT_BINARY_ERRORS && *error_names[~value])
		return snprintf(buf, size, "%.*s", ERROR_NAME_SIZE, error_names[~value]);
	return snprintf(buf, size, value >= (u64)-TT_MAX_ERRNO ? "%lld" : "0x%llx", value);
}

/* Take @count numbers of @size bytes off the start of a record. False if it has not so many. */
static bool take(const struct printer *p, struct record *r, void *numbers, size_t size, size_t count)
{
	if (r->size < size * count)
		return false;
	memcpy(numbers, r->data, size * count);
	input_convert(&p->in, numbers, size, count);
	r->data += size * count;
	r->size -= size * count;
	return true;
}

static bool read_note(struct printer *p, struct record *r)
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
	if (ticks)
		queue_comment(&p->queue, QUEUE_CPUS - 1, ticks, text, strlen(text));
	else
		fputs(text, stdout);
	free(text);
	free(raw);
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

static bool read_entry(struct printer *p, struct record *r)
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
static bool convert_event(const struct printer *p, u32 id, char *words)
{
	const struct tt_entry *entry = tt_schema_entry(&p->schema, tt_id_type(id));
	size_t count = tt_id_words(id), numbers = 1;

	if (!entry || (tt_id_type(id) != TT_TYPE_TEXT && entry->next != tt_id_type(id)) ||
	    !count || count > TT_MAX_WORDS)
		return false;
	if (!p->in.swap)
		return true;

	if (entry->flags & TT_ENTRY_WIDE)
		numbers = count;
	else if (entry->flags & TT_ENTRY_FORMAT)
		input_convert(&p->in, words + sizeof(u64), sizeof(u32), 2 * (count - 1));
	else if (entry->flags & TT_ENTRY_RETURN)
		numbers = TT_RETURN_HEAD_WORDS + entry->nargs;
	else if (entry->flags & TT_ENTRY_PROBE)
		numbers = TT_HIT_HEAD_WORDS + entry->nargs;
	input_convert(&p->in, words, sizeof(u64), min(numbers, count));
	return true;
}

/* Of a record that is cut off, the whole events are kept. */
static bool read_events(struct printer *p, struct record *r)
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
		if (!convert_event(p, packed_id(event), event + sizeof(u32)))
			return false;
		size += packed_size(packed_id(event));
	}
	if (r->is_cut ? !count && r->size - size >= sizeof(u64) : count)
		return false;
	queue_events(&p->queue, r->cpu, r->data, size);
	return true;
}

static bool read_lost(struct printer *p, struct record *r)
{
	char line[64];
	u64 lost;

	if (!take(p, r, &lost, sizeof(lost), 1))
		return false;
	p->overwritten += lost;
	queue_comment(&p->queue, r->cpu, p->queue.newest[r->cpu], line,
		      snprintf(line, sizeof(line), "# lost: cpu=%u events=%llu\n", r->cpu, lost));
	return true;
}

/* Returns false if the record makes no sense. */
static bool read_record(struct printer *p, struct record *r)
{
	if (r->is_cut && r->kind != TT_RECORD_EVENTS)
		return true;

	switch (r->kind) {
	case TT_RECORD_NOTE:
		return read_note(p, r);
	case TT_RECORD_SYSCALLS:
		return read_names(r, (char *)p->schema.syscalls, TT_SYSCALL_NAME_SIZE,
				  TT_SCHEMA_SYSCALLS);
	case TT_RECORD_ERRORS:
		return read_names(r, (char *)error_names, ERROR_NAME_SIZE, TT_BINARY_ERRORS);
	case TT_RECORD_ENTRY:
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

static void print_end(struct printer *p, const char *trouble)
{
	struct tt_counts counts = {
		.overwritten = p->overwritten, .trimmed = p->counts.trimmed,
		.dropped = p->counts.dropped, .missed = p->counts.missed,
	};
	char line[TT_HEADER_LINE_MAX];

	queue_print_rest(&p->queue);
	counts.shown = p->queue.shown;
	if (trouble)
		printf("# incomplete: the file is %s at byte %llu, so the last events and losses are missing\n",
		       trouble, p->in.passed);
	fwrite(line, 1, tt_counts_line(line, &counts), stdout);
	if (p->queue.late)
		note("%llu event%s came too late for %s place in time; see the \"# late:\" lines",
		     p->queue.late, plural(p->queue.late), p->queue.late == 1 ? "its" : "their");
}

static int print_records(struct printer *p)
{
	struct record r;
	int err;

	do {
		err = input_next(&p->in, &r);
		if (!err && !read_record(p, &r))
			err = input_damaged(&p->in, "makes no sense");
		queue_print_before(&p->queue, p->horizon);
	} while (!err && r.kind && r.kind != TT_RECORD_END && !ferror(stdout));

	if (err) {
		p->in.passed = p->in.offset;
		print_end(p, "damaged");
		return err;
	}
	if (r.kind != TT_RECORD_END) {
		print_end(p, "cut off");
		if (!ferror(stdout))
			note("%s is cut off; all that it has was printed", p->in.name);
		return 0;
	}

	print_end(p, NULL);
	if (input_next(&p->in, &r))
		return -1;
	return r.kind || r.is_cut ? input_damaged(&p->in, "comes after the end") : 0;
}

int print_trace(int fd, const char *name)
{
	struct printer *p = allocated(calloc(1, sizeof(*p)));
	int err;

	p->in.fd = fd;
	p->in.name = name;
	p->queue.out = stdout;
	p->queue.decoder = (struct tt_decoder){ &p->schema, print_pointer };
	err = input_start(&p->in) ?: print_records(p);
	free(p);
	return err;
}

static void do_nothing(int number)
{
}

int print_main(const struct options *options)
{
	static char buffer[1 << 16];
	const char *path = options->inputs[0];
	bool is_stdin = !strcmp(path, "-");
	int fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return -fail("cannot open %s: %m", path);
	if (isatty(fd))
		return -fail("a binary trace cannot come from a terminal; name a file, or use a pipe");
	/* Ctrl-C reaches the tt that writes the pipe too, and the end of its trace is yet to come. */
	if (S_ISFIFO(status.st_mode))
		sigaction(SIGINT, &(struct sigaction){ .sa_handler = do_nothing,
						       .sa_flags = SA_RESETHAND | SA_RESTART }, NULL);
	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	return -print_trace(fd, is_stdin ? "standard input" : path);
}
