// SPDX-License-Identifier: GPL-2.0
#include "addresses.h"
#include "common/decode/digits.h"
#include "common/decode/line.h"
#include "user/message.h"

#define BEGIN		"tt_begin "
#define END		"tt_end"
/* However long a message is, its line has room for the time and the thread. */
#define MAX_MESSAGE	(TT_LINE_MAX - 64)

/* The board can change at any moment, so the decoder gets a copy of one entry at a time. */
static struct tt_schema schema;

static int print_pointer(const struct tt_decoder *decoder, char *buf, size_t size, const char *fmt,
			 u64 value)
{
	static char no_errors[TT_ERROR_NAMES][TT_ERROR_NAME_SIZE];

	return print_address(buf, size, fmt, value, NULL, no_errors);
}

static const struct tt_decoder decoder = { &schema, print_pointer };

static struct tt_entry *copy_entry(const struct tt_user_board *board, unsigned int type)
{
	struct tt_entry *entry = (struct tt_entry *)&schema.word[TT_TYPE_SCHEMA];
	const size_t head = offsetof(struct tt_entry, text);
	size_t room = (TT_USER_ENTRY_WORDS - (size_t)type) * sizeof(u64);

	if (type >= TT_USER_ENTRY_WORDS || room <= head)
		return NULL;
	memcpy(entry, &board->entry[type], head);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);	/* or the length may be read again */
	if (entry->len > TT_MAX_TEXT || entry->len > room - head)
		return NULL;
	*(char *)mempcpy(entry->text, (const char *)&board->entry[type] + head, entry->len) = '\0';
	return entry;
}

static size_t put_begin(char *text, const char *name, size_t most)
{
	struct tt_line line = { text, stpcpy(text, BEGIN), text + MAX_MESSAGE };

	tt_line_text(&line, name, strnlen(name, most));
	return line.pos - text;
}

/* Returns the length, or -1. */
static ssize_t put_message(char *text, struct tt_event *event, const struct tt_user_board *board)
{
	size_t size = tt_id_words(event->id) * sizeof(u64);
	const struct tt_entry *entry;

	switch (tt_id_type(event->id)) {
	case TT_USER_TYPE_END:
		return stpcpy(text, END) - text;
	case TT_USER_TYPE_COPIED_BEGIN:
		if (size <= sizeof(event->copy))
			return -1;
		return put_begin(text, (char *)event->word + sizeof(event->copy), size - sizeof(event->copy));
	case TT_USER_TYPE_COPY:
		return tt_decode_message(&decoder, event, text, MAX_MESSAGE);
	}

	entry = copy_entry(board, tt_id_type(event->id));
	if (entry && entry->flags == TT_USER_BEGIN)
		return put_begin(text, entry->text, entry->len);
	if (!entry || (entry->flags & ~TT_ENTRY_WIDE) != TT_ENTRY_FORMAT)
		return -1;
	event->id = TT_ID(TT_TYPE_SCHEMA, tt_id_words(event->id));
	return tt_decode_message(&decoder, event, text, MAX_MESSAGE);
}

/* Does it begin as ttmerge's label for another tool's or another host's event? */
static bool has_label(const char *text)
{
	static const char * const labels[] = {
		"[@", "[perf]", "[perf:", "[perf@", "[ftrace]", "[ftrace:", "[ftrace@",
	};

	for (size_t i = 0; *text == '[' && i < ARRAY_SIZE(labels); i++)
		if (starts_with(text, labels[i]))
			return true;
	return false;
}

struct added_event *message_of(struct tt_event *event, const struct tt_user_board *board, pid_t tid)
{
	char room[TT_LINE_MAX], *text = room + TT_ESCAPE_LEN - 1, *end;
	struct added_event *added;
	ssize_t len;

	if (!(event->id & TT_ID_ABOVE_MASK) || !tt_id_words(event->id))
		return NULL;
	len = put_message(text, event, board);
	if (len < 0)
		return NULL;
	end = tt_decimal(stpcpy(text + len, " pid="), tid);
	if (has_label(text))
		text = memcpy(room, "\\x5b", TT_ESCAPE_LEN);
	added = added_event_new(event->word[0], TT_PROGRAM_CPU, end - text);
	memcpy(added->message, text, end - text);
	return added;
}
