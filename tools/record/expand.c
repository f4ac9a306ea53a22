// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <search.h>
#include <string.h>

#include "names/rewrite.h"
#include "near.h"
#include "record/expand.h"
#include "record/systems.h"

/**
 * struct match - a function or a tracepoint to be probed
 * @name: its name
 * @module: where it is, or NULL for the kernel proper
 * @namesakes: later functions of that name in the same place
 */
struct match {
	const char *name;
	const char *module;
	size_t namesakes;
};

/**
 * struct expansion - the work on one definition
 * @d: the definition
 * @kernel: where its names are looked up
 * @clauses: those of @d
 * @uses_btf: they are rewritten for each match
 * @no_btf: why BTF could not be loaded, or NULL
 * @matches: in the kernel's order
 * @count: entries in @matches
 */
struct expansion {
	struct definition *d;
	struct kernel *kernel;
	struct clauses clauses;
	bool uses_btf;
	char *no_btf;
	struct match **matches;
	size_t count;
};

/* So many matches have had some trouble, of which @first is an example. */
struct tally {
	size_t count;
	char *first;
};

static void add_match(struct expansion *e, struct match match)
{
	struct match *copy = allocated(malloc(sizeof(*copy)));

	*copy = match;
	APPEND(e->matches, e->count) = copy;
}

static int compare_matches(const void *a, const void *b)
{
	const struct match *x = a, *y = b;

	return strcmp(x->name, y->name) ?: strcmp(x->module ?: "", y->module ?: "");
}

static void keep(void *match)
{
}

/* Code that the kernel generates is listed as if it were a module's. */
static bool is_for_globs(const char *module)
{
	return !module || (strcmp(module, "timetrace") && strcmp(module, "bpf") &&
			   !starts_with(module, "__builtin__"));
}

/* Most symbols differ from a glob in their first letters, and fnmatch() is slow to see that. */
static void match_symbols(struct expansion *e, const char *module, const char *glob)
{
	const struct symbols *symbols = &e->kernel->symbols;
	bool is_tracepoint = e->d->is_tracepoint;
	char *start = format("%s%.*s", is_tracepoint ? TRACEPOINT_PREFIX : "",
			     (int)strcspn(glob, "*?["), glob);
	size_t len = strlen(start), i;
	void *seen = NULL;

	for (i = 0; i < symbols->count; i++) {
		const struct symbol *symbol = &symbols->all[i];
		struct match match = { .module = symbol->module }, **earlier;

		if (strncmp(symbol->name, start, len))
			continue;
		match.name = symbol_name(symbol, is_tracepoint);
		if (!match.name || fnmatch(glob, match.name, 0) || !symbol_is_in(symbol, module) ||
		    !is_for_globs(symbol->module))
			continue;
		earlier = tfind(&match, &seen, compare_matches);
		if (earlier) {
			(*earlier)->namesakes++;
			continue;
		}
		add_match(e, match);
		allocated(tsearch(e->matches[e->count - 1], &seen, compare_matches));
	}
	tdestroy(seen, keep);
	free(start);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char * const *)a, *(char * const *)b);
}

/* Some of tracefs's events are ftrace's own work, with no tracepoint of their name behind them. */
static int match_system(struct expansion *e)
{
	const struct definition *d = e->d;
	struct event_names events;
	size_t kept = 0, i;

	if (systems_match(d->label, d->module, d->symbol, &events))
		return -1;
	qsort(events.names, events.count, sizeof(*events.names), compare_names);
	match_symbols(e, NULL, d->symbol);
	for (i = 0; i < e->count; i++) {
		if (bsearch(&e->matches[i]->name, events.names, events.count, sizeof(*events.names),
			    compare_names))
			e->matches[kept++] = e->matches[i];
	}
	e->count = kept;

	if (!kept && starts_with(events.names[0], "sys_e"))
		return fail("%s: %s is no tracepoint; \"-e syscalls\" records every system call with its name",
			    d->label, events.names[0]);
	if (!kept)
		return fail("%s: %s is no tracepoint, but an event that only ftrace can record",
			    d->label, events.names[0]);
	if (kept < events.count)
		note("%s: left out %zu of %zu events, which are no tracepoints", d->label,
		     events.count - kept, events.count);
	return 0;
}

char *hint_at_symbol(const struct definition *d, const struct symbols *symbols)
{
	struct near near = { .wanted = d->symbol };
	size_t i;

	for (i = 0; i < symbols->count; i++) {
		const char *name = symbol_name(&symbols->all[i], d->is_tracepoint);

		if (name && (d->is_tracepoint || symbol_is_in(&symbols->all[i], d->module)))
			near_offer(&near, name);
	}
	return near_hint(&near);
}

static int refuse_unknown(const struct expansion *e)
{
	const struct definition *d = e->d;

	return fail("%s: there is no %s %s%s%s%s", d->label, definition_noun(d), d->symbol,
		    d->module ? " in " : "", d->module ?: "", hint_at_symbol(d, &e->kernel->symbols));
}

int check_module(const struct definition *d, struct symbols *symbols)
{
	struct near near = { .wanted = d->module };
	const char *last = "";
	size_t i;

	if (!d->module || d->is_tracepoint)
		return 0;
	if (symbols_load(symbols))
		return -1;
	for (i = 0; i < symbols->count; i++) {
		const struct symbol *symbol = &symbols->all[i];

		if (symbol_is_in(symbol, d->module))
			return 0;
		if (symbol->module && strcmp(symbol->module, last) &&
		    is_for_globs(symbol->module)) {
			last = symbol->module;
			near_offer(&near, last);
		}
	}
	return fail("%s: no module %s is loaded (built-in code is in vmlinux)%s", d->label,
		    d->module, near_hint(&near));
}

static int find_matches(struct expansion *e)
{
	const struct definition *d = e->d;
	bool is_glob = definition_is_glob(d);

	if (symbols_load(&e->kernel->symbols))
		return -1;
	if (d->is_tracepoint && d->module)
		return match_system(e);

	match_symbols(e, d->module, d->symbol);
	/* The module takes the first of that name, as the kernel does. */
	if (!is_glob && e->count)
		e->count = 1;
	if (e->count)
		return 0;
	if ((is_glob || e->clauses.has_names) && check_module(d, &e->kernel->symbols))
		return -1;
	if (is_glob)
		return fail("%s: no %s in the kernel or a loaded module matches", d->label,
			    definition_noun(d));
	return e->clauses.has_names ? refuse_unknown(e) : 0;
}

/* BTF goes by name. It describes a function as its source does, not as the compiler changed it. */
static void describe(const struct expansion *e, const struct match *m, struct callee *callee)
{
	const struct definition *d = e->d;

	*callee = (struct callee){
		.is_clone = strchr(m->name, '.'),
		.is_one_of_many = definition_is_glob(d) || d->origin == FROM_EVENT,
	};
	if (e->no_btf)
		callee->unknown = format("%s", e->no_btf);
	else if (d->offset)
		callee->unknown = format("names are known only at a function's entry, without an offset");
	else if (callee->is_clone)
		callee->unknown = format("the compiler made %s, and may have changed its parameters and result",
					 m->name);
	else if (m->namesakes)
		callee->unknown = format("%zu functions are called %s, and BTF cannot tell them apart",
					 m->namesakes + 1, m->name);
	else
		callee->unknown = prototype_find(&e->kernel->types, m->module, m->name,
						 d->is_tracepoint, &callee->proto);
}

static void add_to_tally(struct tally *tally, const struct match *m, const char *why)
{
	if (why && !tally->count++)
		tally->first = format("%s: %s", m->name, why);
}

static bool has_all_parameters(const struct clauses *c)
{
	size_t i;

	for (i = 0; i < c->argument_count; i++) {
		if (!strcmp(c->arguments[i].text, "$arg*"))
			return true;
	}
	return false;
}

static void add_line(struct expansion *e, const struct match *m, const char *clauses)
{
	struct definition *d = e->d;
	const char *module = definition_is_glob(d) ? m->module : d->module;

	definition_add_line(d, d->is_tracepoint ? NULL : module, m->name, clauses);
}

static int add_rewritten(struct expansion *e)
{
	struct tally unfit = {}, lacking = {};
	const struct definition *d = e->d;
	size_t i;

	for (i = 0; i < e->count; i++) {
		const struct match *m = e->matches[i];
		char *clauses = NULL, *why;
		struct callee callee;

		describe(e, m, &callee);
		why = rewrite(&e->clauses, &callee, &clauses);
		add_to_tally(&unfit, m, why);
		if (!why)
			add_line(e, m, clauses);
		if (!why && has_all_parameters(&e->clauses))
			add_to_tally(&lacking, m, callee.unknown ?: callee.skipped);
		free(callee.unknown);
		free(callee.skipped);
		free(clauses);
		free(why);
	}

	if (!d->count && e->count == 1)
		return fail("%s: %s", d->label, unfit.first);
	if (!d->count)
		return fail("%s: it fits none of the %zu %ss that match, such as %s", d->label,
			    e->count, definition_noun(d), unfit.first);
	if (unfit.count)
		note("%s: left out %zu of %zu %ss, which it does not fit, such as %s", d->label,
		     unfit.count, e->count, definition_noun(d), unfit.first);
	if (lacking.count && e->no_btf)
		note("%s: recording no parameters, since %s", d->label, e->no_btf);
	else if (lacking.count && d->count == 1)
		note("%s: not every parameter is recorded in %s", d->label, lacking.first);
	else if (lacking.count)
		note("%s: not every parameter is recorded in %zu of %zu %ss, such as %s", d->label,
		     lacking.count, d->count, definition_noun(d), lacking.first);
	return 0;
}

/* Where BTF would only have added types or checks, the definition does without it. */
static int load_types(struct expansion *e)
{
	const struct definition *d = e->d;

	e->uses_btf = rewrite_uses_btf(&e->clauses, d->is_tracepoint);
	e->no_btf = e->uses_btf ? types_load(&e->kernel->types) : NULL;
	if (!e->no_btf || d->origin == FROM_EVENT)
		return 0;
	e->uses_btf = false;
	if (e->clauses.has_names)
		return fail("%s: names need BTF, but %s", d->label, e->no_btf);
	return 0;
}

int expand(struct definition *d, struct kernel *kernel)
{
	struct expansion e = { .d = d, .kernel = kernel };
	size_t namesakes = 0, i;

	clauses_parse(&e.clauses, d->clauses);
	if (load_types(&e))
		return -1;
	if ((e.uses_btf || definition_is_glob(d)) && find_matches(&e))
		return -1;

	/* What tt has not looked up, or not found, is the module's to judge. */
	if (!e.count)
		definition_add_line(d, d->module, d->symbol, d->clauses);
	else if (e.uses_btf && add_rewritten(&e))
		return -1;
	for (i = 0; i < e.count; i++) {
		if (!e.uses_btf)
			add_line(&e, e.matches[i], d->clauses);
		namesakes += e.matches[i]->namesakes;
		free(e.matches[i]);
	}
	free(e.matches);
	if (namesakes && definition_is_glob(d))
		note("%s: left out %zu functions that have an earlier one's name", d->label, namesakes);
	return 0;
}

static const struct symbol *find_site(const struct definition *d, const struct kernel *kernel)
{
	return symbols_find(&kernel->symbols, d->is_tracepoint ? NULL : d->module, d->symbol,
			    d->is_tracepoint);
}

/* Does @symbol have the parameter that the first argument of @d starts with? */
static bool has_parameter(const struct definition *d, const struct symbol *symbol,
			  struct kernel *kernel)
{
	struct prototype proto;
	struct clauses clauses;
	struct value value;

	clauses_parse(&clauses, d->clauses);
	return !types_load(&kernel->types) &&
	       !prototype_find(&kernel->types, symbol->module, d->symbol, d->is_tracepoint, &proto) &&
	       !value_find(&proto, clauses.arguments->path, "x64", &value);
}

/* In "p:a b", b is a parameter if a is a function, unless b is one too and a has no such parameter. */
static int choose_reading(struct definition *d, struct kernel *kernel)
{
	const struct symbol *function;
	struct definition shorter;

	if (!d->name || !strcmp(d->name, d->symbol) || !definition_parse_short(&shorter, d->text))
		return 0;
	if (symbols_load(&kernel->symbols))
		return -1;
	function = find_site(&shorter, kernel);
	if (function && (!find_site(d, kernel) || has_parameter(&shorter, function, kernel)))
		*d = shorter;
	return 0;
}

int expand_probe(struct definition *d, const char *text, struct kernel *kernel)
{
	const char *problem = definition_parse(d, text);

	if (problem)
		return fail("%s: %s", d->label, problem);
	return choose_reading(d, kernel) ?: expand(d, kernel);
}
