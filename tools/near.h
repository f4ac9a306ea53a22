/* SPDX-License-Identifier: GPL-2.0 */
/* Of the names that exist, those that are most like one that does not. */
#ifndef TT_NEAR_H
#define TT_NEAR_H

#include "util.h"

#define NEAR_MAX	6

/**
 * struct near - a search; start it with only @wanted set
 * @wanted: the name that does not exist
 * @best: the nearest names so far, nearest first
 * @count: entries in @best
 */
struct near {
	const char *wanted;
	struct {
		const char *name;
		size_t distance;
	} best[NEAR_MAX];
	size_t count;
};

/* @name must last until near_hint(). */
void near_offer(struct near *n, const char *name);

/* A draft() to end a message with: "; the nearest are a, b", or "" if none was offered. */
char *near_hint(const struct near *n);

#endif
