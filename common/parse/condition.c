// SPDX-License-Identifier: GPL-2.0
/* The condition of a probe definition: comparisons, joined by && and ||. */
#include <linux/kernel.h>
#include <linux/string.h>

#include "common/parse/parse.h"

#define FETCH_QUOTE_MAX	60

/* What is no argument is compared as if it were one. In the order of enum tt_term_subject. */
static const struct tt_arg variables[] = {
	{ .field = { "$pid", TT_AS_UNSIGNED }, .size = sizeof(u32) },
	{ .field = { "$tgid", TT_AS_UNSIGNED }, .size = sizeof(u32) },
	{ .field = { "$cpu", TT_AS_UNSIGNED }, .size = sizeof(u32) },
	{ .field = { "$comm", TT_AS_STRING }, .origin = TT_FROM_COMM },
	{ .field = { "$duration", TT_AS_UNSIGNED }, .size = sizeof(u64) },
};

static const struct tt_arg *subject_of(const struct tt_def *def, const struct tt_term *term)
{
	return term->subject < TT_TERM_PID ? &def->args[term->subject] :
					     &variables[term->subject - TT_TERM_PID];
}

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

	if (tt_scan_word(s, "$COMM")) {
		term->subject = TT_TERM_COMM;
		return 0;
	}
	for (term->subject = TT_TERM_PID; term->subject <= TT_TERM_DURATION; term->subject++) {
		if (!tt_scan_word(s, subject_of(def, term)->field.name))
			continue;
		if (term->subject == TT_TERM_DURATION && !def->is_return)
			return tt_scan_refuse(s, start, -EINVAL, "only a return probe has $duration");
		return 0;
	}
	return refuse_fetch(p);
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
		err = parse_subject(p, term) ?: tt_parse_comparison(p, subject_of(def, term), term);
		if (err)
			return err;
		tt_scan_more(s);
		term->ends_group = !tt_scan_text(s, "&&");
	} while (!term->ends_group || tt_scan_text(s, "||"));
	return 0;
}
