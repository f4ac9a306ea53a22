/* SPDX-License-Identifier: GPL-2.0 */
/* A dump of a machine's physical memory, in any format that libkdumpfile reads. */
#ifndef TT_RECOVER_DUMP_H
#define TT_RECOVER_DUMP_H

#include <libkdumpfile/kdumpfile.h>

#include "util.h"

/* Physical addresses, up to but without @end. */
struct range {
	u64 start, end;
};

/**
 * struct dump - a dump; it starts as zeros, and stays open until tt ends
 * @fds: the files that hold any memory, in the order of their addresses
 * @ends: for each, where its share of the memory ends; 0 unless the dump is split
 * @count: entries in those two
 * @losses: the memory that the dump should have, and has not
 * @loss_count: entries in @losses
 * @damage: the rest of a sentence that begins "the dump is"; NULL while the dump seems whole
 * @end: just past the highest address
 * @vmcoreinfo: the text of the dump's own note, or NULL
 * @context: libkdumpfile's, as are the next two
 * @pages: those that the files have
 * @page_size: in bytes
 * @failures: how many reads have failed
 */
struct dump {
	int *fds;
	u64 *ends;
	size_t count;
	struct range *losses;
	size_t loss_count;
	char *damage;
	u64 end;
	char *vmcoreinfo;
	kdump_ctx_t *context;
	kdump_bmp_t *pages;
	kdump_num_t page_size;
	u64 failures;
};

/* One file, or the parts of a split dump. */
int dump_open(struct dump *dump, char * const *paths, size_t count);

/* Its first step, in layout.c. Fails if the files are no single dump, or unsafe for the library. */
int dump_check(struct dump *dump, char * const *paths, size_t count);

/* The lowest address from @address on that the dump has, or its end. */
u64 dump_next(struct dump *dump, u64 address);

/* False if any of it is not in the dump. */
bool dump_read(struct dump *dump, u64 address, void *to, size_t size);

/* The instruction that the dump's @n-th CPU was at. False if the dump does not say. */
bool dump_program_counter(struct dump *dump, unsigned int n, u64 *address);

#endif
