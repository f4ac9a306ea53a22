// SPDX-License-Identifier: GPL-2.0
/*
 * The head of a definition, which says what kind of probe goes where, under
 * which name:
 *
 *	p[:[GROUP/][NAME]] SITE[%return]
 *	r[MAXACTIVE][:[GROUP/][NAME]] SITE
 *	f[MAXACTIVE][:[GROUP/][NAME]] SYMBOL[%return]
 *	t[:[GROUP/][NAME]] [SYSTEM:]TRACEPOINT
 *
 * tt compiles this file too, and parses heads as patterns. In a pattern the
 * module and the symbol of SITE may be globs, and SITE may stand in the place
 * of the name, as in "r:ext4_*".
 *
 * A SITE with a slash is PATH:SYMBOL[%nothrow], in a program. The module cannot read
 * programs, so tt adds a &struct tt_in_file, as in "/bin/ls:main%file=3,0x4730,0,0".
 */
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "common/parse/parse.h"

/* The length of the "[...]" of a glob that @text starts with, or 0. It may hold a "[:class:]". */
static size_t set_length(const char *text)
{
	size_t len = 0, word = strcspn(text, TT_BLANKS);
	int depth = 0;

	do {
		depth += (text[len] == '[') - (text[len] == ']');
	} while (depth > 0 && ++len < word);
	return len && len < word ? len + 1 : 0;
}

/* How much of @text is letters, digits, underscores, the bytes in @extra, and any wildcards. */
static size_t span(const char *text, const char *extra, bool is_glob)
{
	size_t len = 0, step;

	do {
		step = tt_name_length(text + len) ?: strspn(text + len, extra);
		if (!step && is_glob)
			step = strspn(text + len, "*?") ?: set_length(text + len);
		len += step;
	} while (step);
	return len;
}

/* As in kprobe_events, a group may have dashes, and a dot may stand for the slash. */
int tt_parse_event(struct tt_scan *s, struct tt_def *def)
{
	size_t len = span(s->pos, "-", false);
	int err;

	if (s->pos[len] == '/' || s->pos[len] == '.') {
		err = tt_scan_copy_name(s, "a group name", len, def->group, TT_PROBE_NAME_LEN);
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

/* Refuse a line that starts with none of our letters, by name if ftrace knows it. */
static int refuse_kind(struct tt_scan *s)
{
	const char *kind = *s->pos == 'e' ? "eprobe" : *s->pos == 's' ? "synthetic" : NULL;

	if (kind && !isalpha(s->pos[1]))
		return tt_scan_refuse(s, s->pos, -EINVAL,
				      "%s events (%c:) are not supported; use p:, r: or t:",
				      kind, *kind);
	return tt_scan_expected(s, "p:, r:, f:, t: or -:");
}

static int parse_maxactive(struct tt_scan *s, struct tt_def *def)
{
	const char *start = s->pos;
	u64 number;
	int err;

	if (start[-1] != 'r' && start[-1] != 'f')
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

static int parse_kind(struct tt_scan *s, struct tt_def *def)
{
	if (!*s->pos || !strchr("prft", *s->pos) || isalpha(s->pos[1]))
		return refuse_kind(s);
	def->verb = TT_VERB_ADD;
	def->kind = *s->pos == 't' ? TT_KIND_TRACEPOINT : TT_KIND_CODE;
	def->is_return = *s->pos++ == 'r';
	return isdigit(*s->pos) ? parse_maxactive(s, def) : 0;
}

/* Compilers put dots in symbols. A module's file name may have dashes for its underscores. */
static int parse_symbol(struct tt_parser *p)
{
	struct tt_scan *s = &p->scan;
	const char *start = s->pos;
	size_t len = span(start, "-", p->is_pattern);
	char *c;

	if (len && start[len] == ':')
		s->pos += len + 1;
	p->function = s->pos;
	s->pos += span(s->pos, ".$", p->is_pattern);
	if (*s->pos == '*' || *s->pos == '?' || *s->pos == '[')
		return tt_scan_refuse(s, s->pos, -EINVAL, "%s", p->is_pattern ?
				      "the [ of the glob has no ]" :
				      "a glob is not supported here; tt record -p expands one");
	if (s->pos == p->function)
		return tt_scan_expected(s, "a symbol");
	if (s->pos - start > TT_PROBE_SYMBOL_LEN)
		return tt_scan_refuse(s, start, -E2BIG, "a symbol has at most %d characters",
				      TT_PROBE_SYMBOL_LEN);
	memcpy(p->def->symbol, start, s->pos - start);
	for (c = p->def->symbol; *c; c += set_length(c) ?: 1)
		if (*c == '-')
			*c = '_';

	p->tail = s->pos;
	if (*s->pos == '-')
		return tt_scan_refuse(s, s->pos, -EINVAL, "an offset cannot be negative");
	return tt_scan_text(s, "+") ? tt_scan_number(s, "an offset", &p->def->offset) : 0;
}

/* The name of a module may start with a digit too. */
static bool is_address(const char *text)
{
	return isdigit(*text) && strcspn(text, ":" TT_BLANKS) == strcspn(text, TT_BLANKS);
}

static int parse_in_file(struct tt_scan *s, struct tt_in_file *in)
{
	u64 *numbers[] = { &in->fd, &in->offset, &in->trap_ps, &in->inside_ps };
	int err = 0;

	for (size_t i = 0; !err && i < ARRAY_SIZE(numbers); i++)
		err = i && !tt_scan_text(s, ",") ? tt_scan_expected(s, "a comma") :
						   tt_scan_number(s, "a number", numbers[i]);
	return err;
}

/* The names of C++ and Go have colons and slashes, so the path ends at the first colon. */
static int parse_program(struct tt_parser *p)
{
	struct tt_scan *s = &p->scan;
	struct tt_def *def = p->def;

	s->pos += strcspn(s->pos, ":" TT_BLANKS);
	if (def->kind == TT_KIND_TRACEPOINT || !tt_scan_text(s, ":"))
		return tt_scan_refuse(s, p->target, -EINVAL,
				      "a function of a program is p:/PATH:SYMBOL or r:/PATH:SYMBOL");
	def->kind = TT_KIND_PROGRAM;
	p->function = s->pos;
	s->pos += strcspn(s->pos, "%" TT_BLANKS);
	p->tail = s->pos;
	if (p->tail == p->function)
		return tt_scan_expected(s, "a symbol");
	if (p->tail - p->target > TT_PROBE_SYMBOL_LEN && !p->is_pattern)
		return tt_scan_refuse(s, p->target, -E2BIG, "a site has at most %d characters",
				      TT_PROBE_SYMBOL_LEN);
	memcpy(def->symbol, p->target, min_t(size_t, p->tail - p->target, TT_PROBE_SYMBOL_LEN));

	def->is_return |= tt_scan_word(s, "%return");
	def->is_nothrow = tt_scan_word(s, "%nothrow");
	if (def->maxactive)
		return tt_scan_refuse(s, p->kind_end - 1, -EINVAL,
				      "a probe on a program takes no MAXACTIVE");
	if (p->is_pattern)
		return *s->pos == '%' ? tt_scan_expected(s, "%return, and then %nothrow") :
					tt_scan_gap(s);
	if (!tt_scan_text(s, "%file="))
		return tt_scan_refuse(s, p->target, -EINVAL, TT_UPROBES_NEED_TT);
	return parse_in_file(s, &def->in_file) ?: tt_scan_gap(s);
}

static int parse_site(struct tt_parser *p)
{
	struct tt_scan *s = &p->scan;
	int err;

	if (!tt_scan_more(s))
		return tt_scan_expected(s, "the symbol or address to probe");
	p->target = s->pos;
	if (memchr(s->pos, '/', strcspn(s->pos, TT_BLANKS)))
		return parse_program(p);

	if (is_address(s->pos)) {
		p->function = s->pos;
		err = tt_scan_number(s, "an address", &p->def->offset);
		p->tail = s->pos;
	} else {
		err = parse_symbol(p);
	}
	if (err)
		return err;

	if (p->def->kind == TT_KIND_TRACEPOINT && (isdigit(*p->function) || s->pos != p->tail ||
						   *s->pos == '%'))
		return tt_scan_refuse(s, p->target, -EINVAL,
				      "a tracepoint is given by its name alone");
	if (tt_scan_word(s, "%return"))
		p->def->is_return = true;
	else if (*s->pos == '%')
		return tt_scan_expected(s, "%return");
	if (p->def->maxactive && !p->def->is_return)
		return tt_scan_refuse(s, p->kind_end - 1, -EINVAL,
				      "only a return probe takes a MAXACTIVE");
	return tt_scan_gap(s);
}

/* Can the word at @text be a site, or is it an argument, a keyword, a comment or nothing? */
static bool may_be_site(const char *text)
{
	size_t len = strcspn(text, TT_BLANKS);

	if (len == 2 && (str_has_prefix(text, "if") || str_has_prefix(text, "do")))
		return false;
	return len && !strchr("$%@+-\\#", *text) && !memchr(text, '=', len);
}

static const char *next_word(const char *text)
{
	text += strcspn(text, TT_BLANKS);
	return text + strspn(text, TT_BLANKS);
}

int tt_parse_head(struct tt_parser *p)
{
	struct tt_scan *s = &p->scan;
	bool named;
	int err;

	err = parse_kind(s, p->def);
	if (err)
		return err;
	p->kind_end = s->pos;
	named = tt_scan_text(s, ":");

	if (p->is_pattern && !may_be_site(next_word(s->pos))) {
		if (!named || !may_be_site(s->pos))
			return tt_scan_refuse(s, s->pos, -EINVAL, "it names no function");
	} else if (!named) {
		err = tt_scan_gap(s);
	} else if (!p->is_pattern || !tt_scan_at_gap(s)) {
		err = tt_parse_event(s, p->def);
	}
	return err ?: parse_site(p);
}
