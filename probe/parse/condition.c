// SPDX-License-Identifier: GPL-2.0
/* The condition of a probe definition: comparisons, joined by && and ||. */
#include <linux/kernel.h>
#include <linux/string.h>

#include "probe/parse/parse.h"

#define FETCH_QUOTE_MAX	60

static int refuse_unknown(struct tt_scan *s, const char *start)
{
	return tt_scan_refuse(s, start, -EINVAL,
			      "%c%.*s is none of $pid, $tgid, $cpu, $comm, $duration and this probe's arguments",
			      *start, (int)min_t(size_t, tt_name_length(start + 1), FETCH_QUOTE_MAX),
			      start + 1);
}

/* Advise making the subject an argument, but only if that argument could then be compared. */
static int refuse_fetch(struct tt_parser *p)
{
	struct tt_scan *s = &p->scan;
	const char *start = s->pos;
	struct tt_arg arg = {};

	if (tt_parse_fetch(p, &arg) || s->pos - start > FETCH_QUOTE_MAX)
		return refuse_unknown(s, start);
	return tt_scan_refuse(s, start, -EINVAL,
			      "a condition compares arguments by name; put NAME=%.*s before \"if\", and compare NAME",
			      (int)(s->pos - start), start);
}

static int parse_named_subject(struct tt_scan *s, const struct tt_def *def,
			       struct tt_term *term)
{
	char name[TT_PROBE_ARG_NAME_LEN + 1];
	const char *start = s->pos;
	int err, i;

	err = tt_scan_name(s, "an argument's name", name, TT_PROBE_ARG_NAME_LEN);
	if (err)
		return err;
	i = tt_find_arg(def, name);
	if (i < 0)
		return refuse_unknown(s, start);
	term->subject = i;
	term->is_string = def->args[i].field.style == TT_AS_STRING;
	term->is_signed = tt_style_is_signed(def->args[i].field.style);
	return 0;
}

static int parse_subject(struct tt_parser *p, struct tt_term *term)
{
	const struct tt_def *def = p->def;
	struct tt_scan *s = &p->scan;
	const char *start = s->pos;

	if (*start == '(' || *start == '!')
		return tt_scan_refuse(s, start, -EINVAL,
				      "a condition has no parentheses and no !; && binds more tightly than ||");
	if (!strchr("$%@+-", *start))
		return parse_named_subject(s, def, term);

	if (tt_scan_word(s, "$pid"))
		term->subject = TT_TERM_PID;
	else if (tt_scan_word(s, "$tgid"))
		term->subject = TT_TERM_TGID;
	else if (tt_scan_word(s, "$comm") || tt_scan_word(s, "$COMM"))
		term->subject = TT_TERM_COMM;
	else if (tt_scan_word(s, "$cpu"))
		term->subject = TT_TERM_CPU;
	else if (tt_scan_word(s, "$duration"))
		term->subject = TT_TERM_DURATION;
	else
		return refuse_fetch(p);

	term->is_string = term->subject == TT_TERM_COMM;
	if (term->subject == TT_TERM_DURATION && !def->is_return)
		return tt_scan_refuse(s, start, -EINVAL, "only a return probe has $duration");
	return 0;
}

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

/* A "string", in which a backslash makes the next character plain. *@used counts def->texts. */
static int parse_string(struct tt_scan *s, struct tt_def *def, struct tt_term *term, size_t *used)
{
	const char *start = s->pos;

	if (!tt_scan_text(s, "\""))
		return tt_scan_expected(s, "a string in double quotes");
	term->number = *used;
	while (*used < sizeof(def->texts)) {
		if (tt_scan_text(s, "\"")) {
			++*used;
			return 0;
		}
		tt_scan_text(s, "\\");
		if (!*s->pos)
			return tt_scan_refuse(s, start, -EINVAL, "the string has no closing quote");
		def->texts[(*used)++] = *s->pos++;
	}
	return tt_scan_refuse(s, start, -E2BIG, "a condition's strings have at most %d bytes in all",
			      TT_PROBE_TEXTS_SIZE - 1);
}

/* An error as a hit prints it, such as -ENOENT. */
static int parse_error(struct tt_parser *p, struct tt_term *term)
{
	struct tt_scan *s = &p->scan;
	const char *start = s->pos++;
	char name[TT_PROBE_ARG_NAME_LEN + 1];
	int err = tt_scan_name(s, "an error's name", name, TT_PROBE_ARG_NAME_LEN);

	term->number = !err && p->lookups ? p->lookups->error(name) : 0;
	if (err || term->number)
		return err;
	return tt_scan_refuse(s, start, -EINVAL, "this kernel has no error called %s", name);
}

static int parse_number(struct tt_parser *p, struct tt_term *term)
{
	struct tt_scan *s = &p->scan;

	if (term->subject == TT_TERM_DURATION)
		return tt_scan_duration(s, &term->number);
	if (term->is_signed && str_has_prefix(s->pos, "-E"))
		return parse_error(p, term);
	if (term->is_signed)
		return tt_scan_signed(s, "a number", tt_scan_text(s, "-"), (s64 *)&term->number);
	if (*s->pos == '-')
		return tt_scan_refuse(s, s->pos, -EINVAL,
				      "an unsigned value is never negative; an argument needs a type such as s32");
	return tt_scan_number(s, "a number", &term->number);
}

int tt_parse_condition(struct tt_parser *p)
{
	struct tt_scan *s = &p->scan;
	struct tt_def *def = p->def;
	struct tt_term *term;
	size_t used = 0;
	int err;

	do {
		if (!tt_scan_more(s))
			return tt_scan_expected(s, "a comparison");
		if (def->nterms == TT_PROBE_MAX_TERMS)
			return tt_scan_refuse(s, s->pos, -E2BIG,
					      "a condition has at most %d comparisons",
					      TT_PROBE_MAX_TERMS);
		term = &def->terms[def->nterms++];
		err = parse_subject(p, term) ?: parse_operator(s, term);
		if (err)
			return err;
		tt_scan_more(s);
		err = term->is_string ? parse_string(s, def, term, &used) : parse_number(p, term);
		if (err)
			return err;
		tt_scan_more(s);
		term->ends_group = !tt_scan_text(s, "&&");
	} while (!term->ends_group || tt_scan_text(s, "||"));
	return 0;
}
