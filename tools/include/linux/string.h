/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_LINUX_STRING_H
#define _TT_LINUX_STRING_H

#include <errno.h>
#include <string.h>
#include <sys/types.h>

static inline size_t str_has_prefix(const char *text, const char *prefix)
{
	size_t len = strlen(prefix);

	return strncmp(text, prefix, len) ? 0 : len;
}

static inline ssize_t strscpy(char *to, const char *from, size_t size)
{
	size_t len;

	if (!size)
		return -E2BIG;
	for (len = 0; len < size - 1 && from[len]; len++)
		to[len] = from[len];
	to[len] = '\0';
	return from[len] ? -E2BIG : (ssize_t)len;
}

#endif
