// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util.h"

static void vnote(const char *fmt, va_list args)
{
	fflush(stdout);
	fputs("tt: ", stderr);
	vfprintf(stderr, fmt, args);
	fputc('\n', stderr);
}

void note(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vnote(fmt, args);
	va_end(args);
}

void die(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vnote(fmt, args);
	va_end(args);
	exit(1);
}

char *format(const char *fmt, ...)
{
	va_list args;
	char *text;
	int len;

	va_start(args, fmt);
	len = vasprintf(&text, fmt, args);
	va_end(args);
	if (len < 0)
		die("out of memory");
	return text;
}

void *resize(void *array, size_t count, size_t size)
{
	size_t room = 1;

	/* Sizes double, so that appending one at a time seldom copies. */
	while (room < count)
		room *= 2;
	array = reallocarray(array, room, size);
	if (!array)
		die("out of memory");
	return array;
}

char *read_file(const char *path)
{
	const size_t chunk = 65536;
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char *text = NULL;
	size_t len = 0;
	ssize_t got;

	if (fd < 0)
		return NULL;
	do {
		text = resize(text, len + chunk + 1, 1);
		got = TEMP_FAILURE_RETRY(read(fd, text + len, chunk));
		len += got > 0 ? got : 0;
	} while (got > 0);
	close(fd);

	if (got < 0) {
		free(text);
		return NULL;
	}
	text[len] = '\0';
	return text;
}

bool write_all(int fd, const char *data, size_t len)
{
	while (len) {
		ssize_t done = TEMP_FAILURE_RETRY(write(fd, data, len));

		if (done < 0)
			return false;
		data += done;
		len -= done;
	}
	return true;
}

bool write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	bool ok;

	if (fd < 0)
		return false;
	ok = write_all(fd, text, strlen(text));
	close(fd);
	return ok;
}

char *next_line(char **text)
{
	return *text && **text ? strsep(text, "\n") : NULL;
}

bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}
