// SPDX-License-Identifier: GPL-2.0
/*
 * Putting numbers back into shapes and other templates, as Python's % does but
 * much sooner. scripts/timetrace/texts.py makes the requests. The answer to
 * each is pieces of text, each after its length, and then a length of 0.
 */
#include <fcntl.h>
#include <unistd.h>

#include "columns/fill.h"
#include "columns/shape.h"
#include "common/decode/digits.h"
#include "util.h"

#define PIECE	(1 << 18)

/* The numbers follow, then the rows, and then the templates, each with a NUL. */
struct request {
	size_t numbers;
	size_t rows;
	size_t bytes;
};

/* Print this template with the numbers from @first on. */
struct row {
	u32 template;
	u32 first;
};

/* Some text of a template, and the byte behind it: a NUL, or one that stands for a number. */
struct run {
	const char *text;
	size_t len;
};

static void answer(char *start, size_t len)
{
	write_all(STDOUT_FILENO, memcpy(start - sizeof(len), &len, sizeof(len)), sizeof(len) + len);
}

static char *put_number(char *to, char how, u64 value)
{
	if (how == *DECIMAL)
		return tt_decimal(to, value);
	if (how == *HEX)
		return tt_binary(mempcpy(to, "0x", 2), value, 4, "0123456789abcdef");
	*to = '0' + value / 100 % 10;
	return tt_two_digits(to + 1, value % 100);
}

static bool fill(const struct request *request, const u64 *numbers)
{
	const struct row *rows = (const void *)(numbers + request->numbers);
	const char *text = (const char *)(rows + request->rows), *end = text + request->bytes;
	struct run *runs = allocated(malloc((request->bytes + 1) * sizeof(*runs))), *run = runs;
	struct run **templates = allocated(malloc((request->bytes + 1) * sizeof(*templates)));
	char *buffer = allocated(malloc(2 * PIECE + request->bytes));
	char *start = buffer + sizeof(size_t), *to = start;
	size_t count = 0, done;

	for (templates[0] = run; text < end; text++) {
		*run = (struct run){ text, strcspn(text, DECIMAL HEX THREE_DIGITS) };
		text += run++->len;
		if (!*text)
			templates[++count] = run;
	}
	for (done = 0; done < request->rows; done++) {
		const struct row *row = &rows[done];
		size_t next = row->first;

		if (row->template >= count || next + (templates[row->template + 1] -
						      templates[row->template]) > request->numbers + 1)
			break;
		for (run = templates[row->template];; run++) {
			if (to - start > PIECE) {
				answer(start, to - start);
				to = start;
			}
			to = mempcpy(to, run->text, run->len);
			if (!run->text[run->len])
				break;
			to = put_number(to, run->text[run->len], numbers[next++]);
		}
	}
	if (to > start)
		answer(start, to - start);
	free(buffer);
	free(templates);
	free(runs);
	return done == request->rows;
}

int fill_templates(void)
{
	struct request request;
	char *data = NULL;

	fcntl(STDOUT_FILENO, F_SETPIPE_SZ, 4 * PIECE);
	while (fread(&request, sizeof(request), 1, stdin)) {
		size_t size = request.numbers * sizeof(u64) + request.rows * sizeof(struct row) +
			      request.bytes;

		if ((request.numbers | request.rows | request.bytes) > INT32_MAX)
			break;
		data = allocated(realloc(data, size + 1));
		data[size] = '\0';
		if (fread(data, 1, size, stdin) < size || !fill(&request, (u64 *)data))
			break;
		write_all(STDOUT_FILENO, (char *)&(size_t){ 0 }, sizeof(size_t));
	}
	free(data);
	return feof(stdin) ? 0 : fail("--columns: a request makes no sense");
}
