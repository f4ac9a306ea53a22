// SPDX-License-Identifier: GPL-2.0
/*
 * A line of /proc/timetrace_probes is a definition or a removal:
 *
 *	HEAD [ARGUMENT]... [if CONDITION] [do ACTIONS]
 *	-:[GROUP/][NAME]
 *	-:*
 *
 * See head.c, arg.c and condition.c for those parts.
 */
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "common/parse/parse.h"

#define DEFAULT_GROUP	"kprobes"

static int parse_removal(struct tt_parser *p)
{
	struct tt_scan *s = &p->scan;
	int err;

	p->def->verb = TT_VERB_REMOVE;
	p->target = s->pos;
	err = tt_scan_text(s, "*") ? 0 : tt_parse_event(s, p->def);
	if (!err && tt_scan_more(s))
		return tt_scan_refuse(s, s->pos, -EINVAL,
				      "a removal takes one name or *, and nothing else");
	return err;
}

/* What the line leaves out is named as kprobe_events would name it. */
static void name_by_default(struct tt_def *def)
{
	char kind = def->is_return ? 'r' : 'p';

	if (!def->group[0])
		strscpy(def->group, DEFAULT_GROUP, sizeof(def->group));
	if (def->name[0])
		return;
	if (def->kind == TT_KIND_TRACEPOINT)
		strscpy(def->name, tt_unqualified(def->symbol), sizeof(def->name));
	else if (def->symbol[0])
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
	size_t len = strcspn(s->pos, "," TT_BLANKS);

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
	if (action == TT_DO_STACK && def->kind == TT_KIND_PROGRAM)
		return tt_scan_refuse(s, start, -EINVAL,
				      "stack is the kernel's call chain; tt record --sample has those of programs");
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

/* A # starts a comment, unless it is in a string or a dump's path. The blanks before it go too. */
static void cut_comment(char *line)
{
	char *end = line;

	for (char *c = line; *c && *c != '#'; c++) {
		if (str_has_prefix(c, "dump=/"))
			c += strcspn(c, "," TT_BLANKS) - 1;
		else if (*c == '"')
			c += tt_string_length(c) - 1;
		if (!strchr(TT_BLANKS, *c))
			end = c + 1;
	}
	*end = '\0';
}

int tt_parse_line(struct tt_parser *p, char *line, struct tt_def *def,
		  const struct tt_lookups *lookups)
{
	struct tt_scan *s = &p->scan;
	int err;

	cut_comment(line);
	memset(def, 0, tt_def_size(TT_PROBE_MAX_ARGS));
	*p = (struct tt_parser){ .scan.pos = line, .def = def, .lookups = lookups };

	if (!tt_scan_more(s))
		return 0;
	if (tt_scan_text(s, "-:"))
		return parse_removal(p);

	err = tt_parse_head(p);
	if (err)
		return err;
	name_by_default(def);
	return parse_clauses(p);
}
