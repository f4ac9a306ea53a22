// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <fnmatch.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "probe/parse/parse.h"
#include "record/definition.h"

static char *copy(const char *start, const char *end)
{
	return format("%.*s", (int)(end - start), start);
}

char *definition_parse(struct definition *d, const char *text)
{
	struct tt_def def = {};
	struct tt_parser p = { .scan.pos = text, .def = &def, .is_pattern = true };
	int err;

	*d = (struct definition){ .text = text };
	if (strchr(text, '\n'))
		return format("a definition is one line; give each its own -p");
	tt_scan_more(&p.scan);
	text = p.scan.pos;
	err = tt_parse_head(&p);
	if (def.verb != TT_VERB_ADD)
		return format("a definition starts with p: or r:, as in p:vfs_read");
	if (p.target)
		d->kind = copy(text, p.kind_end);
	if (err)
		return format("%s", p.scan.reason);

	d->name = def.name[0] ? format("%s", def.name) : NULL;
	if (p.function > p.target)
		d->module = copy(def.symbol, def.symbol + (p.function - p.target) - 1);
	d->symbol = copy(p.function, p.tail);
	d->tail = p.tail;
	d->is_return = def.is_return;
	d->maxactive = def.maxactive;
	d->offset = def.offset;
	return NULL;
}

bool definition_is_glob(const struct definition *d)
{
	return strpbrk(d->symbol, "*?[") || (d->module && strpbrk(d->module, "*?["));
}

static void add_line(struct definition *d, const char *group, const char *module, const char *symbol)
{
	bool digit = isdigit((unsigned char)*symbol);
	char *name = format("%s%.*s", digit ? "_" : "", TT_PROBE_NAME_LEN - digit, symbol);
	char *c, *line;

	/* As in "copy.isra.0", a symbol may have what an event's name may not. */
	for (c = name; *c; c++)
		*c = isalnum((unsigned char)*c) ? *c : '_';
	line = format("%s:%s/%s %s%s%s%s", d->kind, group, d->name ?: name, module ?: "",
		      module ? ":" : "", symbol, d->tail);
	APPEND(d->lines, d->count) = line;
	free(name);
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
	if (d->module && (module ? fnmatch(d->module, module, 0) : strcmp(d->module, "vmlinux")))
		return false;
	return !fnmatch(d->symbol, symbol, 0);
}

static int compare_text(const void *a, const void *b)
{
	return strcmp(a, b);
}

static void expand_glob(struct definition *d, const char *group, char *kallsyms)
{
	void *seen = NULL;
	char *entry;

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
			d->namesakes++;
			free(key);
			continue;
		}
		allocated(tsearch(key, &seen, compare_text));
		add_line(d, group, module, symbol);
	}
	tdestroy(seen, free);
}

void definition_expand(struct definition *d, const char *group, const char *kallsyms)
{
	char *scratch;

	if (!definition_is_glob(d)) {
		add_line(d, group, d->module, d->symbol);
		return;
	}
	scratch = allocated(strdup(kallsyms));
	expand_glob(d, group, scratch);
	free(scratch);
}
