// SPDX-License-Identifier: GPL-2.0
/* A probe's hit as text. common/event.h has the layout of its words. */
#include <linux/math.h>
#include <linux/minmax.h>

#include "common/decode/format.h"
#include "common/decode/hit.h"

/* The words of a hit that are yet to be printed. */
struct words {
	const u64 *next;
	const u64 *end;
};

/* The next @count words, or NULL if there are not so many. */
static const u64 *take(struct words *words, u64 count)
{
	if (count > (u64)(words->end - words->next))
		return NULL;
	words->next += count;
	return words->next - count;
}

/* Append @text, and return what follows its NUL. */
static const char *put_text(struct tt_line *line, const char *text)
{
	while (*text)
		tt_line_char(line, *text++);
	return text + 1;
}

void tt_line_quoted(struct tt_line *line, const char *text, size_t most)
{
	tt_line_char(line, '"');
	for (size_t i = 0; i < most && text[i]; i++) {
		if (text[i] == '"' || text[i] == '\\')
			tt_line_char(line, '\\');
		tt_line_char(line, text[i]);
	}
	tt_line_char(line, '"');
}

static size_t string_words(u64 len)
{
	return DIV_ROUND_UP(min_t(u64, len, TT_HIT_STRING_LEN), sizeof(u64));
}

static bool put_string(struct tt_line *line, struct words *words, u64 len)
{
	const char *text = (const char *)take(words, string_words(len));

	if (!text)
		return false;
	tt_line_quoted(line, text, min_t(u64, len, TT_HIT_STRING_LEN));
	if (len > TT_HIT_STRING_LEN)
		put_text(line, "...");
	return true;
}

static void put_syscall(struct tt_line *line, u64 value)
{
	const char *name = value < TT_SCHEMA_SYSCALLS ? line->decoder->schema->syscalls[value] : "";

	if (*name)
		tt_line_text(line, name, strnlen(name, TT_SYSCALL_NAME_SIZE));
	else if ((s32)value == -1)
		tt_line_text(line, "unknown", strlen("unknown"));
	else
		tt_line_format(line, value & TT_SYSCALL_COMPAT ? "compat_%d" : "%d", &value, 1);
}

static void put_character(struct tt_line *line, u8 c)
{
	tt_line_char(line, '\'');
	if (c == '\'' || c == '\\')
		tt_line_char(line, '\\');
	if (c > '~' || c == ' ')
		tt_line_escape(line, c);
	else
		tt_line_char(line, c);
	tt_line_char(line, '\'');
}

static bool put_value(struct tt_line *line, struct words *words, u8 style, u64 value)
{
	switch (style) {
	case TT_AS_UNSIGNED:
		tt_line_format(line, "%llu", &value, 1);
		return true;
	case TT_AS_SIGNED:
		tt_line_format(line, "%lld", &value, 1);
		return true;
	case TT_AS_HEX:
		tt_line_format(line, "0x%llx", &value, 1);
		return true;
	case TT_AS_STRING:
		return put_string(line, words, value);
	case TT_AS_ERRNO:
	case TT_AS_ANY_ERRNO:
		tt_line_format(line, value >= (u64)-TT_MAX_ERRNO ? "%pe" : "%lld", &value, 1);
		return true;
	case TT_AS_ERR_PTR:
		tt_line_format(line, value >= (u64)-TT_MAX_ERRNO ? "%pe" : "0x%llx", &value, 1);
		return true;
	case TT_AS_ERR_VALUE:
		tt_line_format(line, value >= (u64)-TT_MAX_ERRNO ? "%pe" : "%llu", &value, 1);
		return true;
	case TT_AS_SYMBOL:
		tt_line_format(line, "%ps", &value, 1);
		return true;
	case TT_AS_CHAR:
		put_character(line, value);
		return true;
	case TT_AS_SYSCALL:
		put_syscall(line, value);
		return true;
	}
	return false;
}

/* @field is where the entry's text describes the first argument. */
static bool put_args(struct tt_line *line, const struct tt_entry *entry, const char *field,
		     struct words *words, u32 faults)
{
	const u64 *values = take(words, entry->nargs);

	if (!values)
		return false;
	for (unsigned int i = 0; i < entry->nargs; i++, faults >>= 1) {
		u8 style, size;

		if (field + 2 > entry->text + entry->len)
			return false;
		style = *field++;
		size = *field++;
		tt_line_char(line, ' ');
		field = put_text(line, field);
		tt_line_char(line, '=');
		if (faults & 1)
			put_text(line, "(fault)");
		else if (!put_value(line, words, style, tt_value_of(style, size, values[i])))
			return false;
	}
	return true;
}

static void put_stack(struct tt_line *line, struct words *words)
{
	for (unsigned int i = 0; i < TT_HIT_FRAMES && words->next < words->end &&
	     *words->next != TT_HIT_FRAME_CUT; i++)
		tt_line_format(line, i ? "<%pS" : " stack=%pS", words->next++, 1);
	if (words->next < words->end)
		put_text(line, "<...");
}

/*
 * Returns the word at which a packed hit's arguments end, or %TT_MAX_WORDS if @entry is damaged.
 * Those that lie in the @nwords at @word go to @values.
 */
static unsigned int unpack_args(const struct tt_entry *entry, const u64 *word, unsigned int nwords,
				u64 *values)
{
	const char *field = entry->text;
	unsigned int end = TT_PACKED_START, byte;

	for (unsigned int i = 0; i < entry->nargs; i++, field += 2) {
		field += strlen(field) + 1;
		if (field + 2 > entry->text + entry->len || !field[1] || (u8)field[1] > sizeof(u64))
			return TT_MAX_WORDS;
		byte = tt_packed_place(&end, field[1]);
		if (byte / 8 < nwords)
			values[i] = word[byte / 8] >> byte % 8 * 8;
	}
	return DIV_ROUND_UP(end, sizeof(u64));
}

unsigned int tt_hit_args_end(const struct tt_entry *entry)
{
	return entry->is_packed ? unpack_args(entry, NULL, 0, NULL) :
				  tt_hit_head_words(entry) + entry->nargs;
}

const u64 *tt_hit_unpack(const struct tt_entry *entry, const u64 *word, unsigned int *nwords,
			 u64 room[TT_UNPACKED_WORDS])
{
	unsigned int count = TT_HIT_HEAD_WORDS + entry->nargs, end = TT_MAX_WORDS;

	if (count <= TT_UNPACKED_WORDS)
		end = unpack_args(entry, word, *nwords, room + TT_HIT_HEAD_WORDS);
	if (end == TT_MAX_WORDS || end > *nwords || count + *nwords - end > TT_UNPACKED_WORDS) {
		*nwords = 0;
		return word;
	}
	room[0] = word[0];
	room[1] = (u32)word[1];
	while (end < *nwords)
		room[count++] = word[end++];
	*nwords = count;
	return room;
}

bool tt_line_hit(struct tt_line *line, const struct tt_entry *entry)
{
	unsigned int nwords = tt_id_words(line->event->id);
	const u64 *head = line->event->word, *call;
	u64 room[TT_UNPACKED_WORDS];
	struct words words;
	const char *fields;

	if (entry->is_packed)
		head = tt_hit_unpack(entry, head, &nwords, room);
	words = (struct words){ head, head + nwords };
	if (!take(&words, TT_HIT_HEAD_WORDS))
		return false;
	fields = put_text(line, entry->text);
	tt_line_format(line, " pid=%u", &(u64){ tt_hit_pid(head) }, 1);

	if (entry->flags & TT_ENTRY_RETURN) {
		call = take(&words, 2);
		if (!call)
			return false;
		tt_line_format(line, " dur=%llu sp=0x%llx", call, 2);
	}
	if (!put_args(line, entry, fields, &words, head[1] >> TT_HIT_FAULTS_SHIFT))
		return false;
	if (entry->flags & TT_ENTRY_STACK)
		put_stack(line, &words);
	return true;
}

unsigned int tt_hit_scan(const struct tt_entry *entry, const u64 *word, unsigned int nwords,
			 u32 *symbols)
{
	const char *field = entry->text + strlen(entry->text) + 1;
	unsigned int first = tt_hit_head_words(entry), end = first + entry->nargs;
	u32 faults;

	*symbols = 0;
	if (end > nwords || entry->is_packed)
		return nwords;
	faults = word[1] >> TT_HIT_FAULTS_SHIFT;
	for (unsigned int i = 0; i < min_t(u8, entry->nargs, 32) &&
	     field + 2 <= entry->text + entry->len; i++, field += 2 + strlen(field + 2) + 1) {
		if (faults & BIT(i))
			continue;
		if (field[0] == TT_AS_STRING)
			end += string_words(tt_value_of(field[0], field[1], word[first + i]));
		if (field[0] == TT_AS_SYMBOL)
			*symbols |= BIT(i);
	}
	return min(end, nwords);
}
