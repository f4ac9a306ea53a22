/* SPDX-License-Identifier: GPL-2.0 */
/* The syntax of /proc/timetrace_probes. It needs no kernel, so tt and a fuzzer use it too. */
#ifndef _TT_PARSE_PARSE_H
#define _TT_PARSE_PARSE_H

#include "common/parse/def.h"
#include "common/parse/scan.h"

#define TT_KNOWN_STRING_LEN	16

/*
 * One of the fields that $fields or $brief stands for. A string has at most %TT_KNOWN_STRING_LEN
 * bytes. Only a field of $brief has a size; any other takes a word.
 */
struct tt_known_field {
	const char *name;
	u8 style;
	u8 size;
};

/**
 * struct tt_lookups - what only the running kernel can tell the parser
 * @variable: the address of a global variable, or 0
 * @fields: the known fields of a tracepoint, up to one without a name; or NULL
 * @error: the value, below 0, of an error's name such as "ENOENT"; or 0
 */
struct tt_lookups {
	unsigned long (*variable)(const char *name);
	const struct tt_known_field *(*fields)(const char *tracepoint, bool brief);
	int (*error)(const char *name);
};

/**
 * struct tt_parser - the parsing of one line
 * @scan: the position in the line; after a refusal, its place and reason
 * @def: receives the result; has room for TT_PROBE_MAX_ARGS arguments
 * @lookups: NULL if there is no kernel to ask
 * @target: where the line names its site, or what it removes
 * @entry_arg: where it first uses $argN, which not every site has; or NULL
 * @result: the $retval that has %TT_RESULT_NAME by default, or NULL
 * @texts_used: the bytes in @def->texts so far
 * @is_pattern: accept tt's globs and short form; see head.c
 * @kind_end: the end of the letter, and any MAXACTIVE, that a definition starts with
 * @function: within @target, where the symbol or address starts, after any "MODULE:"
 * @tail: where that symbol or address ends
 *
 * The last three let tt write a pattern out again with another name and symbol.
 */
struct tt_parser {
	struct tt_scan scan;
	struct tt_def *def;
	const struct tt_lookups *lookups;
	const char *target;
	const char *entry_arg;
	struct tt_arg *result;
	size_t texts_used;
	bool is_pattern;
	const char *kind_end;
	const char *function;
	const char *tail;
};

/* Parse @line, cutting off its comment. Returns 0, or the error of the refusal. */
int tt_parse_line(struct tt_parser *p, char *line, struct tt_def *def,
		  const struct tt_lookups *lookups);

/* The parts of a line. Each starts at @p->scan.pos, and returns as tt_parse_line() does. */
int tt_parse_head(struct tt_parser *p);
int tt_parse_event(struct tt_scan *s, struct tt_def *def);
int tt_parse_fetch(struct tt_parser *p, struct tt_arg *arg);
int tt_parse_arg(struct tt_parser *p);
int tt_parse_type(struct tt_scan *s, struct tt_arg *arg);
int tt_parse_condition(struct tt_parser *p);
int tt_parse_comparison(struct tt_parser *p, const struct tt_arg *subject, struct tt_term *term);

/* The index of the argument that is, or was written as, @name; or -1. */
int tt_find_arg(const struct tt_def *def, const char *name);

#endif /* _TT_PARSE_PARSE_H */
