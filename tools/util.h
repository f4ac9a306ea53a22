/* SPDX-License-Identifier: GPL-2.0 */
/* Messages, memory and files. What cannot be allocated ends the program. */
#ifndef TT_UTIL_H
#define TT_UTIL_H

#include <linux/kernel.h>

/* A line on standard error; die() then exits with 1. */
__printf(1, 2) void note(const char *fmt, ...);
__printf(1, 2) _Noreturn void die(const char *fmt, ...);

__printf(1, 2) char *format(const char *fmt, ...);
void *resize(void *array, size_t count, size_t size);

/* Make room for one more element, and yield it. */
#define APPEND(array, count) \
	(*((array) = resize(array, (count) + 1, sizeof(*(array))), &(array)[(count)++]))

/* These return NULL or false, with errno set, on failure. */
char *read_file(const char *path);
bool write_all(int fd, const char *data, size_t len);
bool write_file(const char *path, const char *text);

/* Cut the next line off *@text; NULL after the last. */
char *next_line(char **text);
bool starts_with(const char *text, const char *prefix);

#endif
