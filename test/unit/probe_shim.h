/* SPDX-License-Identifier: GPL-2.0 */
/* As much of the kernel as the probes' parser and printer use, for a native build. */
#ifndef _PROBE_SHIM_H
#define _PROBE_SHIM_H

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef unsigned long long u64;
typedef long long s64;

#define S64_MAX			INT64_MAX
#define NSEC_PER_USEC		1000L
#define NSEC_PER_MSEC		1000000L
#define NSEC_PER_SEC		1000000000L
#define BIT(n)			(1UL << (n))
#define BIT_ULL(n)		(1ULL << (n))
#define GENMASK_ULL(high, low)	(BIT_ULL((high) + 1) - BIT_ULL(low))
#define ARRAY_SIZE(a)		(sizeof(a) / sizeof((a)[0]))
#define DIV_ROUND_UP(n, d)	(((n) + (d) - 1) / (d))
#define min_t(type, a, b)	((type)(a) < (type)(b) ? (type)(a) : (type)(b))
#define __printf(a, b)		__attribute__((format(printf, a, b)))
#define check_mul_overflow	__builtin_mul_overflow
#define strscpy(to, from, size)	snprintf(to, size, "%s", from)

/* Like the kernel's, these take any char; in the C locale they differ only above ASCII. */
#undef isalnum
#undef isalpha
#define isalpha(c)		(isupper((u8)(c)) || islower((u8)(c)) || (u8)(c) >= 0xc0)
#define isalnum(c)		(isalpha(c) || isdigit((u8)(c)))

struct hlist_node { void *next, *pprev; };
struct rcu_head { void *next, *func; };

static inline void rcu_read_lock(void) { }
static inline void rcu_read_unlock(void) { }

static inline size_t str_has_prefix(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? 0 : strlen(prefix);
}

static inline void strreplace(char *text, char old, char new)
{
	while ((text = strchr(text, old)))
		*text++ = new;
}

static inline int kstrtoull(const char *text, unsigned int base, u64 *result)
{
	char *end;

	errno = 0;
	*result = strtoull(text, &end, base);
	if (errno)
		return -errno;
	return *end || end == text ? -EINVAL : 0;
}

/* In place of format.h, which would bring in the rings. */
#define _TT_FORMAT_H
#define TT_MAX_WORDS		524
#define tt_id_words(id)		((id) & 1023)

struct tt_line {
	FILE *file;
};

struct tt_event {
	u32 id;
	u64 word[TT_MAX_WORDS];
};

void tt_line_text(struct tt_line *line, const char *text, size_t len);
void tt_line_format(struct tt_line *line, const char *fmt, const u64 *args, unsigned int nargs);

#endif /* _PROBE_SHIM_H */
