// SPDX-License-Identifier: GPL-2.0
#include "added/text.h"
#include "record/save.h"

#define READ_SIZE	65535

static ssize_t write_out(void *out, const char *data, size_t len)
{
	return output_write(out, data, len) ? len : 0;
}

int save_trace(struct recording *recording, struct text *text, struct output *out)
{
	static const cookie_io_functions_t writer = { .write = write_out };
	FILE *file = allocated(fopencookie(out, "w", writer));
	bool is_first = true;
	char lines[READ_SIZE + 1];
	ssize_t len;

	while ((len = recording_read(recording, lines, READ_SIZE)) > 0 && !ferror(file)) {
		lines[len] = '\0';
		text->has_mark |= is_first && strstr(lines, "] " FREEZE_MARK "\n");
		added_put_among(file, lines, lines + len, &text->added, text->counts);
		is_first = false;
	}
	added_put(file, &text->added, NEVER);
	fwrite(text->notes, 1, text->notes_size, file);
	len = ferror(file) ? -1 : len;
	if (fclose(file) || len < 0 || !output_commit(out))
		return fail("cannot save the trace to %s: %m", out->name);
	return 0;
}
