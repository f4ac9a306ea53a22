// SPDX-License-Identifier: GPL-2.0
/* One event as one line: its time, its CPU, and the message that its type calls for. */
#include <linux/minmax.h>

#include "common/decode/digits.h"
#include "common/decode/format.h"
#include "common/decode/hit.h"

#define ELLIPSIS	"..."
#define DAMAGED		"<damaged event>"

/* The text that follows the first @nwords words of an event, or NULL if it has no end. */
static const char *text_of(const struct tt_event *event, unsigned int nwords)
{
	const char *text = (const char *)&event->word[nwords];
	unsigned int all = tt_id_words(event->id);

	return all > nwords && memchr(text, '\0', (all - nwords) * sizeof(u64)) ? text : NULL;
}

static bool put_text(struct tt_line *line)
{
	const char *text = text_of(line->event, 1);

	if (text)
		tt_line_text(line, text, strlen(text));
	return text;
}

static bool put_copy(struct tt_line *line)
{
	const struct tt_copy *copy = &line->event->copy;
	const char *fmt = text_of(line->event, sizeof(*copy) / sizeof(u64));

	if (!fmt || copy->nargs > TT_MAX_ARGS)
		return false;
	tt_line_format(line, fmt, copy->arg, copy->nargs);
	line->cut |= strlen(fmt) == TT_MAX_TEXT;
	return true;
}

static __always_inline u64 widen(const struct tt_event *event, u8 signs, int i)
{
	u32 half = event->half[2 + i];

	return signs & BIT(i) ? (u64)(s32)half : half;
}

static __always_inline bool put_formatted(struct tt_line *line, const struct tt_entry *entry)
{
	const struct tt_event *event = line->event;
	bool wide = entry->flags & TT_ENTRY_WIDE;
	const u64 *args = &event->word[1];
	u64 widened[TT_MAX_ARGS];

	/* The time and the arguments must fit in the event, counted in half words. */
	if (unlikely(entry->nargs > TT_MAX_ARGS ||
		     2 + ((u32)entry->nargs << wide) > 2 * tt_id_words(event->id)))
		return false;
	if (!wide) {
		widened[0] = widen(event, entry->signs, 0);
		widened[1] = widen(event, entry->signs, 1);
		widened[2] = widen(event, entry->signs, 2);
		widened[3] = widen(event, entry->signs, 3);
		args = widened;
	}
	tt_line_format(line, entry->text, args, entry->nargs);
	if (unlikely(entry->len == TT_MAX_TEXT))
		line->cut = true;
	return true;
}

static noinline bool put_other(struct tt_line *line, unsigned int type,
			       const struct tt_entry *entry)
{
	if (tt_id_words(line->event->id) > TT_MAX_WORDS)
		return false;
	if (type == TT_TYPE_TEXT)
		return put_text(line);
	if (type == TT_TYPE_COPY)
		return put_copy(line);
	if (!entry || !(entry->flags & TT_ENTRY_PROBE) ||
	    entry->text + entry->len > (const char *)line->decoder->schema->end)
		return false;
	return tt_line_hit(line, entry);
}

/* Append the message, settle the line's end, and return where that is. */
static __always_inline char *put_message(struct tt_line *line)
{
	unsigned int type = tt_id_type(line->event->id);
	const struct tt_entry *entry = tt_schema_entry(line->decoder->schema, type);
	bool ok;

	if (likely(entry && entry->flags & TT_ENTRY_FORMAT))
		ok = put_formatted(line, entry);
	else
		ok = put_other(line, type, entry);
	if (unlikely(!ok))
		tt_line_put(line, DAMAGED, strlen(DAMAGED));

	if (unlikely(line->cut)) {
		line->pos = min(line->pos, line->end - strlen(ELLIPSIS));
		tt_line_put(line, ELLIPSIS, strlen(ELLIPSIS));
	} else if (line->newline == line->pos) {
		line->pos -= TT_ESCAPE_LEN;
	}
	return line->pos;
}

size_t tt_decode_message(const struct tt_decoder *decoder, const struct tt_event *event,
			 char *buf, size_t size)
{
	struct tt_line line = {
		.start = buf, .pos = buf, .end = buf + size - 1, .decoder = decoder, .event = event,
	};
	char *end = put_message(&line);

	*end = '\0';
	return end - buf;
}

size_t tt_decode_event(const struct tt_decoder *decoder, const struct tt_event *event,
		       char *buf, size_t size)
{
	struct tt_line line = {
		.start = buf, .end = buf + size - 1, .decoder = decoder, .event = event,
	};
	char *end = tt_decimal(buf, event->word[0]);

	memcpy(end, " [C0", 4);
	end += 3;
	end = event->cpu < 100 ? tt_two_digits(end, event->cpu) : tt_decimal(end, event->cpu);
	memcpy(end, "] ", 2);
	line.pos = end + 2;

	end = put_message(&line);
	*end++ = '\n';
	return end - buf;
}
