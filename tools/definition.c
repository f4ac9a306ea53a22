// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <fnmatch.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "definition.h"

#define BLANKS		" \t"
#define MAX_NAME	127

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, BLANKS);
}

static const char *skip_word(const char *text)
{
	return skip_blanks(text + strcspn(text, BLANKS));
}

/* Is the word at @text a site, and not what may follow one? */
static bool is_site(const char *text)
{
	size_t len = strcspn(text, BLANKS);

	if (len == 2 && (starts_with(text, "if") || starts_with(text, "do")))
		return false;
	return len && !strchr("$%@+-\\", *text) && !memchr(text, '=', len);
}

static const char *after_type(const char *text)
{
	return *text == 'r' ? text + 1 + strspn(text + 1, "0123456789") : text + 1;
}

const char *definition_problem(const char *text)
{
	const char *after;

	text = skip_blanks(text);
	if (strchr(text, '\n'))
		return "a definition is one line; give each its own -p";
	if ((*text != 'p' && *text != 'r') || !strchr(":" BLANKS, *after_type(text)))
		return "a definition starts with p: or r:, as in p:vfs_read";
	after = after_type(text);
	if (!is_site(skip_word(text)) && !(*after == ':' && is_site(after + 1)))
		return "it names no function";
	return NULL;
}

static char *copy(const char *text, size_t len)
{
	return format("%.*s", (int)len, text);
}

struct definition definition_parse(const char *text)
{
	const char *type = skip_blanks(text), *name = after_type(type);
	const char *site = skip_word(type), *colon, *slash;
	struct definition d = { .type = copy(type, name - type) };
	size_t len;

	name += *name == ':';
	if (is_site(site)) {
		/* The probe goes in tt's own group, which no event shows. */
		slash = memchr(name, '/', strcspn(name, BLANKS));
		name = slash ? slash + 1 : name;
		len = strcspn(name, BLANKS);
		d.name = len ? copy(name, len) : NULL;
	} else {
		site = name;
	}

	/* A colon in "[[:digit:]]" names no module. */
	colon = site + strcspn(site, ":" BLANKS);
	if (*colon == ':' && colon > site && colon[-1] != '[') {
		d.module = copy(site, colon - site);
		site = colon + 1;
	}
	len = strcspn(site, "+%" BLANKS);
	d.symbol = copy(site, len);
	d.suffix = copy(site + len, strcspn(site + len, BLANKS));
	d.rest = format("%s", skip_word(site));
	return d;
}

bool definition_is_glob(const struct definition *d)
{
	return strpbrk(d->symbol, "*?[") || (d->module && strpbrk(d->module, "*?["));
}

char *definition_line(const struct definition *d, const char *group, const char *module,
		      const char *symbol)
{
	bool digit = isdigit((unsigned char)*symbol);
	char *name = format("%s%.*s", digit ? "_" : "", MAX_NAME - digit, symbol);
	char *c, *line;

	/* As in "copy.isra.0", a symbol may have what an event's name may not. */
	for (c = name; *c; c++)
		*c = isalnum((unsigned char)*c) ? *c : '_';
	line = format("%s:%s/%s %s%s%s%s%s%s", d->type, group, d->name ?: name, module ?: "",
		      module ? ":" : "", symbol, d->suffix, *d->rest ? " " : "", d->rest);
	free(name);
	return line;
}

/* Padding before a function, and the parts moved out of one, have symbols but no calls. */
static bool is_function(char type, const char *symbol)
{
	return strchr("tTwW", type) && !starts_with(symbol, "__pfx_") &&
	       !starts_with(symbol, "__cfi_") && !strstr(symbol, ".cold") && *symbol != '$';
}

static bool matches(const struct definition *d, const char *module, const char *symbol)
{
	/* Code that the kernel generates is listed as if it were a module's. */
	if (module && (!strcmp(module, "timetrace") || !strcmp(module, "bpf") ||
		       starts_with(module, "__builtin__")))
		return false;
	if (d->module && (!module || fnmatch(d->module, module, 0)))
		return false;
	return !fnmatch(d->symbol, symbol, 0);
}

static int compare_text(const void *a, const void *b)
{
	return strcmp(a, b);
}

char **definition_expand(const struct definition *d, const char *group, char *kallsyms,
			 size_t *count, size_t *namesakes)
{
	char **lines = NULL, *entry;
	void *seen = NULL;

	*count = 0;
	*namesakes = 0;
	/* ADDRESS TYPE SYMBOL, and perhaps a tab and [MODULE] */
	while ((entry = next_line(&kallsyms))) {
		char *type = strchr(entry, ' '), *symbol, *module, *key;

		if (!type || !type[1] || !type[2])
			continue;
		module = type + 3;
		symbol = strsep(&module, "\t");
		if (module) {
			module += *module == '[';
			module[strcspn(module, "]")] = '\0';
		}
		if (!matches(d, module, symbol) || !is_function(type[1], symbol))
			continue;

		key = format("%s:%s", module ?: "", symbol);
		if (tfind(key, &seen, compare_text)) {
			++*namesakes;
			free(key);
			continue;
		}
		if (!tsearch(key, &seen, compare_text))
			die("out of memory");
		APPEND(lines, *count) = definition_line(d, group, module, symbol);
	}
	tdestroy(seen, free);
	return lines;
}
