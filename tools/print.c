// SPDX-License-Identifier: GPL-2.0
/* tt print: a binary trace as text. */
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "binary/read.h"
#include "print.h"
#include "verbs.h"

void print_event(FILE *out, const struct tt_decoder *decoder, const struct tt_event *event)
{
	char line[TT_LINE_MAX];

	fwrite_unlocked(line, 1, tt_decode_event(decoder, event, line, sizeof(line)), out);
}

void print_note(FILE *out, const struct tt_note *note)
{
	char line[TT_LINE_MAX];

	if (note->kind == TT_RECORD_COMMENT)
		fputs(note->text[0], out);
	if (note->kind == TT_RECORD_MACHINE)
		fwrite(line, 1, tt_rate_line(line, note->machine.hz), out);
	fwrite(line, 1, tt_note_line(line, sizeof(line), note), out);
}

static void on_event(struct sink *sink, const struct tt_decoder *decoder, const struct tt_event *event)
{
	print_event(stdout, decoder, event);
}

static void on_note(struct sink *sink, const struct tt_note *note)
{
	print_note(stdout, note);
}

int print_trace(int fd, const char *name)
{
	return binary_read(fd, name, &(struct sink){ on_event, on_note });
}

static void do_nothing(int number)
{
}

int print_main(const struct options *options)
{
	static char buffer[1 << 16];
	const char *path = options->inputs[0];
	bool is_stdin = !strcmp(path, "-");
	int fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return -fail("cannot open %s: %m", path);
	if (isatty(fd))
		return -fail("a binary trace cannot come from a terminal; name a file, or use a pipe");
	/* Ctrl-C reaches the tt that writes the pipe too, and the end of its trace is yet to come. */
	if (S_ISFIFO(status.st_mode))
		sigaction(SIGINT, &(struct sigaction){ .sa_handler = do_nothing,
						       .sa_flags = SA_RESETHAND | SA_RESTART }, NULL);
	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	return -print_trace(fd, is_stdin ? "standard input" : path);
}
