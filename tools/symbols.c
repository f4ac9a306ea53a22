// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include "symbols.h"

/* ADDRESS TYPE SYMBOL, and perhaps a tab and [MODULE] */
static bool parse_line(char *line, struct symbol *symbol)
{
	char *type = strchr(line, ' '), *module;

	if (!type || !type[1] || !strchr("tTwW", type[1]) || !type[2])
		return false;
	module = strchr(type, '\t');
	if (module) {
		*module++ = '\0';
		module += *module == '[';
		*strchrnul(module, ']') = '\0';
	}
	*symbol = (struct symbol){ type + 3, module };
	return true;
}

int symbols_load(struct symbols *symbols)
{
	size_t lines = 1;
	char *text, *line;

	if (symbols->all)
		return 0;
	text = read_file(symbols->path);
	if (!text)
		return fail("cannot read %s, which lists the kernel's functions: %m", symbols->path);

	for (line = text; (line = strchr(line, '\n')); line++)
		lines++;
	symbols->all = resize(NULL, lines, sizeof(*symbols->all));
	while ((line = next_line(&text)))
		symbols->count += parse_line(line, &symbols->all[symbols->count]);
	return 0;
}

/* Padding before a function, and the parts moved out of one, have symbols but no calls. */
static bool is_function(const char *name)
{
	return !starts_with(name, "__pfx_") && !starts_with(name, "__cfi_") &&
	       !strstr(name, ".cold") && *name != '$';
}

const char *symbol_name(const struct symbol *symbol, bool is_tracepoint)
{
	if (!is_tracepoint)
		return is_function(symbol->name) ? symbol->name : NULL;
	if (!starts_with(symbol->name, TRACEPOINT_PREFIX) || strchr(symbol->name, '.'))
		return NULL;
	return symbol->name + strlen(TRACEPOINT_PREFIX);
}

bool symbol_is_in(const struct symbol *symbol, const char *module)
{
	if (!module)
		return true;
	return symbol->module ? !fnmatch(module, symbol->module, 0) : !strcmp(module, "vmlinux");
}

const struct symbol *symbols_find(const struct symbols *symbols, const char *module,
				  const char *name, bool is_tracepoint)
{
	char *wanted = format("%s%s", is_tracepoint ? TRACEPOINT_PREFIX : "", name);
	const struct symbol *symbol = symbols->all, *end = symbol + symbols->count;

	while (symbol < end && (strcmp(symbol->name, wanted) || !symbol_is_in(symbol, module)))
		symbol++;
	free(wanted);
	return symbol < end ? symbol : NULL;
}

char *symbols_name_address(const char *path, uint64_t address)
{
	char *text = read_file(path), *rest = text, *line, *name = NULL;
	struct symbol symbol, best = {};
	uint64_t best_start = 0;

	while ((line = next_line(&rest))) {
		uint64_t start = strtoull(line, NULL, 16);

		if (start > best_start && start <= address && parse_line(line, &symbol)) {
			best = symbol;
			best_start = start;
		}
	}
	if (best.name)
		name = format("%s%s%s+0x%" PRIx64, best.module ?: "", best.module ? ":" : "",
			      best.name, address - best_start);
	free(text);
	return name;
}
