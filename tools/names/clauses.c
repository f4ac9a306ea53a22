// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "common/parse/parse.h"
#include "names/clauses.h"

#define OPERATOR_CHARACTERS	"=!<>~"

static char *take(struct tt_scan *s, size_t len)
{
	s->pos += len;
	return format("%.*s", (int)len, s->pos - len);
}

static bool scan_identifier(struct tt_scan *s)
{
	size_t len = isdigit((unsigned char)*s->pos) ? 0 : tt_name_length(s->pos);

	s->pos += len;
	return len;
}

/* The length of the path that @text starts with, or 0. */
static size_t path_length(const char *text)
{
	struct tt_scan s = { .pos = text };
	const char *end;

	if (!tt_scan_word(&s, "$retval") && !scan_identifier(&s))
		return 0;
	do {
		end = s.pos;
	} while ((tt_scan_text(&s, "->") || tt_scan_text(&s, ".")) && scan_identifier(&s));
	return end - text;
}

/* Look for a name in @o->text, which is of the form [+OFFSET(]...ORIGIN[)]...[:TYPE]. */
static void find_path(struct operand *o)
{
	const char *last = strrchr(o->text, '(');
	struct tt_scan s = { .pos = last ? last + 1 : o->text };
	size_t len = path_length(s.pos);
	const char *end = s.pos + len;

	if (!strcmp(o->text, "$arg*")) {
		o->path = o->text;
		return;
	}
	if (tt_scan_text(&s, "$arg")) {
		o->n = strtoull(s.pos, NULL, 10);
		return;
	}
	o->opening = s.pos - o->text;
	o->depth = strspn(end, ")");
	end += o->depth;
	if (!len || (*end && *end != ':') || !o->opening != !o->depth)
		return;
	o->path = take(&s, len);
	o->type = *end ? format("%s", end + 1) : NULL;
}

bool operand_is_result(const struct operand *o)
{
	return o->path && !strcmp(o->path, "$retval");
}

/* As in the module, "if" and "do" are keywords unless they name an argument. */
static bool at_keyword(const struct tt_scan *s, const char *keyword)
{
	struct tt_scan ahead = { .pos = s->pos };

	return tt_scan_word(&ahead, keyword) && *ahead.pos != '=';
}

static void parse_argument(struct clauses *c, struct tt_scan *s)
{
	size_t len = tt_name_length(s->pos);
	struct operand o = {};

	if (len && s->pos[len] == '=') {
		o.name = take(s, len);
		s->pos++;
	}
	o.text = take(s, strcspn(s->pos, "#" TT_BLANKS));
	find_path(&o);
	c->has_names |= o.path && !operand_is_result(&o);
	c->has_all_parameters |= !strcmp(o.text, "$arg*");
	APPEND(c->arguments, c->argument_count) = o;
}

const char *path_last_name(const char *path)
{
	const char *last = path + strlen(path);

	while (last > path && !strchr(">.", last[-1]))
		last--;
	return last;
}

/* The first bare $retval is called ret, unless the line gives that name to another argument. */
static bool is_called_ret(const struct clauses *c, size_t index)
{
	size_t first = c->argument_count;

	for (size_t i = c->argument_count; i--; ) {
		const struct operand *o = &c->arguments[i];

		if (o->name && !strcmp(o->name, TT_RESULT_NAME))
			return false;
		if (!o->name && !o->depth && operand_is_result(o))
			first = i;
	}
	return index == first;
}

const char *clauses_plain_name(const struct clauses *c, size_t index)
{
	return is_called_ret(c, index) ? TT_RESULT_NAME :
	       c->arguments[index].name ?: draft("arg%zu", index + 1);
}

/* Would the module understand @name in a condition? */
static bool is_argument(const struct clauses *c, const char *name)
{
	for (size_t i = 0; i < c->argument_count; i++) {
		const char *plain = clauses_plain_name(c, i);

		if (!strcmp(c->arguments[i].text, "$fields") || !strcmp(plain, name) ||
		    !strcmp(draft(TT_ARG_PREFIX "%s", plain), name))
			return true;
	}
	return false;
}

/* Returns false, and leaves @s anywhere, if no comparison comes next. */
static bool parse_comparison(struct clauses *c, struct tt_scan *s, const char *joint)
{
	struct comparison t = { .joint = joint };
	size_t len;

	tt_scan_more(s);
	len = path_length(s->pos);
	t.left.text = take(s, len ?: strcspn(s->pos, OPERATOR_CHARACTERS TT_BLANKS));
	tt_scan_more(s);
	t.operator = take(s, strspn(s->pos, OPERATOR_CHARACTERS));
	tt_scan_more(s);
	t.right = take(s, *s->pos == '"' ? tt_string_length(s->pos) :
					   strcspn(s->pos, "&|#" TT_BLANKS));
	if (!*t.left.text || !*t.operator || !*t.right)
		return false;

	if (len) {
		t.left.path = t.left.text;
		c->has_names |= !is_argument(c, t.left.text);
	}
	APPEND(c->comparisons, c->comparison_count) = t;
	return true;
}

void clauses_parse(struct clauses *c, const char *text)
{
	struct tt_scan s = { .pos = text };
	const char *joint = "if";

	*c = (struct clauses){};
	while (tt_scan_more(&s) && *s.pos != '#' && !at_keyword(&s, "if") && !at_keyword(&s, "do"))
		parse_argument(c, &s);
	c->rest = s.pos;

	while (tt_scan_text(&s, joint) && parse_comparison(c, &s, joint)) {
		tt_scan_more(&s);
		c->rest = s.pos;
		joint = *s.pos == '|' ? "||" : "&&";
	}
}

struct tt_arg check_type(const char *type)
{
	struct tt_arg arg = { .size = sizeof(u64), .nderefs = 1 };
	struct tt_scan s = { .pos = type ?: "x64" };

	return tt_parse_type(&s, &arg) || *s.pos ? (struct tt_arg){} : arg;
}

/* Only the kernel knows its errors. This one is neither the first nor the last. */
static int any_error(const char *name)
{
	return -ENOENT;
}

char *check_comparison(const struct tt_arg *subject, const char *operator, const char *right)
{
	static const struct tt_lookups lookups = { .error = any_error };
	struct tt_def def = {};
	struct tt_parser p = { .def = &def, .lookups = &lookups };

	p.scan.pos = draft("%s %s", operator, right);
	return tt_parse_comparison(&p, subject, def.terms) ? draft("%s", p.scan.reason) : NULL;
}
