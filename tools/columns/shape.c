// SPDX-License-Identifier: GPL-2.0
#include <linux/ctype.h>
#include <linux/math.h>

#include "columns/shape.h"
#include "common/binary.h"
#include "common/decode/format.h"
#include "common/decode/hit.h"
#include "util.h"

#define MAX_FIELDS	32
#define BY_PROGRAM	(TT_BY_FUNCTION + 1)	/* a producer that no entry has */
/* With its numbers, a longer hit might not fit a line, and only its text shows where it is cut. */
#define MAX_HIT		(TT_LINE_MAX - 1024)

/**
 * struct layout - the fields of an entry's hits
 * @count: how many; more than %MAX_FIELDS if the entry is damaged, or is no probe's
 * @has_addresses: some print as names, which can change with time
 * @plain: for each that is always a number, the bits that count; else 0
 * @field: for each, its style, its size and its name, as in &tt_entry.text
 */
struct layout {
	unsigned int count;
	bool has_addresses;
	u64 plain[MAX_FIELDS];
	const char *field[MAX_FIELDS];
};

static __always_inline const struct layout *layout_of(const struct tt_entry *entry, unsigned int type)
{
	static struct layout *known[TT_SCHEMA_WORDS];
	struct layout *layout = known[type];
	const char *field = entry->text;

	if (layout)
		return layout;
	layout = allocated(calloc(1, sizeof(*layout)));
	layout->has_addresses = entry->flags & TT_ENTRY_STACK;
	layout->count = (entry->flags & (TT_ENTRY_PROBE | TT_ENTRY_FORMAT)) == TT_ENTRY_PROBE ?
			entry->nargs : ~0U;
	for (unsigned int i = 0; i < layout->count && layout->count <= MAX_FIELDS; i++, field += 2) {
		field += strlen(field) + 1;
		if (field + 2 > entry->text + entry->len || (u8)*field > TT_AS_ERR_VALUE)
			layout->count = ~0U;
		layout->has_addresses |= *field == TT_AS_SYMBOL;
		layout->field[i] = field;
		if (*field == TT_AS_HEX)
			layout->plain[i] = tt_value_of(field[0], field[1], ~0ULL);
	}
	return known[type] = layout;
}

/* Does @value print as digits alone? Any other value is part of the shape. */
static __always_inline bool is_number(u8 style, u64 value)
{
	if (style == TT_AS_ERR_PTR || style == TT_AS_ERR_VALUE || style == TT_AS_UNSIGNED)
		return value < (u64)-TT_MAX_ERRNO;
	return style == TT_AS_HEX || (tt_style_is_signed(style) && (s64)value >= 0);
}

static size_t string_words(u64 len)
{
	return DIV_ROUND_UP(min_t(u64, len, TT_HIT_STRING_LEN), sizeof(u64));
}

/* The hit's words, which are valid until the next call. */
static __always_inline const u64 *words_of(const struct tt_entry *entry, const struct tt_event *event,
					   unsigned int *nwords)
{
	static u64 room[TT_UNPACKED_WORDS];

	*nwords = tt_id_words(event->id);
	return tt_entry_is_packed(entry) ? tt_hit_unpack(entry, event->word, nwords, room) : event->word;
}

/* Returns the layout of a hit that is whole, or else NULL. */
static __always_inline const struct layout *
take_apart(const struct tt_decoder *decoder, const struct tt_event *event, struct parts *parts)
{
	const struct tt_entry *entry = tt_schema_entry(decoder->schema, tt_id_type(event->id));
	const struct layout *layout = layout_of(entry, tt_id_type(event->id));
	unsigned int head = tt_hit_head_words(entry), nwords, strings = 0;
	const u64 *word = words_of(entry, event, &nwords);
	u64 *number = parts->numbers, *key = parts->key + 2, in_shape = 0;
	u32 faults = word[1] >> TT_HIT_FAULTS_SHIFT;

	if (layout->count > MAX_FIELDS || head + layout->count > nwords)
		return NULL;
	*number++ = tt_hit_pid(word);
	if (entry->flags & TT_ENTRY_RETURN) {
		*number++ = word[2];
		*number++ = word[3];
	}
	for (unsigned int i = 0; i < layout->count; i++) {
		u64 value = word[head + i];
		u8 style;

		if (faults & BIT(i))
			continue;
		if (layout->plain[i]) {
			*number++ = value & layout->plain[i];
			continue;
		}
		style = layout->field[i][0];
		value = tt_value_of(style, layout->field[i][1], value);
		if (is_number(style, value)) {
			*number++ = value;
		} else {
			*key++ = value;
			in_shape |= BIT(i);
			strings += style == TT_AS_STRING ? string_words(value) : 0;
		}
	}
	if (head + layout->count + strings > nwords)
		return NULL;
	for (size_t i = 0; i < strings; i++)
		*key++ = word[head + layout->count + i];
	parts->key[0] = in_shape << 32 | tt_id_type(event->id);
	parts->key[1] = word[1] >> TT_HIT_CONTEXT_SHIFT;
	parts->len = key - parts->key;
	parts->count = number - parts->numbers;
	return layout;
}

bool shape_key(const struct tt_decoder *decoder, const struct tt_event *event, struct parts *parts)
{
	const struct layout *layout = take_apart(decoder, event, parts);

	return layout && !layout->has_addresses;
}

static void put(struct tt_line *line, const char *text)
{
	tt_line_put(line, text, strlen(text));
}

/* Have the decoder print a made-up hit with only @field, or with NULL only a call chain. */
static void put_part(struct tt_line *line, const char *field, bool fault, const u64 *words,
		     size_t count)
{
	static union { struct tt_entry entry; char room[sizeof(struct tt_entry) + TT_MAX_TEXT + 2]; } one;
	static struct tt_event event;
	char text[TT_LINE_MAX], *own = text + strlen(" pid=0");
	struct tt_line part = { text, text, text + sizeof(text), .decoder = line->decoder, &event };

	one.entry = (struct tt_entry){ .flags = field ? 0 : TT_ENTRY_STACK, .nargs = !!field };
	if (field) {
		one.entry.len = 3 + strnlen(field + 2, TT_MAX_TEXT - 3);
		memcpy(one.entry.text + 1, field, one.entry.len);
	}
	event.id = TT_HIT_HEAD_WORDS + count;
	event.word[0] = line->event->word[0];
	event.word[1] = (u64)fault << TT_HIT_FAULTS_SHIFT;
	memcpy(&event.word[TT_HIT_HEAD_WORDS], words, count * sizeof(u64));
	tt_line_hit(&part, &one.entry);
	*own = '\t';
	tt_line_put(line, own, part.pos - own);
}

static void put_hit(struct tt_line *line, const struct tt_entry *entry, const struct layout *layout)
{
	unsigned int nwords;
	const u64 *word = words_of(entry, line->event, &nwords), *arg = word + tt_hit_head_words(entry);
	const u64 *rest = arg + layout->count;

	tt_line_text(line, entry->text, strlen(entry->text));
	put(line, "\tpid=" DECIMAL);
	if (entry->flags & TT_ENTRY_RETURN)
		put(line, "\tdur=" DECIMAL "\tsp=" HEX);
	for (unsigned int i = 0; i < layout->count; i++) {
		const char *field = layout->field[i];
		u64 value[1 + TT_HIT_STRING_LEN / sizeof(u64)] = { tt_value_of(field[0], field[1], arg[i]) };
		bool fault = word[1] >> TT_HIT_FAULTS_SHIFT & BIT(i);
		size_t more = *field == TT_AS_STRING && !fault ? string_words(*value) : 0;

		if (!fault && is_number(*field, *value)) {
			put(line, "\t");
			tt_line_text(line, field + 2, strlen(field + 2));
			put(line, *field == TT_AS_HEX || *field == TT_AS_ERR_PTR ? "=" HEX : "=" DECIMAL);
		} else {
			memcpy(value + 1, rest, more * sizeof(u64));
			put_part(line, field, fault, value, 1 + more);
			rest += more;
		}
	}
	if (entry->flags & TT_ENTRY_STACK)
		put_part(line, NULL, false, rest, word + nwords - rest);
}

/* A message has no fields. Its numbers are those that stand alone, and can be printed back. */
static void put_message(struct tt_line *line, struct parts *parts)
{
	char whole[TT_LINE_MAX], *text;

	whole[tt_decode_event(line->decoder, line->event, whole, sizeof(whole)) - 1] = '\0';
	parts->count = 0;
	for (text = strchr(whole, ']') + 2; *text;) {
		if (isdigit(*text) && strchr(" =:(", text[-1])) {
			bool is_hex = text[0] == '0' && text[1] == 'x';
			char *digits = text + 2 * is_hex;
			size_t len = strspn(digits, is_hex ? "0123456789abcdef" : "0123456789");
			u8 next = digits[len];

			if (len && len <= (is_hex ? 16 : 18) && (len == 1 || *digits != '0') &&
			    next < 0x80 && !isalnum(next) && next != '_') {
				parts->numbers[parts->count++] = strtoull(digits, &text, is_hex ? 16 : 10);
				*line->pos++ = is_hex ? *HEX : *DECIMAL;
				continue;
			}
		}
		*line->pos++ = *text++;
	}
}

bool shape_of(const struct tt_decoder *decoder, const struct tt_event *event, struct parts *parts)
{
	const struct tt_entry *entry = tt_schema_entry(decoder->schema, tt_id_type(event->id));
	const struct layout *layout = take_apart(decoder, event, parts);
	char *shape = (char *)parts->key, *body = shape + 4;
	struct tt_line line = { body, body, body + MAX_HIT, .decoder = decoder, event };

	memcpy(shape, (char[]){ '0' + tt_producer_of(entry), '\t',
				'0' + tt_context_of(entry, event->word), '\t' }, body - shape);
	if (event->cpu == TT_PROGRAM_CPU)
		*shape = '0' + BY_PROGRAM;
	if (layout)
		put_hit(&line, entry, layout);
	if (!layout || line.cut) {
		line.pos = body;
		put_message(&line, parts);
	}
	memset(line.pos, 0, 1 + sizeof(u64));
	parts->len = DIV_ROUND_UP(line.pos + 1 - shape, sizeof(u64));
	return layout && !line.cut;
}
