/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The clauses of a definition are its arguments, its condition and its actions.
 * tt only finds the names in them, and leaves the rest to the module to judge.
 */
#ifndef TT_CLAUSES_H
#define TT_CLAUSES_H

#include "common/parse/def.h"
#include "util.h"

/**
 * struct operand - an argument, or the left side of a comparison
 * @text: as it was written, without any "NAME="
 * @name: that NAME, or NULL
 * @path: if it is fetched by name: a parameter or $retval with any members, or "$arg*"; else NULL
 * @depth: how many "+OFFSET(" come before @path
 * @opening: the length of those
 * @type: what follows its colon, or NULL
 * @n: the N if it is fetched from $argN, or 0
 */
struct operand {
	char *text;
	char *name;
	char *path;
	unsigned int depth;
	int opening;
	char *type;
	u64 n;
};

/**
 * struct comparison - a part of the condition
 * @joint: the "if", "&&" or "||" before it
 * @left: what is compared
 * @operator: such as "<="
 * @right: the number, duration, constant or string
 */
struct comparison {
	const char *joint;
	struct operand left;
	char *operator;
	char *right;
};

/**
 * struct clauses - all that follows a definition's head
 * @arguments: in their order
 * @argument_count: entries in @arguments
 * @comparisons: in their order
 * @comparison_count: entries in @comparisons
 * @rest: the end of the text, with the actions and whatever else tt does not understand
 * @has_names: there is something that only BTF can explain, and the module would refuse
 * @has_all_parameters: one of @arguments is $arg*
 */
struct clauses {
	struct operand *arguments;
	size_t argument_count;
	struct comparison *comparisons;
	size_t comparison_count;
	const char *rest;
	bool has_names;
	bool has_all_parameters;
};

void clauses_parse(struct clauses *c, const char *text);

/* Is it just $retval, which the module understands too, but cannot give a type? */
bool operand_is_result(const struct operand *o);

/* The parameter or the member that @path ends in, or "$retval". */
const char *path_last_name(const char *path);

/* What the module would call argument @index. It may be a draft(). */
const char *clauses_plain_name(const struct clauses *c, size_t index);

/*
 * The module's own parser judges a type and a comparison for tt. If that were left to the
 * module, one function that a condition does not fit would fail a whole glob.
 */

/* What the module makes of @type, or of none. The size is 0 if it refuses @type. */
struct tt_arg check_type(const char *type);

/* NULL, or a draft() that says why the module refuses @subject with "OPERATOR RIGHT". */
char *check_comparison(const struct tt_arg *subject, const char *operator, const char *right);

#endif
