/* SPDX-License-Identifier: GPL-2.0 */
/* An argument of -p or a part of one of -e, and the definitions for the module that it stands for. */
#ifndef TT_DEFINITION_H
#define TT_DEFINITION_H

#include "util.h"

enum origin {
	FROM_PROBE,	/* -p */
	FROM_EVENT,	/* -e SYSTEM:EVENT */
	FROM_SET,	/* -e SET */
	FROM_UNDER,	/* --under */
};

/**
 * struct line - one probe
 * @text: its definition in the module's syntax, without the kind and the group
 * @name: the name of its events
 * @site: "[MODULE:]SYMBOL[$N]", "PATH:SYMBOL", or "" for an address
 * @address: of its function, or 0 if tt has not looked that up
 * @has_only_registers: BTF shows that its function takes no parameter on the stack
 */
struct line {
	char *text;
	char *name;
	char *site;
	uint64_t address;
	bool has_only_registers;
};

/**
 * struct definition - what the user asked for, cut where tt puts in its own group, name and symbol
 * @text: the whole definition
 * @label: the option that it came from, for messages
 * @origin: the kind of that option
 * @kind: the first letter, and any MAXACTIVE
 * @group: the group that it names, or NULL
 * @name: the name of its events, or NULL for each function's own
 * @module: a name, a glob or NULL; for a tracepoint, that of the system
 * @path: of the program or library that has the function, or NULL
 * @symbol: a name, a glob or an address
 * @suffix: any "+OFFSET", "%return" and "%nothrow"
 * @clauses: its arguments, condition and actions
 * @is_tracepoint: its kind is "t"
 * @is_return: it is a return probe
 * @is_nothrow: it has "%nothrow"
 * @is_shared: its symbol is no glob, but several functions have that name
 * @is_whole: it sees every task, whatever -F and -P say
 * @is_optional: the recording goes on if none of its probes can be set
 * @maxactive: its MAXACTIVE, or 0
 * @offset: from the symbol; or the address
 * @lines: its probes, once it has been expanded
 * @count: entries in @lines
 */
struct definition {
	const char *text;
	char *label;
	enum origin origin;
	char *kind;
	char *group;
	char *name;
	char *module;
	char *path;
	char *symbol;
	char *suffix;
	const char *clauses;
	bool is_tracepoint;
	bool is_return;
	bool is_nothrow;
	bool is_shared;
	bool is_whole;
	bool is_optional;
	unsigned int maxactive;
	uint64_t offset;
	struct line *lines;
	size_t count;
};

/*
 * Returns NULL, or why @text is refused. Even then @d->kind is set if @text
 * has the outline of a definition, which is a kind and a site.
 */
char *definition_parse(struct definition *d, const char *text);

/*
 * "p:a b" may be the event a at the function b, or the function a with its
 * parameter b. If @text can be read in the second way, do so and return true.
 */
bool definition_parse_short(struct definition *d, const char *text);

/* May it stand for many sites, some of which cannot be probed? A shared name does too. */
bool definition_is_glob(const struct definition *d);

/* "function" or "tracepoint". */
const char *definition_noun(const struct definition *d);

/* Add the probe at @site, on the function @name. @clauses is empty or starts with a blank. */
void definition_add_line(struct definition *d, const char *name, const char *site,
			 const char *clauses);

/* Probe @index in full, as a new string. */
char *definition_line(const struct definition *d, size_t index, const char *group);

/* What stands before a definition in a message. */
extern const char *definition_intro;

#endif
