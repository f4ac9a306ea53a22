/* SPDX-License-Identifier: GPL-2.0 */
/* The argument of -p, and the lines for /proc/timetrace_probes that it stands for. */
#ifndef TT_DEFINITION_H
#define TT_DEFINITION_H

#include "util.h"

#define SYMBOL_CHARACTERS \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.$"
#define MAX_SYMBOL	511

/**
 * struct definition - "TYPE[:[GROUP/]NAME] [MODULE:]SYMBOL[SUFFIX] [REST]", taken apart
 * @type: "p", "r" or "r" and a number
 * @name: the event's name, or NULL for the function's own
 * @module: or NULL
 * @symbol: a name, an address or a glob
 * @suffix: "+OFFSET", "%return", both or nothing
 * @rest: arguments, condition and actions, which are the module's to judge
 *
 * In the short form "TYPE:[MODULE:]SYMBOL[SUFFIX] [REST]" there is no name.
 */
struct definition {
	char *type;
	char *name;
	char *module;
	char *symbol;
	char *suffix;
	char *rest;
};

/* Why @text cannot be taken apart, or NULL if it can. */
const char *definition_problem(const char *text);
struct definition definition_parse(const char *text);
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
