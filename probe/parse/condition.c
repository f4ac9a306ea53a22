// SPDX-License-Identifier: GPL-2.0
/* The condition of a probe definition: comparisons, joined by && and ||. */
#include <linux/kernel.h>
#include <linux/string.h>

#include "probe/parse/parse.h"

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
		return tt_scan_refuse(s, start, -EINVAL,
				      "%s is none of $pid, $cpu, $duration and this probe's arguments",
				      name);
	if (def->args[i].field.style == TT_AS_STRING)
		return tt_scan_refuse(s, start, -EINVAL,
				      "%s is a string, and a condition compares only numbers", name);
	term->subject = i;
	term->is_signed = def->args[i].field.style == TT_AS_SIGNED;
	return 0;
}

static int parse_subject(struct tt_scan *s, const struct tt_def *def, struct tt_term *term)
{
	const char *start = s->pos;

	if (*start == '(' || *start == '!')
		return tt_scan_refuse(s, start, -EINVAL,
				      "a condition has no parentheses and no !; && binds more tightly than ||");
	if (*start != '$' && *start != '%')
		return parse_named_subject(s, def, term);

	if (tt_scan_word(s, "$pid"))
		term->subject = TT_TERM_PID;
	else if (tt_scan_word(s, "$cpu"))
		term->subject = TT_TERM_CPU;
	else if (tt_scan_word(s, "$duration"))
		term->subject = TT_TERM_DURATION;
	else
		return tt_scan_refuse(s, start, -EINVAL,
				      "%c%.*s is none of $pid, $cpu and $duration; fetch it as NAME=... and compare NAME",
				      *start, tt_quote_length(start + 1), start + 1);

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
	for (size_t i = 0; i < ARRAY_SIZE(operators); i++) {
		if (tt_scan_text(s, operators[i].text)) {
			term->outcomes = operators[i].outcomes;
			return 0;
		}
	}
	return tt_scan_expected(s, "an operator (==, !=, <, <=, > or >=)");
}

static int parse_number(struct tt_scan *s, struct tt_term *term)
{
	tt_scan_more(s);
	if (term->subject == TT_TERM_DURATION)
		return tt_scan_duration(s, &term->number);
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
	int err;

	do {
		if (!tt_scan_more(s))
			return tt_scan_expected(s, "a comparison");
		if (def->nterms == TT_PROBE_MAX_TERMS)
			return tt_scan_refuse(s, s->pos, -E2BIG,
					      "a condition has at most %d comparisons",
					      TT_PROBE_MAX_TERMS);
		term = &def->terms[def->nterms++];
		err = parse_subject(s, def, term) ?: parse_operator(s, term) ?:
		      parse_number(s, term);
		if (err)
			return err;
		tt_scan_more(s);
		term->ends_group = !tt_scan_text(s, "&&");
	} while (!term->ends_group || tt_scan_text(s, "||"));
	return 0;
}
