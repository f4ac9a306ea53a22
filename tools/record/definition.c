// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "common/parse/parse.h"
#include "names/clauses.h"
#include "record/definition.h"

const char *definition_intro = "-p";

static char *copy(const char *start, const char *end)
{
	return format("%.*s", (int)(end - start), start);
}

/* @head is @text, or another spelling of it. */
static char *parse_head(struct definition *d, const char *text, const char *head)
{
	struct tt_def def = {};
	struct tt_parser p = { .scan.pos = head, .def = &def, .is_pattern = true };
	int err;

	*d = (struct definition){ .text = text, .label = format("%s '%s'", definition_intro, text) };
	if (strchr(text, '\n'))
		return format("a definition is one line; give each its own -p");
	tt_scan_more(&p.scan);
	head = p.scan.pos;
	err = tt_parse_head(&p);
	if (def.verb != TT_VERB_ADD)
		return format("a definition starts with p: or r:, as in p:vfs_read, or with t: or f:");
	if (p.target)
		d->kind = copy(head, p.kind_end);
	if (err)
		return format("%s", p.scan.reason);

	d->group = def.group[0] ? format("%s", def.group) : NULL;
	d->name = def.name[0] ? format("%s", def.name) : NULL;
	if (def.kind == TT_KIND_PROGRAM)
		d->path = copy(p.target, p.function - 1);
	else if (p.function > p.target)
		d->module = copy(def.symbol, def.symbol + (p.function - p.target) - 1);
	d->symbol = copy(p.function, p.tail);
	d->suffix = copy(p.tail, p.scan.pos);
	d->clauses = p.scan.pos;
	d->is_tracepoint = def.kind == TT_KIND_TRACEPOINT;
	d->is_return = def.is_return;
	d->is_nothrow = def.is_nothrow;
	d->maxactive = def.maxactive;
	d->offset = def.offset;
	return NULL;
}

/* With a blank for the colon, as in "p a b", the first word can only be the site. */
bool definition_parse_short(struct definition *d, const char *text)
{
	size_t blanks = strspn(text, TT_BLANKS), colon = blanks + tt_name_length(text + blanks);
	struct definition shorter;
	struct clauses clauses;
	const struct operand *first;

	if (text[colon] != ':' || strchr(TT_BLANKS, text[colon + 1]) ||
	    parse_head(&shorter, text, format("%.*s %s", (int)colon, text, text + colon + 1)))
		return false;
	clauses_parse(&clauses, shorter.clauses);
	first = clauses.arguments;
	if (!first || first->name || first->depth || !first->path || *first->path == '$')
		return false;
	*d = shorter;
	return true;
}

char *definition_parse(struct definition *d, const char *text)
{
	char *problem = parse_head(d, text, text);

	return problem && definition_parse_short(d, text) ? NULL : problem;
}

bool definition_is_glob(const struct definition *d)
{
	return d->is_shared || strpbrk(d->symbol, "*?[") || (d->module && strpbrk(d->module, "*?["));
}

const char *definition_noun(const struct definition *d)
{
	return d->is_tracepoint ? "tracepoint" : "function";
}

/* As in "copy.isra.0", a symbol may have what an event's name may not. */
static char *name_after(const char *symbol)
{
	bool digit = isdigit((unsigned char)*symbol);
	char *name = format("%s%.*s", digit ? "_" : "", TT_PROBE_NAME_LEN - digit, symbol);

	for (char *c = name; *c; c++)
		*c = isalnum((unsigned char)*c) ? *c : '_';
	return name;
}

void definition_add_line(struct definition *d, const char *name, const char *site,
			 const char *clauses)
{
	struct line line = { .name = d->name ?: name_after(name), .site = format("%s", site) };

	line.text = format("%s %s%s%s", line.name, line.site, d->suffix, clauses);
	if (isdigit((unsigned char)*site) && !strchr(site, ':'))
		*line.site = '\0';
	APPEND(d->lines, d->count) = line;
}

char *definition_line(const struct definition *d, size_t index, const char *group)
{
	return format("%s:%s/%s", d->kind, group, d->lines[index].text);
}
