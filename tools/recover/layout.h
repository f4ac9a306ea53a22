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
 * struct layout - what a dump's files hold
 * @fds: the files that hold any memory, in the order of their addresses
 * @ends: for each, where its share of the memory ends; 0 unless the dump is split
 * @count: entries in those two
 * @losses: the memory that the dump should have, and has not
 * @loss_count: entries in @losses
 * @damage: the rest of a sentence that begins "the dump is"; NULL if the dump is whole
 */
struct layout {
	int *fds;
	u64 *ends;
	size_t count;
	struct range *losses;
	size_t loss_count;
	char *damage;
};

/* Fails if the files are no single dump, or not safe for libkdumpfile. Free @layout even then. */
int layout_read(struct layout *layout, char * const *paths, size_t count);
void layout_free(struct layout *layout);

/* Replace @layout->damage. */
__printf(2, 3) void layout_explain(struct layout *layout, const char *fmt, ...);

#endif
