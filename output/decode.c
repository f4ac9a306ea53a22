// SPDX-License-Identifier: GPL-2.0
/* A probe's hit as text. probe_event.h has the layout, which is checked, not trusted. */
#include <linux/kernel.h>
#include <linux/string.h>

#include "probe/event.h"
#include "probe/registry.h"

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

static void put_text(struct tt_line *line, const char *text)
{
	tt_line_text(line, text, strlen(text));
}

static bool put_string(struct tt_line *line, struct words *words, u64 len)
{
	size_t shown = min_t(u64, len, TT_HIT_STRING_LEN);
	const char *text = (const char *)take(words, DIV_ROUND_UP(shown, sizeof(u64)));

	if (!text)
		return false;
	put_text(line, "\"");
	for (size_t i = 0; i < shown; i++) {
		if (text[i] == '"' || text[i] == '\\')
			put_text(line, "\\");
		tt_line_text(line, &text[i], 1);
	}
	put_text(line, len > shown ? "\"..." : "\"");
	return true;
}

static bool put_args(struct tt_line *line, const struct tt_label *label,
		     struct words *words, u64 faults)
{
	static const char * const formats[] = {
		[TT_AS_UNSIGNED] = "%llu", [TT_AS_SIGNED] = "%lld", [TT_AS_HEX] = "0x%llx",
	};
	const u64 *values = take(words, label->nargs);

	if (!values)
		return false;
	for (unsigned int i = 0; i < label->nargs; i++) {
		const struct tt_field *field = &label->fields[i];

		put_text(line, " ");
		put_text(line, field->name);
		put_text(line, "=");
		if (faults & BIT_ULL(i))
			put_text(line, "(fault)");
		else if (field->style != TT_AS_STRING)
			tt_line_format(line, formats[field->style], &values[i], 1);
		else if (!put_string(line, words, values[i]))
			return false;
	}
	return true;
}

static void put_stack(struct tt_line *line, struct words *words)
{
	for (unsigned int i = 0; i < TT_HIT_FRAMES && words->next < words->end; i++)
		tt_line_format(line, i ? "<%pS" : " stack=%pS", words->next++, 1);
	if (words->next < words->end)
		put_text(line, "<...");
}

/* Returns false if the words do not fit their label. */
static bool put_hit(struct tt_line *line, struct words *words)
{
	const u64 *head = take(words, 2), *call;
	const struct tt_label *label;
	u64 pid, faults = 0;

	label = head ? tt_label_find(head[1] >> TT_HIT_LABEL_SHIFT) : NULL;
	if (!label)
		return false;
	pid = head[1] & TT_HIT_PID;
	put_text(line, label->name);
	tt_line_format(line, " pid=%llu", &pid, 1);

	if (head[1] & TT_HIT_FAULTS) {
		if (words->next == words->end)
			return false;
		faults = *--words->end;
	}
	if (label->is_return) {
		call = take(words, 2);
		if (!call)
			return false;
		tt_line_format(line, " dur=%llu sp=0x%llx", call, 2);
	}
	if (!put_args(line, label, words, faults))
		return false;
	if (label->has_stack)
		put_stack(line, words);
	return true;
}

void tt_probe_format(struct tt_line *line, const struct tt_event *event)
{
	struct words words = {
		.next = event->word,
		.end = event->word + min_t(size_t, tt_id_words(event->id), TT_MAX_WORDS),
	};

	rcu_read_lock();
	if (!put_hit(line, &words))
		put_text(line, "<damaged probe hit>");
	rcu_read_unlock();
}
