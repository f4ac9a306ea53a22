/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the atlas of the module that was loaded when a dump was taken. */
#ifndef TT_RECOVER_SEARCH_H
#define TT_RECOVER_SEARCH_H

#include "recover/kallsyms.h"

/* @is_confirmed: the dump has memory that any later boot would have wiped, and it is intact. */
struct find {
	struct atlas *atlas;
	struct kallsyms kallsyms;
	bool is_confirmed;
};

int search_dump(struct dump *dump, const char *name, struct find *find);
void find_free(struct find *find);

#endif
