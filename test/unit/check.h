/* SPDX-License-Identifier: GPL-2.0 */
/* What the seeded tests share. */
#ifndef _CHECK_H
#define _CHECK_H

#include <stdio.h>
#include <stdlib.h>
#include <linux/types.h>

#define check(condition, ...) ({						\
	if (!(condition)) {							\
		fprintf(stderr, "%s:%d: %s: ", __FILE__, __LINE__, #condition);	\
		fprintf(stderr, __VA_ARGS__);					\
		fputc('\n', stderr);						\
		exit(1);							\
	}									\
})

static inline unsigned int below(unsigned int limit)
{
	return random() % limit;
}

static inline bool one_in(unsigned int n)
{
	return n && !below(n);
}

/* Any magnitude is as likely as any other, and so are its edges. */
static inline u64 any_number(void)
{
	u64 value = ((u64)random() << 33 ^ (u64)random() << 11 ^ random()) >> below(64);
	unsigned int n;

	if (one_in(4))
		for (value = 1, n = below(20); n; n--)
			value *= 10;
	else if (one_in(4))
		value = 1ULL << below(64);
	value -= one_in(3);
	return one_in(4) ? -value : value;
}

#endif /* _CHECK_H */
