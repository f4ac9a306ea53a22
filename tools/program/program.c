// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <fnmatch.h>

#include "names/clauses.h"
#include "near.h"
#include "program/cost.h"
#include "program/hazards.h"
#include "program/program.h"
#include "sample/names.h"

/**
 * struct search - the work on one definition
 * @d: the definition
 * @program: its file
 * @is_excused: its lines get a %nothrow that the user has not written
 * @left_out: how many functions match, but cannot be probed
 * @example: the first of those, and why
 * @other: a symbol that matches, but is not one of the file's functions; or NULL
 */
struct search {
	struct definition *d;
	const struct program *program;
	bool is_excused;
	size_t left_out;
	char *example;
	const struct program_symbol *other;
};

static bool is_function(const struct program_symbol *symbol)
{
	return !symbol->is_imported && (symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC);
}

/* Go has names such as "main.(*T).Run" and "main.F[int]", which must match as they are. */
static bool matches(const char *pattern, const char *name)
{
	return !strcmp(pattern, name) || !fnmatch(pattern, name, 0);
}

/* A new string. As in C, a part or a variant that the compiler has made keeps its ending. */
static char *name_for_people(const char *symbol)
{
	char *name = names_of_function(symbol);
	const char *dot = strchr(symbol, '.');

	while (dot && fnmatch(".@(cold|constprop|isra|part)?(.*)", dot, FNM_EXTMATCH))
		dot = strchr(dot + 1, '.');
	if (dot && !strstr(name, dot))
		extend(&name, "%s", dot);
	return name;
}

/* If @symbol matches as it is or demangled, its name_for_people(). A cold part is no function. */
static char *name_if_matching(const struct definition *d, const struct program_symbol *symbol)
{
	bool as_it_is = matches(d->symbol, symbol->name);
	char *name;

	if (!as_it_is && !starts_with(symbol->name, "_Z"))
		return NULL;
	if (strstr(symbol->name, ".cold") && !strstr(d->symbol, ".cold"))
		return NULL;
	name = name_for_people(symbol->name);
	if (as_it_is || matches(d->symbol, name))
		return name;
	free(name);
	return NULL;
}

/* The module only shows the site, but must be able to read the line, whatever the file says. */
static char *site_of(const struct definition *d, const char *name)
{
	int half = TT_PROBE_SYMBOL_LEN / 2 - 1;
	char *site = strlen(d->path) <= (size_t)half ? draft("%s:%.*s", d->path, half, name) :
		     draft(".../%.*s:%.*s", half - 3, basename(d->path), half, name);

	for (char *c = site; *c; c++)
		if (!isgraph((unsigned char)*c) || strchr("%#\"=", *c))
			*c = '?';
	return site;
}

/* Returns NULL, or why the function cannot be probed. @first is the first symbol at its address. */
static const char *add_function(struct search *s, const struct program_symbol *first,
				const struct program_symbol *symbol, const char *name)
{
	u64 entry = symbol->address + local_entry(symbol->other);
	const struct program *p = s->program;
	struct tt_in_file in = { p->fd };
	struct definition *d = s->d;
	const char *why;
	union code code;

	if (symbol->type == STT_GNU_IFUNC)
		return draft("it is an indirect function, which only picks one of several others when the program starts; probe those, as in '*%s_*', with the file's debug symbols installed",
			     name);
	if (!program_code_at(p, entry, &in.offset, &code))
		return "its symbol does not point at the file's code";
	if (!can_probe(&code))
		return "the kernel cannot probe its first instruction";
	why = d->is_return ? hazard_of_function(p, first, entry) : NULL;
	if (why)
		return draft("a return probe would break the program, since %s; use p:", why);

	cost_of_trap(&in, d->is_return, is_stepped(&code));
	definition_add_line(d, name, site_of(d, name),
			    draft("%s%s%s", s->is_excused ? "%nothrow" : "", in_file_text(&in), d->clauses));
	return NULL;
}

/* A function gets one probe, under the first of its names that matches. */
static void add_matches(struct search *s)
{
	const struct program_symbol *first = s->program->symbols, *end = first + s->program->count;
	bool is_done = false;

	for (const struct program_symbol *symbol = first; symbol < end; symbol++) {
		const char *why;
		char *name;

		if (symbol->address != first->address) {
			first = symbol;
			is_done = false;
		}
		name = is_done ? NULL : name_if_matching(s->d, symbol);
		if (name && !is_function(symbol)) {
			s->other = symbol;
		} else if (name) {
			is_done = true;
			why = add_function(s, first, symbol, name);
			if (why && !s->left_out++)
				s->example = format("%s: %s", name, why);
			drafts_discard();
		}
		free(name);
	}
}

static int explain_absence(const struct search *s)
{
	const struct program *p = s->program;
	const struct definition *d = s->d;
	const char *plus = strrchr(d->symbol, '+');
	struct near near = { .wanted = d->symbol };

	if (isdigit((unsigned char)*d->symbol) || (plus && isdigit((unsigned char)plus[1])))
		return fail("%s: in a program, a probe goes at the start of a function; give its name, without an offset",
			    d->label);
	if (s->other && s->other->is_imported)
		return fail("%s: %s takes %s from a library; give that library's path, which \"ldd %s\" shows",
			    d->label, d->path, names_of_function(s->other->name), d->path);
	if (s->other)
		return fail("%s: %s is a variable or a label, not a function", d->label,
			    names_of_function(s->other->name));

	for (size_t i = 0; i < p->count && !definition_is_glob(d); i++)
		if (is_function(&p->symbols[i]))
			near_offer(&near, name_for_people(p->symbols[i].name));
	if (p->is_stripped)
		return fail("%s: %s exports no such function%s; it is stripped, so for its other functions install its debug symbols (PACKAGE-dbgsym on Debian, \"dnf debuginfo-install PACKAGE\" on Fedora), or build it without stripping",
			    d->label, d->path, near_hint(&near));
	return fail("%s: %s has no such function, or the compiler has inlined it everywhere%s",
		    d->label, d->path, near_hint(&near));
}

static int check_clauses(const struct definition *d, const struct program *p)
{
	struct clauses clauses;

	clauses_parse(&clauses, d->clauses);
	if (clauses.has_names || clauses.has_all_parameters)
		return fail("%s: tt does not know the names of a program's parameters; write NAME=$argN:TYPE",
			    d->label);
	for (size_t i = 0; p->is_go && i < clauses.argument_count; i++)
		if (strstr(clauses.arguments[i].text, "$arg"))
			return fail("%s: %s is written in Go, which has its own order of registers for parameters; name the register, as in %%ax",
				    d->label, d->path);
	return 0;
}

int program_expand(struct definition *d)
{
	struct search s = { d };
	char *why = program_open(d->path, &s.program);

	if (why)
		return fail("%s: %s", d->label, why);
	if (check_clauses(d, s.program))
		return -1;
	why = d->is_return ? hazard_of_program(s.program, d->is_nothrow) : NULL;
	if (why)
		return fail("%s: %s %s", d->label, d->path, why);

	s.is_excused = !d->is_nothrow && is_excused_from_unwinder(s.program);
	add_matches(&s);
	if (!d->count && !s.left_out)
		return explain_absence(&s);
	/* glibc has an old memcpy() beside the indirect one, which alone is called. */
	if (s.left_out && (!definition_is_glob(d) || d->count + s.left_out == 1))
		return fail("%s: %s", d->label, s.example);
	if (!d->count)
		return fail("%s: none of the %zu functions that match can be probed, such as %s",
			    d->label, s.left_out, s.example);
	if (s.left_out)
		note("%s: left out %zu of %zu functions, which cannot be probed, such as %s", d->label,
		     s.left_out, s.left_out + d->count, s.example);
	if (d->count > 1 && !definition_is_glob(d))
		note("%s: %zu functions have that name, and it stands for all", d->label, d->count);
	d->is_shared = d->count > 1;
	return 0;
}
