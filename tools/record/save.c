// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "common/decode/decode.h"
#include "common/decode/digits.h"
#include "record/save.h"

#define READ_SIZE	65535
#define COUNTS_START	"# events: shown="

static ssize_t write_out(void *out, const char *data, size_t len)
{
	return output_write(out, data, len) ? len : 0;
}

/* Write the samples up to the time @ticks. */
static void put_samples(FILE *file, struct sample **samples, u64 ticks)
{
	for (struct sample *s; (s = *samples) && s->ticks <= ticks; *samples = sample_free(s)) {
		char line[TT_LINE_MAX], *end = stpcpy(tt_decimal(line, s->ticks), " [C0");

		end = stpcpy(tt_decimal(end - (s->cpu > 9), s->cpu), "] ");
		end = stpcpy(mempcpy(end, s->message, s->len), "\n");
		fwrite(line, 1, end - line, file);
	}
}

/* Write the whole lines from @text to @end, with the samples that belong among them. */
static void put_lines(FILE *file, char *text, char *end, struct sample **samples, u64 shown)
{
	for (char *line = text; *samples && line < end; line = strchr(line, '\n') + 1) {
		u64 ticks = 0;

		for (const char *c = line; *c >= '0' && *c <= '9'; c++)
			ticks = 10 * ticks + *c - '0';
		if (ticks >= (*samples)->ticks) {
			fwrite(text, 1, line - text, file);
			put_samples(file, samples, ticks);
			text = line;
		} else if (!ticks && starts_with(line, COUNTS_START)) {
			fprintf(file, "%.*s" COUNTS_START "%llu", (int)(line - text), text, shown);
			text = strchr(line + strlen(COUNTS_START), ' ');
		}
	}
	fwrite(text, 1, end - text, file);
}

int save_trace(struct recording *recording, struct text *text, struct output *out)
{
	static const cookie_io_functions_t writer = { .write = write_out };
	FILE *file = allocated(fopencookie(out, "w", writer));
	bool is_first = true;
	char lines[READ_SIZE + 1];
	ssize_t len;

	while ((len = TEMP_FAILURE_RETRY(read(recording->fd, lines, READ_SIZE))) > 0 && !ferror(file)) {
		lines[len] = '\0';
		text->has_mark |= is_first && strstr(lines, "] " FREEZE_MARK "\n");
		put_lines(file, lines, lines + len, &text->samples, text->shown);
		is_first = false;
	}
	put_samples(file, &text->samples, UINT64_MAX);
	fwrite(text->notes, 1, text->notes_size, file);
	len = ferror(file) ? -1 : len;
	if (fclose(file) || len < 0 || !output_commit(out))
		return fail("cannot save the trace to %s: %m", out->name);
	return 0;
}
