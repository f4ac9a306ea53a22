/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's functions and tracepoints, from /proc/kallsyms. */
#ifndef TT_SYMBOLS_H
#define TT_SYMBOLS_H

#include "util.h"

#define SYMBOLS_FILE		"/proc/kallsyms"

/* Every tracepoint has a function of this and its name, even where data has no symbols. */
#define TRACEPOINT_PREFIX	"__traceiter_"

/* @module is NULL for the kernel proper. */
struct symbol {
	const char *name;
	const char *module;
};

/**
 * struct symbols - the symbols of the kernel's text, in the order in which the kernel looks them up
 * @path: the file
 * @all: NULL until symbols_load()
 * @count: entries in @all
 */
struct symbols {
	const char *path;
	struct symbol *all;
	size_t count;
};

/* The kernel takes long to write the file, so only the first call reads it. */
int symbols_load(struct symbols *symbols);

/* The name of the function, or of the tracepoint, that @symbol stands for; or NULL. */
const char *symbol_name(const struct symbol *symbol, bool is_tracepoint);

/* Is @symbol in @module, which may be a glob, "vmlinux", or NULL for anywhere? */
bool symbol_is_in(const struct symbol *symbol, const char *module);

/* The first function or tracepoint called @name in @module, or NULL. */
const struct symbol *symbols_find(const struct symbols *symbols, const char *module,
				  const char *name, bool is_tracepoint);

/* "[MODULE:]SYMBOL+OFFSET" as a new string, or NULL if the file at @path hides addresses. */
char *symbols_name_address(const char *path, uint64_t address);

#endif
