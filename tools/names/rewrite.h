/* SPDX-License-Identifier: GPL-2.0 */
/* Writing a definition's clauses out for one function, in the module's syntax. */
#ifndef TT_REWRITE_H
#define TT_REWRITE_H

#include "names/btf.h"
#include "names/clauses.h"

/**
 * struct callee - the function or tracepoint to write them for
 * @proto: its prototype, unless @unknown is set
 * @unknown: why BTF cannot tell its prototype, or NULL
 * @is_clone: the compiler made it from a function, and may have taken its result away
 * @is_one_of_many: a glob has matched it, so $arg* and $retval give what they can
 * @skipped: set by rewrite() to say why $arg* lacks a parameter
 */
struct callee {
	struct prototype proto;
	char *unknown;
	bool is_clone;
	bool is_one_of_many;
	char *skipped;
};

/* Whether BTF could change or refuse @c. If not, its text will do for every function. */
bool rewrite_uses_btf(const struct clauses *c, bool is_tracepoint);

/* Add the clauses to *@line, each after a blank. Returns NULL, or a draft() of why not. */
char *rewrite(const struct clauses *c, struct callee *callee, char **line);

#endif
