// SPDX-License-Identifier: GPL-2.0
/*
 * A line of /proc/timetrace_probes:
 *
 *	p[:[GROUP/][NAME]] SITE[%return] [ARGUMENT]... [if CONDITION] [do ACTIONS]
 *	r[MAXACTIVE][:[GROUP/][NAME]] SITE [ARGUMENT]... [if CONDITION] [do ACTIONS]
 *	-:[GROUP/][NAME]
 *	-:*
 */
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "probe/parse/parse.h"

#define DEFAULT_GROUP	"kprobes"

/* [GROUP/][NAME], but not nothing at all. */
static int parse_event(struct tt_scan *s, struct tt_def *def)
{
	int err;

	if (s->pos[tt_name_length(s->pos)] == '/') {
		err = tt_scan_name(s, "a group name", def->group, TT_PROBE_NAME_LEN);
		if (err)
			return err;
		s->pos++;
		if (tt_scan_at_gap(s))
			return 0;
	}
	err = tt_scan_name(s, "a probe name", def->name, TT_PROBE_NAME_LEN);
	if (!err && !tt_scan_at_gap(s))
		return tt_scan_refuse(s, s->pos, -EINVAL,
				      "a name has only letters, digits and _, after an optional GROUP/");
	return err;
}

static int parse_removal(struct tt_parser *p)
{
	struct tt_scan *s = &p->scan;
	int err;

	p->def->verb = TT_VERB_REMOVE;
	p->target = s->pos;
	err = tt_scan_text(s, "*") ? 0 : parse_event(s, p->def);
	if (!err && tt_scan_more(s))
		return tt_scan_refuse(s, s->pos, -EINVAL,
				      "a removal takes one name or *, and nothing else");
	return err;
}

/* Refuse a line that starts with neither p nor r, by name if ftrace knows it. */
static int refuse_kind(struct tt_scan *s)
{
	static const char * const kinds[][2] = {
		{ "f", "fprobe" }, { "t", "tracepoint" }, { "e", "eprobe" }, { "s", "synthetic" },
	};
	const char *start = s->pos;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (*start == *kinds[i][0] && !isalpha(start[1]))
			return tt_scan_refuse(s, start, -EINVAL,
					      "%s events (%s:) are not supported; use p: or r:",
					      kinds[i][1], kinds[i][0]);
	return tt_scan_expected(s, "p:, r: or -:");
}

static int parse_maxactive(struct tt_scan *s, struct tt_def *def)
{
	const char *start = s->pos;
	u64 number;
	int err;

	if (!def->is_return)
		return tt_scan_refuse(s, start, -EINVAL, "only r takes a MAXACTIVE");
	err = tt_scan_number(s, "MAXACTIVE", &number);
	if (err)
		return err;
	if (!number || number > TT_PROBE_MAX_ACTIVE)
		return tt_scan_refuse(s, start, -ERANGE, "MAXACTIVE is from 1 to %d",
				      TT_PROBE_MAX_ACTIVE);
	def->maxactive = number;
	return 0;
}

static int parse_head(struct tt_scan *s, struct tt_def *def)
{
	int err;

	if ((*s->pos != 'p' && *s->pos != 'r') || isalpha(s->pos[1]))
		return refuse_kind(s);
	def->verb = TT_VERB_ADD;
	def->is_return = *s->pos++ == 'r';

	if (isdigit(*s->pos)) {
		err = parse_maxactive(s, def);
		if (err)
			return err;
	}
	return tt_scan_text(s, ":") ? parse_event(s, def) : tt_scan_gap(s);
}

/* Compilers put dots in symbols, and a module's file name may have dashes. */
static size_t symbol_length(const char *text, const char *extra)
{
	size_t len = 0, step;

	do {
		step = tt_name_length(text + len) ?: strspn(text + len, extra);
		len += step;
	} while (step);
	return len;
}

static int parse_symbol(struct tt_scan *s, struct tt_def *def)
{
	const char *start = s->pos;
	size_t len = symbol_length(start, "-");

	if (len && start[len] == ':')
		s->pos += len + 1;
	len = symbol_length(s->pos, ".$");
	if (!len)
		return tt_scan_expected(s, "a symbol");
	s->pos += len;
	if (s->pos - start > TT_PROBE_SYMBOL_LEN)
		return tt_scan_refuse(s, start, -E2BIG, "a symbol has at most %d characters",
				      TT_PROBE_SYMBOL_LEN);
	memcpy(def->symbol, start, s->pos - start);
	strreplace(def->symbol, '-', '_');

	if (*s->pos == '*' || *s->pos == '?' || *s->pos == '[')
		return tt_scan_refuse(s, s->pos, -EINVAL,
				      "a glob is not supported here; tt record -p expands one");
	if (*s->pos == '-')
		return tt_scan_refuse(s, s->pos, -EINVAL, "an offset cannot be negative");
	return tt_scan_text(s, "+") ? tt_scan_number(s, "an offset", &def->offset) : 0;
}

static int parse_site(struct tt_parser *p)
{
	struct tt_scan *s = &p->scan;
	size_t len;
	int err;

	if (!tt_scan_more(s))
		return tt_scan_expected(s, "the symbol or address to probe");
	p->target = s->pos;
	len = strcspn(s->pos, " \t");
	if (memchr(s->pos, '/', len))
		return tt_scan_refuse(s, s->pos, -EINVAL, "uprobes (PATH:OFFSET) are not supported");

	/* The name of a module may start with a digit too. */
	if (isdigit(*s->pos) && !memchr(s->pos, ':', len))
		err = tt_scan_number(s, "an address", &p->def->offset);
	else
		err = parse_symbol(s, p->def);
	if (err)
		return err;

	if (tt_scan_word(s, "%return"))
		p->def->is_return = true;
	else if (*s->pos == '%')
		return tt_scan_expected(s, "%return");
	return tt_scan_gap(s);
}

/* What the line leaves out is named as kprobe_events would name it. */
static void name_by_default(struct tt_def *def)
{
	char kind = def->is_return ? 'r' : 'p';

	if (!def->group[0])
		strscpy(def->group, DEFAULT_GROUP, sizeof(def->group));
	if (def->name[0])
		return;
	if (def->symbol[0])
		snprintf(def->name, sizeof(def->name), "%c_%.100s_%llu", kind, def->symbol,
			 def->offset);
	else
		snprintf(def->name, sizeof(def->name), "%c_0x%llx", kind, def->offset);
	for (char *c = def->name; *c; c++)
		if (!isalnum(*c))
			*c = '_';
}

static int parse_path(struct tt_scan *s, struct tt_def *def)
{
	size_t len = strcspn(s->pos, ", \t");

	if (*s->pos != '/')
		return tt_scan_expected(s, "an absolute path");
	if (len > TT_PROBE_PATH_LEN)
		return tt_scan_refuse(s, s->pos, -E2BIG, "a path has at most %d bytes",
				      TT_PROBE_PATH_LEN);
	for (size_t i = 0; i < len; i++)
		if (isascii(s->pos[i]) && iscntrl(s->pos[i]))
			return tt_scan_refuse(s, s->pos + i, -EINVAL,
					      "the path has a control character");
	memcpy(def->path, s->pos, len);
	s->pos += len;
	return 0;
}

static int parse_action(struct tt_scan *s, struct tt_def *def)
{
	const char *start = s->pos;
	unsigned int action;

	if (tt_scan_word(s, "freeze"))
		action = TT_DO_FREEZE;
	else if (tt_scan_text(s, "freeze_after="))
		action = TT_DO_FREEZE_AFTER;
	else if (tt_scan_word(s, "stack"))
		action = TT_DO_STACK;
	else if (tt_scan_word(s, "printk"))
		action = TT_DO_PRINTK;
	else if (tt_scan_text(s, "dump="))
		action = TT_DO_DUMP;
	else
		return tt_scan_expected(s, "an action (freeze, freeze_after=DURATION, stack, printk or dump=PATH)");

	if (def->actions & action)
		return tt_scan_refuse(s, start, -EINVAL, "the action %.*s is given twice",
				      tt_quote_length(start), start);
	def->actions |= action;

	if (action == TT_DO_FREEZE_AFTER)
		return tt_scan_duration(s, &def->freeze_after);
	return action == TT_DO_DUMP ? parse_path(s, def) : 0;
}

static int parse_actions(struct tt_scan *s, struct tt_def *def)
{
	int err;

	do {
		tt_scan_more(s);
		err = parse_action(s, def);
		if (err || !tt_scan_more(s))
			return err;
	} while (tt_scan_text(s, ","));
	return tt_scan_expected(s, "a comma or the end of the line");
}

/* "if" and "do" are keywords, unless they name an argument. */
static bool scan_keyword(struct tt_scan *s, const char *keyword)
{
	size_t len = str_has_prefix(s->pos, keyword);

	return len && s->pos[len] != '=' && tt_scan_word(s, keyword);
}

static int parse_clauses(struct tt_parser *p)
{
	struct tt_scan *s = &p->scan;
	int err = 0;

	while (!err && tt_scan_more(s)) {
		if (scan_keyword(s, "do"))
			return parse_actions(s, p->def);
		if (p->def->nterms)
			err = tt_scan_expected(s, "&&, ||, do or the end of the line");
		else if (scan_keyword(s, "if"))
			err = tt_parse_condition(p);
		else
			err = tt_parse_arg(p);
	}
	return err;
}

/* A # starts a comment only at the start of a word, so that a path may have one. */
static void cut_comment(char *line)
{
	char *end = line;

	for (char *c = line; *c; c++) {
		if (*c == '#' && (c == line || c > end))
			break;
		if (*c != ' ' && *c != '\t')
			end = c + 1;
	}
	*end = '\0';
}

int tt_parse_line(struct tt_parser *p, char *line, struct tt_def *def)
{
	struct tt_scan *s = &p->scan;
	int err;

	cut_comment(line);
	memset(def, 0, tt_def_size(TT_PROBE_MAX_ARGS));
	*p = (struct tt_parser){ .scan.pos = line, .def = def };

	if (!tt_scan_more(s))
		return 0;
	if (tt_scan_text(s, "-:"))
		return parse_removal(p);

	err = parse_head(s, def) ?: parse_site(p);
	if (err)
		return err;
	name_by_default(def);
	return parse_clauses(p);
}
