/* SPDX-License-Identifier: GPL-2.0 */
/* One load's atlas in a dump, and the kernel memory that it maps. Any part of it may be damaged. */
#ifndef TT_RECOVER_ATLAS_H
#define TT_RECOVER_ATLAS_H

#include "addresses.h"
#include "common/atlas.h"
#include "recover/dump.h"

#define ATLAS_MAX_CPUS	8192

/**
 * struct atlas - an atlas
 * @dump: where it is
 * @anchor: a copy of its anchor
 * @nodes: copies of its nodes, with the maps first and in the order of their addresses
 * @node_count: entries in @nodes
 * @map_count: how many of them are maps
 * @is_cut: the list of nodes broke off
 * @is_confirmed: the dump has memory that any later boot would have wiped, and it is intact
 * @symbols: those of its kernel and modules, in the order of their addresses
 * @symbol_count: entries in @symbols
 * @has_kernel: not only modules' symbols were found
 */
struct atlas {
	struct dump *dump;
	struct tt_anchor anchor;
	struct tt_node **nodes;
	size_t node_count;
	size_t map_count;
	bool is_cut;
	bool is_confirmed;
	struct kallsym *symbols;
	size_t symbol_count;
	bool has_kernel;
};

/* That of the module which was loaded when the dump was taken; or NULL, after a failure. */
struct atlas *atlas_search(struct dump *dump, const char *name);

/* NULL if the anchor at this physical address makes no sense. */
struct atlas *atlas_load(struct dump *dump, u64 address);
void atlas_free(struct atlas *atlas);

/* Read at a virtual address. What is not in the dump reads as zeros, and makes the result false. */
bool atlas_read(const struct atlas *atlas, u64 address, void *to, size_t size);

/* The same in the kernel's image, which needs no map. */
bool atlas_read_image(const struct atlas *atlas, u64 address, void *to, size_t size);

bool atlas_read_cpu(const struct atlas *atlas, u64 cpus, unsigned int cpu, struct tt_atlas_cpu *place);

/* Load whatever symbols can be read; and find the one that has @address, or NULL. */
void kallsyms_load(struct atlas *atlas);
const struct kallsym *kallsyms_find(const struct atlas *atlas, u64 address);

#endif
