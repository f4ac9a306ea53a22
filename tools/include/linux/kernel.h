/* SPDX-License-Identifier: GPL-2.0 */
/* The small headers of this folder only include this one, which has their definitions. */
#ifndef _TT_LINUX_KERNEL_H
#define _TT_LINUX_KERNEL_H

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <linux/bits.h>
#include <linux/types.h>

/* glibc has it already. */
#ifndef __always_inline
#define __always_inline		inline __attribute__((__always_inline__))
#endif

#define noinline		__attribute__((__noinline__))
#define likely(x)		__builtin_expect(!!(x), 1)
#define unlikely(x)		__builtin_expect(!!(x), 0)
#define OPTIMIZER_HIDE_VAR(x)	__asm__("" : "+r"(x))
#define __printf(fmt, first)	__attribute__((__format__(__printf__, fmt, first)))

#define NSEC_PER_USEC	1000L
#define NSEC_PER_MSEC	1000000L
#define NSEC_PER_SEC	1000000000L

#define S64_MAX			INT64_MAX
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define DIV_ROUND_UP(n, d)	(((n) + (d) - 1) / (d))
#define check_mul_overflow(a, b, product)	__builtin_mul_overflow(a, b, product)

#define min_t(type, a, b)	({ type a_ = (a), b_ = (b); a_ < b_ ? a_ : b_; })
#define max_t(type, a, b)	({ type a_ = (a), b_ = (b); a_ > b_ ? a_ : b_; })
#define min(a, b)		min_t(typeof(1 ? (a) : (b)), a, b)
#define max(a, b)		max_t(typeof(1 ? (a) : (b)), a, b)
#define swap(a, b)		({ typeof(a) was_ = (a); (a) = (b); (b) = was_; })

#define kvzalloc(size, gfp)		calloc(1, size)
#define kvmalloc_array(n, size, gfp)	calloc(n, size)
#define kvfree(pointer)			free(pointer)
#define sort_r(base, count, size, compare, swap, data) \
	qsort_r(base, count, size, (int (*)(const void *, const void *, void *))(compare), data)

/* tt reads only copies of rings, which nobody writes meanwhile. */
#define READ_ONCE(x)				(x)
#define smp_load_acquire(p)			(*(p))
#define smp_rmb()				((void)0)
#define atomic_long_fetch_add_release(n, p)	(*(p) + (n))

typedef long atomic_long_t;

/* The number of the highest bit that is set. @word is not 0. */
static inline unsigned long __fls(u64 word)
{
	return 63 - __builtin_clzll(word);
}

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
