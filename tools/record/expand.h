/* SPDX-License-Identifier: GPL-2.0 */
/* From a definition with globs and names to its lines. This changes nothing in the kernel. */
#ifndef TT_EXPAND_H
#define TT_EXPAND_H

#include "names/btf.h"
#include "record/definition.h"
#include "symbols.h"

/**
 * struct kernel - what tt reads about the running kernel: each part once, and only if it is needed
 * @symbols: its functions and tracepoints
 * @types: its BTF
 * @matched: what the definitions so far have matched, for match_like_earlier()
 */
struct kernel {
	struct symbols symbols;
	struct types types;
	void *matched;
};

#define RUNNING_KERNEL \
	((struct kernel){ .symbols.path = SYMBOLS_FILE, .types.directory = BTF_DIRECTORY })

/* Give @d, which has been parsed, one line or more, and tell the user what is left out. */
int expand(struct definition *d, struct kernel *kernel);

/* Parse an argument of -p into @d, and expand it. */
int expand_probe(struct definition *d, const char *text, struct kernel *kernel);

/* A draft() to end a message with, which has the names that are most like @d's symbol. */
char *hint_at_symbol(const struct definition *d, const struct symbols *symbols);

/* Fail if @d names a module that is not loaded. */
int check_module(const struct definition *d, struct symbols *symbols);

#endif
