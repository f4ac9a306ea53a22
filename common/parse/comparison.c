// SPDX-License-Identifier: GPL-2.0
/*
 * The operator and the right side of a comparison.
 *
 * A comparison whose outcome follows from its subject's type alone is a mistake, which
 * would show only as hits that are missing or unwanted. So it is refused.
 */
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "common/parse/parse.h"

#define COMM_LEN	15
#define ANY_OUTCOME	(TT_LESS | TT_EQUAL | TT_GREATER)

static int parse_operator(struct tt_scan *s, struct tt_term *term)
{
	static const struct {
		const char *text;
		u8 outcomes;
	} operators[] = {
		{ "==", TT_EQUAL },
		{ "!=", TT_LESS | TT_GREATER },
		{ "<=", TT_LESS | TT_EQUAL },
		{ ">=", TT_GREATER | TT_EQUAL },
		{ "<", TT_LESS },
		{ ">", TT_GREATER },
	};

	tt_scan_more(s);
	if (term->is_string && tt_scan_text(s, "~")) {
		term->outcomes = TT_MATCHES;
		return 0;
	}
	/* Strings have only the first two. */
	for (size_t i = 0; i < (term->is_string ? 2 : ARRAY_SIZE(operators)); i++) {
		if (tt_scan_text(s, operators[i].text)) {
			term->outcomes = operators[i].outcomes;
			return 0;
		}
	}
	return tt_scan_expected(s, term->is_string ? "an operator for strings (==, != or ~)" :
						     "an operator (==, !=, <, <=, > or >=)");
}

/* @possible is the outcomes that the type allows. NULL if they leave the result open. */
static const char *verdict(const struct tt_term *term, u8 possible)
{
	if (!(possible & term->outcomes))
		return "never";
	return possible & ~term->outcomes ? NULL : "always";
}

/* A "string", in which a backslash makes the next character plain. */
static int scan_string(struct tt_parser *p, struct tt_term *term)
{
	struct tt_scan *s = &p->scan;
	const char *start = s->pos;

	if (!tt_scan_text(s, "\""))
		return tt_scan_expected(s, "a string in double quotes");
	term->number = p->texts_used;
	while (p->texts_used < sizeof(p->def->texts)) {
		if (tt_scan_text(s, "\"")) {
			p->texts_used++;
			return 0;
		}
		tt_scan_text(s, "\\");
		if (!*s->pos)
			return tt_scan_refuse(s, start, -EINVAL, "the string has no closing quote");
		p->def->texts[p->texts_used++] = *s->pos++;
	}
	return tt_scan_refuse(s, start, -E2BIG, "a condition's strings have at most %d bytes in all",
			      TT_PROBE_TEXTS_SIZE - 1);
}

/* No string that is shorter than this matches @glob. */
static size_t shortest_match(const char *glob)
{
	size_t len = 0;

	for (; *glob; glob++) {
		const char *first = glob + 1 + (glob[1] == '!');

		len += *glob != '*';
		if (*glob == '[' && *first)
			glob = strchr(first + 1, ']') ?: glob;
		else if (*glob == '\\' && glob[1])
			glob++;
	}
	return len;
}

static int parse_string(struct tt_parser *p, const struct tt_arg *arg, struct tt_term *term)
{
	bool is_hex = arg->conversion == TT_SPELL_BYTES, is_glob = term->outcomes == TT_MATCHES;
	size_t most = arg->origin == TT_FROM_COMM ? COMM_LEN : arg->length << is_hex;
	const char *start = p->scan.pos, *text;
	int err = scan_string(p, term);

	if (err || !most)
		return err;
	text = p->def->texts + term->number;
	if ((is_glob ? shortest_match(text) : strlen(text)) <= most &&
	    (is_glob || !is_hex || strspn(text, "0123456789abcdef") == most))
		return 0;
	return tt_scan_refuse(&p->scan, start, -ERANGE, "the comparison is %s true: %s has %s%zu %s",
			      verdict(term, TT_LESS), arg->field.name, is_hex ? "" : "at most ", most,
			      is_hex ? "hexadecimal digits, in lower case" : "bytes");
}

/* An error as a hit prints it, such as -ENOENT. */
static int scan_error(struct tt_parser *p, u64 *number)
{
	struct tt_scan *s = &p->scan;
	const char *start = s->pos++;
	char name[TT_PROBE_ARG_NAME_LEN + 1];
	int err = tt_scan_name(s, "an error's name", name, TT_PROBE_ARG_NAME_LEN);

	*number = !err && p->lookups ? p->lookups->error(name) : 0;
	if (err || *number)
		return err;
	return tt_scan_refuse(s, start, -EINVAL, "this kernel has no error called %s", name);
}

static int scan_integer(struct tt_parser *p, struct tt_term *term)
{
	struct tt_scan *s = &p->scan;

	if (term->subject == TT_TERM_DURATION)
		return tt_scan_duration(s, &term->number);
	if (str_has_prefix(s->pos, "-E"))
		return scan_error(p, &term->number);
	if (tt_scan_text(s, "-"))
		return tt_scan_signed(s, "a number", true, (s64 *)&term->number);
	return tt_scan_number(s, "a number", &term->number);
}

/* The values of @arg run from *@least, which is not above 0, to the result. */
static u64 range_of(const struct tt_arg *arg, s64 *least)
{
	u64 span = ~0ULL >> (64 - (arg->width ?: 8 * arg->size));

	if (arg->field.style == TT_AS_ERR_PTR || arg->field.style == TT_AS_ERR_VALUE)
		*least = -TT_MAX_ERRNO;
	else
		*least = tt_style_is_signed(arg->field.style) ? ~(span >> 1) : 0;
	return *least + span;
}

static int parse_integer(struct tt_parser *p, const struct tt_arg *arg, struct tt_term *term)
{
	const char *start = p->scan.pos, *when;
	u64 most = range_of(arg, &term->least);
	int err = scan_integer(p, term);
	bool negative = *start == '-' && term->number;
	u8 possible = ANY_OUTCOME;

	if (err)
		return err;
	if (negative ? (s64)term->number < term->least : term->number > most)
		possible = negative ? TT_GREATER : TT_LESS;
	else if (term->number == (u64)term->least)
		possible &= ~TT_LESS;
	else if (term->number == most)
		possible &= ~TT_GREATER;

	/* "$duration >= 0" is a threshold that lets all pass, and no mistake about a type. */
	when = verdict(term, possible);
	if (!when || (term->subject >= TT_TERM_PID && term->outcomes == possible))
		return 0;
	if (term->least || possible & TT_LESS || term->subject >= TT_TERM_PID)
		return tt_scan_refuse(&p->scan, start, -ERANGE,
				      "the comparison is %s true: %s is from %lld to %llu",
				      when, arg->field.name, term->least, most);
	return tt_scan_refuse(&p->scan, start, -ERANGE,
			      "the comparison is %s true: %s is unsigned, and so never negative; types with a sign are s8 to s64, errno32 and errno64",
			      when, arg->field.name);
}

int tt_parse_comparison(struct tt_parser *p, const struct tt_arg *subject, struct tt_term *term)
{
	int err;

	term->is_string = subject->field.style == TT_AS_STRING;
	err = parse_operator(&p->scan, term);
	if (err)
		return err;
	tt_scan_more(&p->scan);
	return term->is_string ? parse_string(p, subject, term) : parse_integer(p, subject, term);
}
