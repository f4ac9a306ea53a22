// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "names/rewrite.h"
#include "near.h"
#include "record/expand.h"
#include "record/match.h"
#include "record/systems.h"

#define FREED	"the kernel freed after booting (__init)"

/**
 * struct expansion - the work on one definition
 * @d: the definition
 * @kernel: where its names are looked up
 * @clauses: those of @d
 * @uses_btf: they are rewritten for each match
 * @no_btf: why BTF could not be loaded, or NULL
 * @found: what its name or glob matches
 */
struct expansion {
	struct definition *d;
	struct kernel *kernel;
	struct clauses clauses;
	bool uses_btf;
	char *no_btf;
	struct matches found;
};

/* So many matches have had some trouble, of which @first is an example. */
struct tally {
	size_t count;
	char *first;
};

char *hint_at_symbol(const struct definition *d, const struct symbols *symbols)
{
	struct near near = { .wanted = d->symbol };

	for (size_t i = 0; i < symbols->count; i++) {
		const char *name = symbol_name(&symbols->all[i], d->is_tracepoint);

		if (name && (d->is_tracepoint || symbol_is_in(&symbols->all[i], d->module)))
			near_offer(&near, name);
	}
	return near_hint(&near);
}

int check_module(const struct definition *d, struct symbols *symbols)
{
	struct near near = { .wanted = d->module };
	const char *last = "";

	if (!d->module || d->is_tracepoint)
		return 0;
	if (symbols_load(symbols))
		return -1;
	for (size_t i = 0; i < symbols->count; i++) {
		const struct symbol *symbol = &symbols->all[i];

		if (symbol_is_in(symbol, d->module))
			return 0;
		if (symbol->module && strcmp(symbol->module, last) && symbol_is_for_users(symbol)) {
			last = symbol->module;
			near_offer(&near, last);
		}
	}
	return fail("%s: no module %s is loaded (built-in code is in vmlinux, and a program's path has a slash)%s", d->label,
		    d->module, near_hint(&near));
}

/* A name that several functions have stands for all of them; but an offset suits only one. */
static int share_name(struct definition *d, const struct matches *found)
{
	char *sites = NULL;

	for (size_t i = 0; i < found->count; i++)
		extend(&sites, "%s%s", i ? ", " : "", found->all[i]->site);
	if (d->offset)
		return fail("%s: %zu functions have that name, and an offset needs one of them: %s",
			    d->label, found->count, sites);
	note("%s: %zu functions have that name, and it stands for all: %s", d->label, found->count,
	     sites);
	d->is_shared = true;
	free(sites);
	return 0;
}

static int find_matches(struct expansion *e)
{
	struct definition *d = e->d;
	struct matches *found = &e->found;
	bool is_glob = definition_is_glob(d);

	if (symbols_load(&e->kernel->symbols))
		return -1;
	*found = match_symbols(d, &e->kernel->symbols);
	if (d->is_tracepoint && d->module)
		return systems_filter(d, found);

	if (found->freed && !found->count)
		return fail("%s: it matches only code that " FREED, d->label);
	if (found->freed && is_glob && d->origin != FROM_UNDER)
		note("%s: left out %zu function%s that " FREED, d->label, found->freed,
		     plural(found->freed));
	if (found->count)
		return found->count > 1 && !is_glob ? share_name(d, found) : 0;
	if ((is_glob || e->clauses.has_names) && check_module(d, &e->kernel->symbols))
		return -1;
	if (is_glob)
		return fail("%s: no %s in the kernel or a loaded module matches", d->label,
			    definition_noun(d));
	if (!e->clauses.has_names && d->origin != FROM_UNDER)
		return 0;
	return fail("%s: there is no %s %s%s%s%s", d->label, definition_noun(d), d->symbol,
		    d->module ? " in " : "", d->module ?: "", hint_at_symbol(d, &e->kernel->symbols));
}

/* BTF has a function under one of its names, which need not be the one that fits best. */
static char *find_prototype(const struct expansion *e, const struct match *m,
			    struct prototype *proto)
{
	char *why = prototype_find(&e->kernel->types, &e->kernel->symbols, m->symbol->module,
				   m->name, e->d->is_tracepoint, proto);

	if (why && m->alias && !m->alias->namesakes && !find_prototype(e, m->alias, proto))
		return NULL;
	return why;
}

/* BTF goes by name. It describes a function as its source does, not as the compiler changed it. */
static void describe(const struct expansion *e, const struct match *m, struct callee *callee)
{
	const struct definition *d = e->d;

	*callee = (struct callee){
		.is_clone = strchr(m->name, '.'),
		.is_one_of_many = definition_is_glob(d) || d->origin == FROM_EVENT ||
				  d->origin == FROM_UNDER,
	};
	if (e->no_btf)
		callee->unknown = e->no_btf;
	else if (d->offset)
		callee->unknown = "names are known only at a function's entry, without an offset";
	else if (callee->is_clone)
		callee->unknown = draft("the compiler made %s, and may have changed its parameters and result",
					m->name);
	else if (m->namesakes)
		callee->unknown = draft("%zu %ss are called %s, and BTF cannot tell them apart",
					m->namesakes + 1, definition_noun(d), m->name);
	else
		callee->unknown = find_prototype(e, m, &callee->proto);
}

/* A return probe is cheaper if the module may call the function, for which it needs our word. */
static void add_match(const struct expansion *e, const struct match *m, const char *clauses)
{
	struct definition *d = e->d;
	struct callee callee;

	definition_add_line(d, m->name, m->site, clauses);
	d->lines[d->count - 1].address = m->symbol->address;
	if (!d->is_return || d->origin == FROM_UNDER)
		return;
	describe(e, m, &callee);
	d->lines[d->count - 1].has_only_registers =
		!callee.unknown && prototype_has_only_registers(&callee.proto);
}

static void add_to_tally(struct tally *tally, const struct match *m, const char *why)
{
	if (why && !tally->count++)
		tally->first = format("%s: %s", m->name, why);
}

static int add_rewritten(struct expansion *e)
{
	struct tally unfit = {}, lacking = {};
	struct definition *d = e->d;
	size_t count = e->found.count;

	for (size_t i = 0; i < count; i++) {
		const struct match *m = e->found.all[i];
		char *clauses = NULL, *why;
		struct callee callee;

		describe(e, m, &callee);
		why = rewrite(&e->clauses, &callee, &clauses);
		add_to_tally(&unfit, m, why);
		if (!why)
			add_match(e, m, clauses);
		if (!why && e->clauses.has_all_parameters)
			add_to_tally(&lacking, m, callee.unknown ?: callee.skipped);
		free(clauses);
		drafts_discard();
	}

	if (!d->count && count == 1)
		return fail("%s: %s", d->label, unfit.first);
	if (!d->count)
		return fail("%s: it fits none of the %zu %ss that match, such as %s", d->label,
			    count, definition_noun(d), unfit.first);
	if (unfit.count)
		note("%s: left out %zu of %zu %ss, which it does not fit, such as %s", d->label,
		     unfit.count, count, definition_noun(d), unfit.first);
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
	e->no_btf = e->uses_btf || d->is_return ? types_load(&e->kernel->types) : NULL;
	if (!e->no_btf || d->origin == FROM_EVENT)
		return 0;
	e->uses_btf = false;
	if (e->clauses.has_names)
		return fail("%s: names need BTF, but %s", d->label, e->no_btf);
	return 0;
}

/* Only the kernel's symbols show whether a function's name is shared. */
static bool needs_symbols(const struct expansion *e)
{
	const struct definition *d = e->d;

	if (e->uses_btf || d->module || definition_is_glob(d))
		return true;
	return !d->is_tracepoint && !isdigit((unsigned char)*d->symbol);
}

int expand(struct definition *d, struct kernel *kernel)
{
	struct expansion e = { .d = d, .kernel = kernel };

	if (d->path)
		return fail("%s: only tt record -p takes a function of a program", d->label);
	clauses_parse(&e.clauses, d->clauses);
	if (load_types(&e) || (needs_symbols(&e) && find_matches(&e)))
		return -1;
	if (d->origin != FROM_UNDER)
		match_like_earlier(&e.found, d, &kernel->matched);

	/* What tt has not looked up, or not found, is the module's to judge. */
	if (!e.found.count)
		definition_add_line(d, d->symbol,
				    d->module ? format("%s:%s", d->module, d->symbol) : d->symbol,
				    d->clauses);
	else if (e.uses_btf && add_rewritten(&e))
		return -1;
	for (size_t i = 0; i < e.found.count && !e.uses_btf; i++) {
		add_match(&e, e.found.all[i], d->clauses);
		drafts_discard();
	}
	free(e.found.all);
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
	       !prototype_find(&kernel->types, &kernel->symbols, symbol->module, d->symbol,
			       d->is_tracepoint, &proto) &&
	       !value_find(&proto, clauses.arguments->path, "x64", &value);
}

/* In "p:a b", b is a parameter if a is a function, unless b is one too and a has no such parameter. */
static int choose_reading(struct definition *d, struct kernel *kernel)
{
	const struct symbol *function, *other;
	struct definition shorter;

	if (d->path || !d->name || !strcmp(d->name, d->symbol) ||
	    !definition_parse_short(&shorter, d->text))
		return 0;
	if (symbols_load(&kernel->symbols))
		return -1;
	function = find_site(&shorter, kernel);
	other = find_site(d, kernel);
	if (function &&
	    (!other || !symbol_is_for_users(other) || has_parameter(&shorter, function, kernel)))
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
