// SPDX-License-Identifier: GPL-2.0
/*
 * Putting numbers back into shapes and other templates, as Python's % does but
 * much sooner. scripts/timetrace/texts.py sends requests to standard input, a
 * socket, and gets the length of each text back. The text itself is at the start
 * of standard output, a file that both map, since a pipe would take longer than all the rest.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "columns/fill.h"
#include "columns/shape.h"
#include "common/decode/digits.h"
#include "util.h"

#define GROWTH	(1 << 20)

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

static char *put_number(char *to, char how, u64 value)
{
	if (how == *DECIMAL)
		return tt_decimal(to, value);
	if (how == *HEX)
		return tt_binary(mempcpy(to, "0x", 2), value, 4, "0123456789abcdef");
	*to = '0' + value / 100 % 10;
	return tt_two_digits(to + 1, value % 100);
}

/* Standard output, mapped. */
static char *output;
static size_t room;

static bool grow(size_t size)
{
	if (output)
		munmap(output, room);
	room = size + GROWTH;
	output = mmap(NULL, room, PROT_READ | PROT_WRITE, MAP_SHARED, STDOUT_FILENO, 0);
	return output != MAP_FAILED && !ftruncate(STDOUT_FILENO, room);
}

/* Returns the text's length; or -1 if the request makes no sense, or there is no room. */
static ssize_t fill(const struct request *request, const u64 *numbers)
{
	const struct row *rows = (const void *)(numbers + request->numbers);
	const char *text = (const char *)(rows + request->rows), *end = text + request->bytes;
	struct run *runs = allocated(malloc((request->bytes + 1) * sizeof(*runs))), *run = runs;
	struct run **templates = allocated(malloc((request->bytes + 1) * sizeof(*templates)));
	size_t count = 0, done, len = 0;

	for (templates[0] = run; text < end; text++) {
		*run = (struct run){ text, strcspn(text, DECIMAL HEX THREE_DIGITS) };
		text += run++->len;
		if (!*text)
			templates[++count] = run;
	}
	for (done = 0; done < request->rows && rows[done].template < count; done++) {
		struct run **template = &templates[rows[done].template];
		size_t gaps = template[1] - template[0] - 1;
		size_t most = len + request->bytes + gaps * TT_MAX_DIGITS;
		const u64 *number = numbers + rows[done].first;
		char *to;

		if (rows[done].first + gaps > request->numbers || (most > room && !grow(most)))
			break;
		to = output + len;
		for (run = *template; gaps--; run++)
			to = put_number(mempcpy(to, run->text, run->len), run->text[run->len], *number++);
		len = (char *)mempcpy(to, run->text, run->len) - output;
	}
	free(templates);
	free(runs);
	return done == request->rows ? (ssize_t)len : -1;
}

int fill_templates(void)
{
	struct request request;
	char *data = NULL;

	while (fread(&request, sizeof(request), 1, stdin)) {
		size_t size = request.numbers * sizeof(u64) + request.rows * sizeof(struct row) +
			      request.bytes;
		ssize_t len;

		if ((request.numbers | request.rows | request.bytes) > INT32_MAX)
			break;
		data = allocated(realloc(data, size + 1));
		data[size] = '\0';
		len = fread(data, 1, size, stdin) == size ? fill(&request, (u64 *)data) : -1;
		if (len < 0)
			break;
		write_all(STDIN_FILENO, (char *)&len, sizeof(len));
	}
	free(data);
	return feof(stdin) || ferror(stdin) ? 0 : fail("--columns: cannot carry out a request");
}
