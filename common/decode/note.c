// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <linux/minmax.h>

#include "common/decode/format.h"
#include "common/decode/hit.h"
#include "common/decode/note.h"

static const u8 words_in[TT_RECORD_KINDS] = {
	[TT_RECORD_MACHINE] = 2, [TT_RECORD_CLOCKS] = 6, [TT_RECORD_RECORDING] = 2,
	[TT_RECORD_TASK] = 2, [TT_RECORD_COST] = 6, [TT_RECORD_SYMBOL] = 3,
};

char *tt_note_pack(char *to, const struct tt_note *note)
{
	struct tt_record_head *head = (struct tt_record_head *)to;
	size_t len = words_in[note->kind] * sizeof(u64);

	to = memcpy(head + 1, note->word, len) + len;
	for (int i = 0; i < TT_NOTE_TEXTS && note->text[i]; i++) {
		len = strnlen(note->text[i], TT_NOTE_TEXT_SIZE - 1);
		to = memcpy(to, note->text[i], len) + len;
		*to++ = '\0';
	}
	return tt_record_seal(head, to, note->kind, words_in[note->kind]);
}

bool tt_note_unpack(struct tt_note *note, const struct tt_record_head *head, const char *data)
{
	size_t size = head->size - sizeof(*head), at = head->nwords * sizeof(u64);

	*note = (struct tt_note){ head->kind, .text = { "", "", "", "" } };
	if (at > size || (at < size && data[size - 1]))
		return false;
	memcpy(note->word, data, min(at, sizeof(note->word)));
	for (int i = 0; i < TT_NOTE_TEXTS && at < size; i++) {
		note->text[i] = data + at;
		at += strlen(data + at) + 1;
	}
	return true;
}

size_t tt_rate_line(char *buf, u64 hz)
{
	return sprintf(buf, "cpu_khz: %llu\n", (hz + 500) / 1000);
}

static void put(struct tt_line *line, const char *text)
{
	tt_line_text(line, text, strlen(text));
}

/* A name from elsewhere, made fit to be a value: one word of plain characters. */
static void put_word(struct tt_line *line, const char *key, const char *name, size_t most)
{
	put(line, key);
	if (!*name)
		put(line, "unknown");
	for (size_t i = 0; i < most && name[i]; i++)
		tt_line_char(line, name[i] > ' ' && name[i] <= '~' ? name[i] : '_');
}

static void put_machine(struct tt_line *line, const struct tt_note *note)
{
	put_word(line, "# timetrace: version=1 host=", note->text[0], __NEW_UTS_LEN);
	put_word(line, " arch=", note->text[1], __NEW_UTS_LEN);
	put_word(line, " kernel=", note->text[2], __NEW_UTS_LEN);
	tt_line_format(line, " cpus=%llu", &note->machine.cpus, 1);
	tt_line_format(line, " hz=%llu", &note->machine.hz, 1);
	if (*note->text[3])
		put_word(line, " boot=", note->text[3], __NEW_UTS_LEN);
}

/* A probe that was never hit has no line, unless that shows what no task has done. */
static void put_cost(struct tt_line *line, const struct tt_note *note)
{
	static const char * const formats[] = { " hit_ps=%llu", " inside_ps=%llu", " rejected_ps=%llu" };
	const struct tt_cost_note *cost = &note->cost;
	const u64 ps[] = { cost->hit_ps, cost->inside_ps, cost->rejected_ps };

	if (!cost->is_whole && (cost->hits == TT_UNCOUNTED ? !cost->hit_ps : !cost->hits && !cost->missed))
		return;
	put_word(line, "# cost: name=", note->text[0], TT_NOTE_TEXT_SIZE);
	if (cost->hits != TT_UNCOUNTED)
		tt_line_format(line, " hits=%llu missed=%llu", note->word, 2);
	for (size_t i = 0; i < ARRAY_SIZE(ps); i++)
		if (ps[i])
			tt_line_format(line, formats[i], &ps[i], 1);
}

/* A part of a crash's dump has only the name. */
static void put_recording(struct tt_line *line, const struct tt_note *note)
{
	bool has_name = note->text[0] && *note->text[0];

	if (note->recording.began || !has_name)
		tt_line_format(line, " began=%llu", &note->recording.began, 1);
	if (has_name)
		put_word(line, " name=", note->text[0], TT_RECORDING_NAME_LEN);
}

static const char *format_of(unsigned int kind)
{
	switch (kind) {
	case TT_RECORD_CLOCKS:
		return "# clock: ticks=%llu mono_raw=%llu mono=%llu real=%llu sched_clock=%llu local_clock=%llu";
	case TT_RECORD_COUNTS:
		return "# events: shown=%llu overwritten=%llu trimmed=%llu dropped=%llu torn=%llu missed=%llu";
	case TT_RECORD_RECORDING:
		return "# recording:";
	case TT_RECORD_TASK:
		return "# task: pid=%llu comm=";
	case TT_RECORD_INCOMPLETE:
		return "# incomplete: ";
	case TT_RECORD_LOST:
		return "# lost: cpu=%llu events=%llu";
	case TT_NOTE_LATE:
		return "# late: cpu=%llu ticks=%llu";
	}
	return "";
}

size_t tt_note_line(char *buf, size_t size, const struct tt_note *note)
{
	struct tt_line line = { .start = buf, .pos = buf, .end = buf + size - 1 };

	tt_line_format(&line, format_of(note->kind), note->word, TT_NOTE_WORDS);
	if (note->kind == TT_RECORD_MACHINE)
		put_machine(&line, note);
	else if (note->kind == TT_RECORD_COST)
		put_cost(&line, note);
	else if (note->kind == TT_RECORD_TASK)
		tt_line_quoted(&line, note->text[0], TT_NOTE_TEXT_SIZE);
	else if (note->kind == TT_RECORD_INCOMPLETE)
		put(&line, note->text[0]);
	else if (note->kind == TT_RECORD_RECORDING)
		put_recording(&line, note);
	else if (note->kind == TT_RECORD_LOST && note->lost.until)
		tt_line_format(&line, " until=%llu", &note->lost.until, 1);

	if (line.pos != buf)
		*line.pos++ = '\n';
	return line.pos - buf;
}
