/* SPDX-License-Identifier: GPL-2.0 */
/* A dump of a machine's physical memory, in any format that libkdumpfile reads. */
#ifndef TT_RECOVER_DUMP_H
#define TT_RECOVER_DUMP_H

#include "util.h"

struct dump;

/* One file, or the parts of a split dump. NULL after a failure, which the user has been told of. */
struct dump *dump_open(char * const *paths, size_t count);
void dump_close(struct dump *dump);

/* Just past the highest address. */
u64 dump_end(const struct dump *dump);

/* The lowest address from @address on that the dump has, or dump_end(). */
u64 dump_next(struct dump *dump, u64 address);

/* False if any of it is not in the dump. */
bool dump_read(struct dump *dump, u64 address, void *to, size_t size);

/* NULL while the dump seems whole; or else the rest of a sentence that begins "the dump is". */
const char *dump_damage(const struct dump *dump);

/* The text of the dump's own VMCOREINFO note, or NULL. */
const char *dump_vmcoreinfo(const struct dump *dump);

/* The instruction that the dump's @n-th CPU was at. False if the dump does not say. */
bool dump_program_counter(struct dump *dump, unsigned int n, u64 *address);

#endif
