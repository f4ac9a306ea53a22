// SPDX-License-Identifier: GPL-2.0
#include "added/text.h"
#include "common/decode/digits.h"
#include "print.h"

#define COUNTS_START	"# events: "

static void put_event(FILE *file, const struct added_event *e)
{
	char line[TT_LINE_MAX], *end = stpcpy(tt_decimal(line, e->ticks), " [C0");

	end = stpcpy(tt_decimal(end - (e->cpu > 9), e->cpu), "] ");
	end = mempcpy(end, e->message, e->len);
	*end++ = '\n';
	fwrite(line, 1, end - line, file);
}

void added_put(FILE *file, struct added_event **list, u64 ticks)
{
	for (struct added_event *e; (e = *list) && e->ticks <= ticks; *list = added_event_free(e)) {
		if (e->kind == TT_RECORD_EVENTS)
			put_event(file, e);
		else if (e->kind == TT_RECORD_LOST)
			print_note(file, &(struct tt_note){ e->kind, .lost = { e->cpu, e->number } });
		else
			print_note(file, &(struct tt_note){
				e->kind, .task.pid = e->number, .text = { e->message },
			});
	}
}

void added_put_among(FILE *file, char *text, char *end, struct added_event **list,
		     const struct tt_counts *counts)
{
	for (char *line = text; line < end; line = strchr(line, '\n') + 1) {
		u64 ticks = 0;

		for (const char *c = line; *c >= '0' && *c <= '9'; c++)
			ticks = 10 * ticks + *c - '0';
		if (ticks && !*list)
			break;
		if (ticks && ticks >= (*list)->ticks) {
			fwrite(text, 1, line - text, file);
			added_put(file, list, ticks);
			text = line;
		} else if (!ticks && starts_with(line, COUNTS_START)) {
			fwrite(text, 1, line - text, file);
			print_note(file, &(struct tt_note){ TT_RECORD_COUNTS, .counts = *counts });
			text = strchr(line, '\n') + 1;
		}
	}
	fwrite(text, 1, end - text, file);
}
