// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <fnmatch.h>

#include "symbols.h"

/* Several times as quick as strtoull(), which shows in a file of this length. */
static uint64_t parse_address(const char *hex)
{
	uint64_t address = 0;

	for (; *hex != ' '; hex++)
		address = address << 4 | ((*hex & 0xf) + 9 * (*hex >> 6));
	return address;
}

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
	*symbol = (struct symbol){
		.name = type + 3,
		.module = module,
		.address = parse_address(line),
		.is_weak = tolower(type[1]) == 'w',
	};
	return true;
}

/* The kernel proper comes first and by address, with the code for booting at its end. */
static void mark_kernel(struct symbols *symbols)
{
	struct symbol *symbol = symbols->all, *end = symbol + symbols->count, *freed = NULL;

	for (; symbol < end && !symbol->module; symbol++) {
		symbol->is_second_name = symbol != symbols->all && symbol->address &&
					 symbol->address == symbol[-1].address;
		if (symbol->name[0] == '_' && !strcmp(symbol->name, "_sinittext"))
			freed = symbol;
	}
	while (freed && freed->is_second_name)
		freed--;
	while (freed && freed < symbol)
		freed++->is_freed = true;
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
	mark_kernel(symbols);
	return 0;
}

/* Padding before a function, the parts moved out of one, and static calls' jumps have symbols too. */
static bool is_function(const char *name)
{
	return !starts_with(name, "__pfx_") && !starts_with(name, "__cfi_") &&
	       !starts_with(name, "__SCT__") && !strstr(name, ".cold") && *name != '$';
}

const char *symbol_name(const struct symbol *symbol, bool is_tracepoint)
{
	if (!is_tracepoint)
		return is_function(symbol->name) ? symbol->name : NULL;
	if (!starts_with(symbol->name, TRACEPOINT_PREFIX) || strchr(symbol->name, '.'))
		return NULL;
	return symbol->name + strlen(TRACEPOINT_PREFIX);
}

/* Generated code is listed as if it were a module's. */
bool symbol_is_for_users(const struct symbol *symbol)
{
	const char *module = symbol->module;

	return !module || (strcmp(module, "timetrace") && strcmp(module, "bpf") &&
			   !starts_with(module, "__builtin__"));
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
	char *wanted = draft("%s%s", is_tracepoint ? TRACEPOINT_PREFIX : "", name);
	const struct symbol *symbol = symbols->all, *end = symbol + symbols->count;

	while (symbol < end && (strcmp(symbol->name, wanted) || !symbol_is_in(symbol, module)))
		symbol++;
	return symbol < end ? symbol : NULL;
}
