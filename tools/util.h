/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Messages, memory and files.
 *
 * Throughout tt, a function that returns an int returns 0 on success. On
 * failure it tells the user why, with fail(), and returns -1, so its callers
 * only have to unwind. Running out of memory is the exception: it ends tt at
 * once, and the kernel undoes whatever tt had set up.
 */
#ifndef TT_UTIL_H
#define TT_UTIL_H

#include <string.h>
#include <linux/kernel.h>

/* Print a line on standard error. fail() then returns -1. */
__printf(1, 2) void note(const char *fmt, ...);
#define fail(...)	({ note(__VA_ARGS__); -1; })

/* Show a passing line on standard error, if that is a terminal; and erase it. */
__printf(1, 2) void progress(const char *fmt, ...);
void progress_end(void);

/* A new string with \xNN for control characters, as in a trace, but for those in @spared. */
char *escaped(const char *text, const char *spared);

/* "s", unless @count is 1. */
const char *plural(uint64_t count);

/* Return @pointer, which is the result of an allocation, unless it is NULL. */
void *allocated(void *pointer);

/* A number that no other process can guess. */
u64 random_word(void);

/* In bytes; 0 if it is not known. */
u64 memory_available(void);

/*
 * A wide glob takes tens of megabytes. Between these two calls, an allocation
 * fails before it can make the kernel kill some other process.
 */
void memory_restrain(void);
void memory_release(void);

/* Print into a new string, or onto the end of *@text, which may start as NULL. */
__printf(1, 2) char *format(const char *fmt, ...);
__printf(2, 3) void extend(char **text, const char *fmt, ...);

/* As format(), for a string that nobody frees but the next drafts_discard(). */
__printf(1, 2) char *draft(const char *fmt, ...);
void drafts_discard(void);

/* In a function like format(), its text. */
#define FORMATTED(fmt) ({				\
	va_list args_;					\
	va_start(args_, fmt);				\
	char *text_ = vformat(fmt, args_);		\
	va_end(args_);					\
	text_;						\
})
__printf(1, 0) char *vformat(const char *fmt, va_list args);

/* Make room in @array for @count elements. */
void *resize(void *array, size_t count, size_t size);

/* Add an element to an array, as in: APPEND(array, count) = value; */
#define APPEND(array, count) \
	(*((array) = resize(array, (count) + 1, sizeof(*(array))), &(array)[(count)++]))

/* On failure these print nothing, and return NULL or false with errno set. */
char *read_file(const char *path);
bool write_all(int fd, const char *data, size_t len);
bool write_file(const char *path, const char *text);

/* A descriptor for the root of a file system of this type, whether or not it is mounted; or -1. */
int mount_open(const char *type);

/* Cut the next line off *@text. Returns NULL after the last line. */
char *next_line(char **text);
bool starts_with(const char *text, const char *prefix);

#endif
