/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's functions and tracepoints, from /proc/kallsyms. */
#ifndef TT_SYMBOLS_H
#define TT_SYMBOLS_H

#include "util.h"

#define SYMBOLS_FILE		"/proc/kallsyms"

/* Every tracepoint has a function of this and its name, even where data has no symbols. */
#define TRACEPOINT_PREFIX	"__traceiter_"

/**
 * struct symbol - a symbol of the kernel's text
 * @name: its name
 * @module: NULL for the kernel proper
 * @address: 0 if the kernel hides it
 * @is_weak: it stands in for a function that the kernel might have had
 * @is_second_name: it is in the kernel proper, and the symbol before it has its address
 * @is_freed: the kernel needed its code only for booting
 */
struct symbol {
	const char *name;
	const char *module;
	uint64_t address;
	bool is_weak;
	bool is_second_name;
	bool is_freed;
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

/* False for timetrace's own code, and for code that the kernel generates. */
bool symbol_is_for_users(const struct symbol *symbol);

/* Is @symbol in @module, which may be a glob, "vmlinux", or NULL for anywhere? */
bool symbol_is_in(const struct symbol *symbol, const char *module);

/* The first function or tracepoint called @name in @module, or NULL. */
const struct symbol *symbols_find(const struct symbols *symbols, const char *module,
				  const char *name, bool is_tracepoint);

#endif
