/* SPDX-License-Identifier: GPL-2.0 */
/* The functions or tracepoints that the name or the glob of a definition stands for. */
#ifndef TT_MATCH_H
#define TT_MATCH_H

#include "record/definition.h"
#include "symbols.h"

/**
 * struct match - a function or a tracepoint to be probed
 * @name: its name
 * @symbol: its entry among the kernel's symbols
 * @site: what tells the module to take this one and no other
 * @namesakes: how many others have its name in the same module, or in the kernel proper
 * @alias: a further match at the same address, whose name fits less well; or NULL
 * @namesake: the next match of its name, anywhere; or NULL
 * @probed_as: what its definition does there
 */
struct match {
	const char *name;
	const struct symbol *symbol;
	char *site;
	size_t namesakes;
	struct match *alias;
	struct match *namesake;
	const char *probed_as;
};

/**
 * struct matches - those of one definition
 * @all: in the kernel's order, and one for each address
 * @count: entries in @all
 * @freed: how many more functions would match, if the kernel had not freed them
 */
struct matches {
	struct match **all;
	size_t count;
	size_t freed;
};

struct matches match_symbols(const struct definition *d, const struct symbols *symbols);

/*
 * Where an earlier definition does the same as @d at the same address, put its match in
 * place of ours, so that the module sees one probe. *@earlier starts as NULL.
 */
void match_like_earlier(struct matches *found, const struct definition *d, void **earlier);

#endif
