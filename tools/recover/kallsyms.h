/* SPDX-License-Identifier: GPL-2.0 */
/* The names of a dumped kernel's addresses, from its own tables and those of its modules. */
#ifndef TT_RECOVER_KALLSYMS_H
#define TT_RECOVER_KALLSYMS_H

#include "addresses.h"
#include "recover/atlas.h"

/* @symbols are in the order of their addresses. @has_kernel: not only modules' were found. */
struct kallsyms {
	struct kallsym *symbols;
	size_t count;
	bool has_kernel;
};

/* Whatever can be read. The result points into @atlas. */
void kallsyms_load(struct kallsyms *kallsyms, const struct atlas *atlas);
void kallsyms_free(struct kallsyms *kallsyms);

/* The symbol that has @address, or NULL. */
const struct kallsym *kallsyms_find(const struct kallsyms *kallsyms, u64 address);

#endif
