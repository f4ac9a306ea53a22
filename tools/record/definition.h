/* SPDX-License-Identifier: GPL-2.0 */
/* An argument of -p, and the definitions for the module that it stands for. */
#ifndef TT_DEFINITION_H
#define TT_DEFINITION_H

#include "util.h"

/**
 * struct definition - an argument of -p, cut where tt puts in its own group, name and symbol
 * @text: the whole argument
 * @kind: "p", "r", or "r" and a MAXACTIVE
 * @name: the name of its events, or NULL for each function's own
 * @module: a name, a glob or NULL
 * @symbol: a name, a glob or an address
 * @tail: all that follows @symbol; its arguments, condition and actions are the module's to judge
 * @is_return: it is a return probe
 * @maxactive: its MAXACTIVE, or 0
 * @offset: from the symbol; or the address
 * @lines: after definition_expand(), one definition in the module's syntax for each probe
 * @count: entries in @lines
 * @namesakes: matches of a glob that have no line, because an earlier one has their name
 */
struct definition {
	const char *text;
	char *kind;
	char *name;
	char *module;
	char *symbol;
	const char *tail;
	bool is_return;
	unsigned int maxactive;
	uint64_t offset;
	char **lines;
	size_t count;
	size_t namesakes;
};

/*
 * Returns NULL, or why @text is refused. Even then @d->kind is set if @text
 * has the outline of a definition, which is a kind and a site.
 */
char *definition_parse(struct definition *d, const char *text);
bool definition_is_glob(const struct definition *d);

/* Fill in @d->lines, with probes in @group. Only a glob needs the text of /proc/kallsyms. */
void definition_expand(struct definition *d, const char *group, const char *kallsyms);

#endif
