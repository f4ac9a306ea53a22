// SPDX-License-Identifier: GPL-2.0
/*
 * Each argument becomes a field, and $arg* one for each parameter. The module
 * compares only fields, so a name that is only in the condition becomes one too.
 */
#include <ctype.h>

#include "names/rewrite.h"

#define BY_PLACE	"; give a register and a type instead, such as $arg1:s32 at an entry, " \
			"or $retval:errno32"

/**
 * struct field - an argument of the rewritten definition
 * @name: as hits will show it
 * @path: the name that it was fetched by, or NULL
 * @value: its fetch is NULL if the field is dropped, and its type NULL if tt gives it none
 * @dropped: why it is dropped, or NULL
 */
struct field {
	const char *name;
	const char *path;
	struct value value;
	char *dropped;
};

struct rewriter {
	const struct clauses *clauses;
	struct callee *callee;
	struct field *fields;
	size_t count;
};

bool rewrite_uses_btf(const struct clauses *c, bool is_tracepoint)
{
	for (size_t i = 0; i < c->argument_count; i++) {
		const struct operand *o = &c->arguments[i];

		if (is_tracepoint ? o->n :
		    operand_is_result(o) && !o->depth && (!o->type || !strcmp(o->type, "errno")))
			return true;
	}
	return c->has_names;
}

static bool same(const char *a, const char *b)
{
	return a && b && !strcmp(a, b);
}

static bool is_string(const struct value *value)
{
	return value->type && check_type(value->type).field.style == TT_AS_STRING;
}

static bool is_taken(const struct rewriter *w, const char *name)
{
	for (size_t i = 0; i < w->count; i++) {
		if (same(w->fields[i].name, name))
			return true;
	}
	for (size_t i = 0; i < w->clauses->argument_count; i++) {
		const struct operand *o = &w->clauses->arguments[i];

		if ((o->name || !o->path) && same(clauses_plain_name(w->clauses, i), name))
			return true;
	}
	return false;
}

/* A field is named after the last member of its path, with a number if that name is taken. */
static char *choose_name(const struct rewriter *w, const char *path)
{
	const char *last = path_last_name(path);
	unsigned int number = 1;
	char *name;

	/* A reader of the trace takes a field of this name for the result. */
	if (same(last, TT_RESULT_NAME))
		last = TT_ARG_PREFIX TT_RESULT_NAME;
	else if (*last == '$')
		last = TT_RESULT_NAME;
	name = draft("%.*s", TT_PROBE_ARG_NAME_LEN, last);
	while (is_taken(w, name))
		name = draft("%.*s_%u", TT_PROBE_ARG_NAME_LEN - 3, last, ++number);
	return name;
}

static char *find_value(const struct rewriter *w, const char *path, const char *type,
			struct value *value)
{
	if (w->callee->unknown)
		return draft("%s" BY_PLACE, w->callee->unknown);
	return value_find(&w->callee->proto, path, type, value);
}

/* Is the result, which is the field @name, compared with a number above @most? */
static bool is_compared_above(const struct clauses *c, const char *name, u64 most)
{
	for (size_t i = 0; i < c->comparison_count; i++) {
		const struct comparison *t = &c->comparisons[i];

		if ((same(t->left.path, name) || operand_is_result(&t->left)) && *t->right != '-' &&
		    strtoull(t->right, NULL, 0) > most)
			return true;
	}
	return false;
}

static char *fetch_as_written(const struct operand *o, struct field *f)
{
	f->value = (struct value){ o->path, o->type };
	return NULL;
}

/*
 * The module can fetch $retval by itself, so where BTF is no help the register is recorded.
 * Without a type that is 64 bits without a sign, and a condition that was written for
 * those, such as "ret > 0xfffffffffffff000", must keep its meaning.
 */
static char *fetch_result(const struct rewriter *w, const struct operand *o, struct field *f)
{
	const struct callee *callee = w->callee;
	bool has_names = w->clauses->has_names;
	char *why;

	if ((!has_names && is_compared_above(w->clauses, f->name, INT32_MAX)) ||
	    (callee->unknown && !(callee->is_clone && has_names)))
		return fetch_as_written(o, f);
	why = find_value(w, o->path, o->type, &f->value);
	if (!o->type && same(f->value.type, "errval") &&
	    is_compared_above(w->clauses, f->name, -TT_MAX_ERRNO - 2ULL))
		why = find_value(w, o->path, "u64", &f->value);
	if (why && callee->is_one_of_many) {
		f->dropped = why;
		return NULL;
	}
	return !why || has_names || !o->type ? why : fetch_as_written(o, f);
}

/* In "+8(file):u32" the name gives only the address, and the type is the user's business. */
static char *fetch_through(const struct rewriter *w, const struct operand *o, struct field *f)
{
	struct value pointer = {};
	char *why = find_value(w, o->path, "x64", &pointer);

	if (!why && !same(pointer.type, "x64"))
		why = draft("%s is no address", o->path);
	if (!why)
		f->value.fetch = draft("%.*s%s%s", o->opening, o->text, pointer.fetch,
				       o->text + o->opening + strlen(o->path));
	return why;
}

static char *fetch_plain(const struct rewriter *w, const struct operand *o, struct field *f)
{
	const struct prototype *proto = &w->callee->proto;

	if (!w->callee->unknown && proto->is_tracepoint && o->n > prototype_words(proto))
		return draft("it has no $arg%llu, only %u parameter%s", o->n, proto->count,
			     plural(proto->count));
	f->value.fetch = o->text;
	return NULL;
}

static char *add_field(struct rewriter *w, const struct operand *o, const char *name)
{
	struct field *f = &APPEND(w->fields, w->count);

	*f = (struct field){ .name = name, .path = o->depth ? NULL : o->path };
	if (!o->path || (o->depth && operand_is_result(o)))
		return fetch_plain(w, o, f);
	if (o->depth)
		return fetch_through(w, o, f);
	if (operand_is_result(o))
		return fetch_result(w, o, f);
	return find_value(w, o->path, o->type, &f->value);
}

/* Is @path an argument of its own, as count is in "$arg* count:x32"? */
static bool is_spelled_out(const struct clauses *c, const char *path)
{
	for (size_t i = 0; i < c->argument_count; i++) {
		if (!c->arguments[i].depth && same(c->arguments[i].path, path))
			return true;
	}
	return false;
}

static size_t count_strings(const struct rewriter *w)
{
	size_t count = 0;

	for (size_t i = 0; i < w->count; i++)
		count += is_string(&w->fields[i].value);
	return count;
}

static char *add_parameters(struct rewriter *w, const struct operand *o)
{
	struct callee *callee = w->callee;

	if (o->name)
		return "$arg* takes no name";
	if (callee->unknown)
		return callee->is_one_of_many ? NULL : draft("%s" BY_PLACE, callee->unknown);

	for (unsigned int i = 0; i < callee->proto.count; i++) {
		struct field f = { .path = prototype_parameter(&callee->proto, i) };
		char *why;

		if (is_spelled_out(w->clauses, f.path))
			continue;
		why = find_value(w, f.path, NULL, &f.value);
		if (!why && is_string(&f.value) && count_strings(w) >= TT_PROBE_MAX_STRINGS)
			why = find_value(w, f.path, "x64", &f.value);
		if (why) {
			callee->skipped = why;
			continue;
		}
		f.name = choose_name(w, f.path);
		APPEND(w->fields, w->count) = f;
	}
	return NULL;
}

/* What the module can fetch by itself has the name that the module would give it. */
static char *add_argument(struct rewriter *w, size_t index)
{
	const struct operand *o = &w->clauses->arguments[index];

	if (same(o->path, "$arg*"))
		return add_parameters(w, o);
	if (o->name || !o->path || !w->clauses->has_names || (o->depth && operand_is_result(o)))
		return add_field(w, o, clauses_plain_name(w->clauses, index));
	return add_field(w, o, choose_name(w, o->path));
}

/* A field's name comes before a parameter's. Returns NULL if neither is a field yet. */
static const struct field *find_field(const struct rewriter *w, const char *path)
{
	const struct field *found = NULL;

	for (size_t i = 0; i < w->count; i++) {
		const struct field *f = &w->fields[i];

		if (same(f->name, path))
			return f;
		if (!found &&
		    (same(f->path, path) || same(draft(TT_ARG_PREFIX "%s", f->name), path)))
			found = f;
	}
	return found;
}

/* What tt has given no type, but for $retval, is the same for every function, and the module's. */
static char *check_sides(const struct rewriter *w, const struct comparison *t,
			 const struct field *f, const char *right)
{
	struct tt_arg subject = check_type(f->value.is_bool ? "b1@0/8" : f->value.type);
	bool is_bare_result = !f->value.type && same(f->path, "$retval");
	char *why;

	if (f->dropped)
		return f->dropped;
	if (!subject.size || !(f->value.type || is_bare_result))
		return NULL;
	if (is_string(&f->value) != (*right == '"'))
		return draft("%s is a %s, and %s is not", t->left.text,
			     is_string(&f->value) ? "string" : "number", right);
	snprintf(subject.field.name, sizeof(subject.field.name), "%s", f->name);
	why = check_comparison(&subject, t->operator, right);
	if (why && is_bare_result && w->callee->unknown)
		return draft("%s; it has no type, since %s", why, w->callee->unknown);
	return why;
}

/* The right side as the module takes it, which is a number for an enum's constant. */
static char *spell_right(const struct rewriter *w, const struct comparison *t,
			 const struct field *f, char **right)
{
	long long number;
	char *why;

	if (!f->value.enumeration || !(isalpha((unsigned char)*t->right) || *t->right == '_'))
		return NULL;
	why = value_constant(&w->callee->proto, &f->value, t->right, &number);
	if (!why)
		*right = draft(tt_style_is_signed(check_type(f->value.type).field.style) ?
			       "%lld" : "%llu", number);
	return why;
}

static char *write_comparison(struct rewriter *w, const struct comparison *t, char **condition)
{
	const struct field *f = t->left.path ? find_field(w, t->left.path) : NULL;
	char *why, *right = t->right;

	if (!f && (!t->left.path || !w->clauses->has_names)) {
		extend(condition, " %s %s %s %s", t->joint, t->left.text, t->operator, t->right);
		return NULL;
	}
	if (!f) {
		why = add_field(w, &t->left, choose_name(w, t->left.path));
		if (why)
			return why;
		f = &w->fields[w->count - 1];
	}
	why = spell_right(w, t, f, &right) ?: check_sides(w, t, f, right);
	if (!why)
		extend(condition, " %s %s %s %s", t->joint, f->name, t->operator, right);
	return why;
}

static void write_field(const struct field *f, char **line)
{
	if (same(f->value.fetch, "$fields"))
		extend(line, " %s", f->value.fetch);
	else if (f->value.fetch)
		extend(line, " %s=%s%s%s", f->name, f->value.fetch, f->value.type ? ":" : "",
		       f->value.type ?: "");
}

char *rewrite(const struct clauses *c, struct callee *callee, char **line)
{
	struct rewriter w = { .clauses = c, .callee = callee };
	char *why = NULL, *condition = NULL;

	for (size_t i = 0; i < c->argument_count && !why; i++)
		why = add_argument(&w, i);
	for (size_t i = 0; i < c->comparison_count && !why; i++)
		why = write_comparison(&w, &c->comparisons[i], &condition);

	for (size_t i = 0; i < w.count; i++)
		write_field(&w.fields[i], line);
	extend(line, "%s%s%s", condition ?: "", *c->rest ? " " : "", c->rest);
	free(condition);
	free(w.fields);
	return why;
}
