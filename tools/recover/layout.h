/* SPDX-License-Identifier: GPL-2.0 */
/* What the headers of a dump's files promise, and whether the files keep that. */
#ifndef TT_RECOVER_LAYOUT_H
#define TT_RECOVER_LAYOUT_H

#include "util.h"

/* Physical addresses, up to but without @end. */
struct range {
	u64 start, end;
};

/**
 * struct losses - what a dump should have, and has not
 * @ranges: the memory
 * @count: entries in @ranges
 * @why: the rest of a sentence that begins "the dump is"; NULL if the dump is whole
 */
struct losses {
	struct range *ranges;
	size_t count;
	char *why;
};

/* Fill in @losses. Fails if the files are no single dump, or not safe for libkdumpfile. */
int layout_check(char * const *paths, const int *fds, size_t count, struct losses *losses);

/* Replace @losses->why. */
__printf(2, 3) void losses_explain(struct losses *losses, const char *fmt, ...);

#endif
