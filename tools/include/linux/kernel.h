/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_LINUX_KERNEL_H
#define _TT_LINUX_KERNEL_H

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <linux/bits.h>
#include <linux/compiler.h>
#include <linux/math.h>
#include <linux/minmax.h>
#include <linux/types.h>

#define S64_MAX			INT64_MAX
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))

static inline int kstrtoull(const char *text, unsigned int base, u64 *result)
{
	char *end;
	u64 value;

	/* strtoull() would take blanks and a minus sign too. */
	text += *text == '+';
	if (*text < '0')
		return -EINVAL;
	errno = 0;
	value = strtoull(text, &end, base);
	if (errno == ERANGE)
		return -ERANGE;
	if (end == text || end[*end == '\n'])
		return -EINVAL;
	*result = value;
	return 0;
}

#endif
