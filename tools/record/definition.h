/* SPDX-License-Identifier: GPL-2.0 */
/* The argument of -p, and the lines for /proc/timetrace_probes that it stands for. */
#ifndef TT_DEFINITION_H
#define TT_DEFINITION_H

#include "util.h"

/**
 * struct definition - an argument of -p, cut where tt puts in its own group, name and symbol
 * @kind: "p", "r", or "r" and a MAXACTIVE
 * @name: the event's name, or NULL for the function's own
 * @module: a name, a glob or NULL
 * @symbol: a name, a glob or an address
 * @tail: all that follows @symbol; its arguments, condition and actions are the module's to judge
 */
struct definition {
	char *kind;
	char *name;
	char *module;
	char *symbol;
	const char *tail;
};

/* Returns NULL, or why @text is refused. @d->kind is set if @text has a kind and a site. */
char *definition_parse(struct definition *d, const char *text);
bool definition_is_glob(const struct definition *d);

/* The line, in @group, for one function; @module may be NULL. */
char *definition_line(const struct definition *d, const char *group, const char *module,
		      const char *symbol);

/*
 * The lines for the functions in @kallsyms, which is cut up, that a glob
 * matches. *@namesakes counts those left out because an earlier one has the name.
 */
char **definition_expand(const struct definition *d, const char *group, char *kallsyms,
			 size_t *count, size_t *namesakes);

#endif
