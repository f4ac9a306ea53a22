// SPDX-License-Identifier: GPL-2.0
/*
 * Each argument becomes a field, and $arg* one for each parameter. The module
 * compares only fields, so a name that is only in the condition becomes one too.
 */
#include <ctype.h>
#include <string.h>

#include "names/rewrite.h"
#include "probe/parse/def.h"

#define RESULT_NAME	"ret"

/**
 * struct field - an argument of the rewritten definition
 * @name: as hits will show it
 * @path: the name that it was fetched by, or NULL
 * @value: its fetch is NULL if the field is dropped, and its type NULL if tt gives it none
 * @dropped: why it is dropped, or NULL
 */
struct field {
	char *name;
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
	size_t i;

	for (i = 0; i < c->argument_count; i++) {
		const struct operand *o = &c->arguments[i];

		if (is_tracepoint ? o->n : operand_is_result(o) && !o->type && !o->depth)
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
	return value->type && strstr(value->type, "string");
}

static bool is_taken(const struct rewriter *w, const char *name)
{
	size_t i;

	for (i = 0; i < w->count; i++) {
		if (same(w->fields[i].name, name))
			return true;
	}
	for (i = 0; i < w->clauses->argument_count; i++) {
		const struct operand *o = &w->clauses->arguments[i];
		char *plain = clauses_plain_name(w->clauses, i);
		bool taken = (o->name || !o->path) && same(plain, name);

		free(plain);
		if (taken)
			return true;
	}
	return false;
}

/* A field is named after the last member of its path, with a number if that name is taken. */
static char *choose_name(const struct rewriter *w, const char *path)
{
	const char *last = path + strlen(path);
	unsigned int number = 1;
	char *name;

	while (last > path && !strchr(">.", last[-1]))
		last--;
	/* A reader of the trace takes a field of this name for the result. */
	if (same(last, RESULT_NAME))
		last = TT_ARG_PREFIX RESULT_NAME;
	else if (*last == '$')
		last = RESULT_NAME;
	name = format("%.*s", TT_PROBE_ARG_NAME_LEN, last);
	while (is_taken(w, name)) {
		free(name);
		name = format("%.*s_%u", TT_PROBE_ARG_NAME_LEN - 3, last, ++number);
	}
	return name;
}

static char *find_value(const struct rewriter *w, const char *path, const char *type,
			struct value *value)
{
	if (w->callee->unknown)
		return format("%s", w->callee->unknown);
	return value_find(&w->callee->proto, path, type, value);
}

/*
 * Without a type, $retval is 64 bits without a sign. A condition that was
 * written for that, such as "ret > 0xfffffffffffff000", must keep its meaning.
 */
static bool compares_bits(const struct clauses *c, const char *name)
{
	size_t i;

	for (i = 0; i < c->comparison_count && !c->has_names; i++) {
		const struct comparison *t = &c->comparisons[i];

		if (same(t->left.path, name) && *t->right != '-' &&
		    strtoull(t->right, NULL, 0) > INT32_MAX)
			return true;
	}
	return false;
}

/* The module can fetch $retval by itself, so where BTF is no help the register is recorded. */
static char *fetch_result(const struct rewriter *w, const struct operand *o, struct field *f)
{
	const struct callee *callee = w->callee;
	bool has_names = w->clauses->has_names;
	char *why;

	if (compares_bits(w->clauses, f->name) ||
	    (callee->unknown && !(callee->is_clone && has_names))) {
		f->value.fetch = format("%s", o->text);
		return NULL;
	}
	why = find_value(w, o->path, o->type, &f->value);
	if (why && callee->is_one_of_many) {
		f->dropped = why;
	} else if (why && !has_names) {
		f->value.fetch = format("%s", o->text);
		free(why);
	} else if (why) {
		return why;
	}
	return NULL;
}

/* In "+8(file):u32" the name gives only the address, and the type is the user's business. */
static char *fetch_through(const struct rewriter *w, const struct operand *o, struct field *f)
{
	struct value pointer;
	char *why = find_value(w, o->path, "x64", &pointer);

	if (why)
		return why;
	f->value.fetch = format("%.*s%s%s", o->opening, o->text, pointer.fetch,
				o->text + o->opening + strlen(o->path));
	free(pointer.fetch);
	return NULL;
}

static char *fetch_plain(const struct rewriter *w, const struct operand *o, struct field *f)
{
	const struct prototype *proto = &w->callee->proto;

	if (!w->callee->unknown && proto->is_tracepoint && o->n > prototype_words(proto))
		return format("it has no $arg%llu, only %u parameter%s", o->n, proto->count,
			      plural(proto->count));
	f->value.fetch = format("%s", o->text);
	return NULL;
}

/* Add a field called @name, which this takes over. */
static char *add_field(struct rewriter *w, const struct operand *o, char *name)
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
	size_t i;

	for (i = 0; i < c->argument_count; i++) {
		if (!c->arguments[i].depth && same(c->arguments[i].path, path))
			return true;
	}
	return false;
}

static size_t count_strings(const struct rewriter *w)
{
	size_t count = 0, i;

	for (i = 0; i < w->count; i++)
		count += is_string(&w->fields[i].value);
	return count;
}

static char *add_parameters(struct rewriter *w, const struct operand *o)
{
	struct callee *callee = w->callee;
	unsigned int i;

	if (o->name)
		return format("$arg* takes no name");
	if (callee->unknown)
		return callee->is_one_of_many ? NULL : format("%s", callee->unknown);

	for (i = 0; i < callee->proto.count; i++) {
		struct field f = { .path = prototype_parameter(&callee->proto, i) };
		char *why;

		if (is_spelled_out(w->clauses, f.path))
			continue;
		why = find_value(w, f.path, NULL, &f.value);
		if (!why && is_string(&f.value) && count_strings(w) >= TT_PROBE_MAX_STRINGS) {
			free(f.value.fetch);
			why = find_value(w, f.path, "x64", &f.value);
		}
		if (why) {
			free(callee->skipped);
			callee->skipped = why;
			continue;
		}
		f.name = choose_name(w, f.path);
		APPEND(w->fields, w->count) = f;
	}
	return NULL;
}

/* Without any names in the definition, an unnamed $retval is argN, as in the module. */
static char *add_argument(struct rewriter *w, size_t index)
{
	const struct operand *o = &w->clauses->arguments[index];
	char *name;

	if (same(o->path, "$arg*"))
		return add_parameters(w, o);
	if (o->name || !o->path || !w->clauses->has_names)
		name = clauses_plain_name(w->clauses, index);
	else
		name = choose_name(w, o->path);
	return add_field(w, o, name);
}

/* A field's name comes before a parameter's. Returns NULL if neither is a field yet. */
static const struct field *find_field(const struct rewriter *w, const char *path)
{
	const struct field *found = NULL;
	size_t i;

	for (i = 0; i < w->count; i++) {
		const struct field *f = &w->fields[i];

		if (same(f->name, path))
			return f;
		if (!found && (same(f->path, path) ||
			       (starts_with(path, TT_ARG_PREFIX) &&
				same(f->name, path + strlen(TT_ARG_PREFIX)))))
			found = f;
	}
	return found;
}

static bool is_unsigned(const struct value *value)
{
	return value->type && !is_string(value) && strchr("ux", *value->type);
}

/* The module would refuse these too, but with them every other function of a glob. */
static char *check_sides(const struct comparison *t, const struct field *f)
{
	if (f->dropped)
		return format("%s", f->dropped);
	if (f->value.type && is_string(&f->value) != (*t->right == '"'))
		return format("%s is a %s, and %s is not", t->left.text,
			      is_string(&f->value) ? "string" : "number", t->right);
	if (is_unsigned(&f->value) && *t->right == '-')
		return format("%s is unsigned, and so never %s", t->left.text, t->right);
	return NULL;
}

static char *write_comparison(struct rewriter *w, const struct comparison *t, char **condition)
{
	const struct field *f = t->left.path ? find_field(w, t->left.path) : NULL;
	long long number;
	char *why;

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
	why = check_sides(t, f);
	if (why)
		return why;

	extend(condition, " %s %s %s ", t->joint, f->name, t->operator);
	if (f->value.enumeration && (isalpha((unsigned char)*t->right) || *t->right == '_')) {
		why = value_constant(&w->callee->proto, &f->value, t->right, &number);
		if (!why)
			extend(condition, is_unsigned(&f->value) ? "%llu" : "%lld", number);
		return why;
	}
	extend(condition, "%s", t->right);

	/* Every kernel address is negative too, but "< 0" asks for an error. */
	if (same(f->value.type, "errptr") && same(t->operator, "<") && same(t->right, "0"))
		extend(condition, " && %s >= -%d", f->name, TT_MAX_ERRNO);
	return NULL;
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
	size_t i;

	for (i = 0; i < c->argument_count && !why; i++)
		why = add_argument(&w, i);
	for (i = 0; i < c->comparison_count && !why; i++)
		why = write_comparison(&w, &c->comparisons[i], &condition);

	for (i = 0; i < w.count; i++) {
		write_field(&w.fields[i], line);
		free(w.fields[i].name);
		free(w.fields[i].value.fetch);
		free(w.fields[i].dropped);
	}
	extend(line, "%s%s%s", condition ?: "", *c->rest ? " " : "", c->rest);
	free(condition);
	free(w.fields);
	return why;
}
