// SPDX-License-Identifier: GPL-2.0
/*
 * Names and functions do not go one to one. Static functions may share a name, and each
 * of these *namesakes* needs a probe. One function may have several names, and these
 * *aliases* need one probe in all.
 */
#include <fnmatch.h>
#include <search.h>

#include "record/match.h"

static int by_name(const void *a, const void *b)
{
	const struct match *x = a, *y = b;

	return strcmp(x->name, y->name);
}

static int by_address(const void *a, const void *b)
{
	const struct match *x = a, *y = b;

	if (x->symbol->address != y->symbol->address)
		return x->symbol->address < y->symbol->address ? -1 : 1;
	return strcmp(x->probed_as ?: "", y->probed_as ?: "");
}

static void keep(void *match)
{
}

/* The match in @tree that is like @m, which is added if there is none. */
static struct match *first_like(struct match *m, void **tree,
				int (*compare)(const void *, const void *))
{
	return *(struct match **)allocated(tsearch(m, tree, compare));
}

/* Most symbols differ from a glob in their first letters, and fnmatch() is slow to see that. */
static struct matches collect(const struct symbols *symbols, const char *glob, bool is_tracepoint)
{
	char *start = draft("%s%.*s", is_tracepoint ? TRACEPOINT_PREFIX : "",
			    (int)strcspn(glob, "*?["), glob);
	size_t len = strlen(start);
	struct matches found = {};

	for (size_t i = 0; i < symbols->count; i++) {
		const struct symbol *symbol = &symbols->all[i];
		const char *name;
		struct match *m;

		if (strncmp(symbol->name, start, len))
			continue;
		name = symbol_name(symbol, is_tracepoint);
		if (!name || fnmatch(glob, name, 0) || !symbol_is_for_users(symbol))
			continue;
		m = allocated(malloc(sizeof(*m)));
		*m = (struct match){ .name = name, .symbol = symbol };
		APPEND(found.all, found.count) = m;
	}
	return found;
}

/* Link the living functions of each name, and return a tree of the first ones. */
static void *link_namesakes(const struct matches *found)
{
	void *names = NULL;

	for (size_t i = 0; i < found->count; i++) {
		struct match *m = found->all[i], *last;

		last = m->symbol->is_freed ? m : first_like(m, &names, by_name);
		while (last->namesake)
			last = last->namesake;
		if (last != m)
			last->namesake = m;
	}
	return names;
}

static const char *home_of(const struct match *m)
{
	return m->symbol->module ?: "vmlinux";
}

static char *site_of_alias(const struct symbols *symbols, const struct symbol *alias);

/*
 * Give @m, which is among the namesakes from @first on, its site. That starts with @module,
 * if it is set and the name needs no other. Returns the N that "NAME$N" has for @m.
 */
static size_t set_site(struct match *m, const struct match *first, const char *module,
		       const struct symbols *symbols)
{
	size_t number = 0, count = 0;

	for (; first; first = first->namesake) {
		if (strcmp(home_of(first), home_of(m))) {
			module = home_of(m);
			continue;
		}
		m->namesakes += first != m;
		count += !first->symbol->is_second_name;
		if (first == m && !m->symbol->is_second_name)
			number = count;
	}
	if (m->namesakes && !number)
		m->site = site_of_alias(symbols, m->symbol);
	else
		m->site = format("%s%s%s", module ?: "", module ? ":" : "", m->name);
	if (m->namesakes && number)
		extend(&m->site, "$%zu", number);
	return number;
}

/* In the kernel proper the module counts only the first name of each address. */
static char *site_of_alias(const struct symbols *symbols, const struct symbol *alias)
{
	struct matches found;

	while (alias->is_second_name)
		alias--;
	found = collect(symbols, alias->name, false);
	tdestroy(link_namesakes(&found), keep);
	for (size_t i = 0; i < found.count; i++) {
		struct match *m = found.all[i];

		if (m->symbol == alias && set_site(m, *found.all, NULL, symbols))
			return m->site;
	}
	return format("%s", alias->name);
}

/* The module tells tracepoints of one name apart by their system. */
static void set_tracepoint(struct match *m, const struct definition *d)
{
	bool by_system = m->namesake && d->module && !strpbrk(d->module, "*?[");

	m->site = format("%s%s%s", by_system ? d->module : "", by_system ? ":" : "", m->name);
	for (const struct match *other = m->namesake; other; other = other->namesake)
		m->namesakes++;
}

/* Lower is better. The worst are what macros make beside the name that a user knows. */
static size_t unfitness(const struct match *m)
{
	bool is_generated = strstr(m->name, "ia32_") || strstr(m->name, "compat_") ||
			    starts_with(m->name, "__do_") || !strcmp(m->name, "cleanup_module");

	return m->symbol->is_weak << 21 | is_generated << 20 | strspn(m->name, "_") << 10 |
	       strlen(m->name);
}

static void merge_aliases(struct matches *found)
{
	void *addresses = NULL;
	size_t kept = 0;

	for (size_t i = 0; i < found->count; i++) {
		struct match *m = found->all[i], *first, *rest;

		first = m->symbol->address ? first_like(m, &addresses, by_address) : m;
		rest = first->alias;
		if (first == m) {
			found->all[kept++] = m;
			continue;
		}
		if (unfitness(m) < unfitness(first)) {
			struct match better = *m;

			*m = *first;
			*first = better;
		}
		first->alias = m;
		m->alias = rest;
	}
	found->count = kept;
	tdestroy(addresses, keep);
}

/* Cut any "$N" off @glob, and return N or 0. */
static size_t cut_number(char *glob)
{
	char *dollar = strrchr(glob, '$'), *end;
	size_t number = dollar ? strtoul(dollar + 1, &end, 10) : 0;

	if (!number || *end)
		return 0;
	*dollar = '\0';
	return number;
}

struct matches match_symbols(const struct definition *d, const struct symbols *symbols)
{
	char *glob = draft("%s", d->symbol);
	size_t wanted = d->is_tracepoint ? 0 : cut_number(glob), kept = 0;
	struct matches found = collect(symbols, glob, d->is_tracepoint);
	void *names = link_namesakes(&found);

	for (size_t i = 0; i < found.count; i++) {
		struct match *m = found.all[i], *first;
		const char *module = definition_is_glob(d) ? m->symbol->module : d->module;

		if (!d->is_tracepoint && !symbol_is_in(m->symbol, d->module))
			continue;
		if (m->symbol->is_freed) {
			found.freed++;
			continue;
		}
		first = first_like(m, &names, by_name);
		if (d->is_tracepoint && first != m)
			continue;
		if (d->is_tracepoint)
			set_tracepoint(m, d);
		else if (set_site(m, first, module, symbols) != wanted && wanted)
			continue;
		found.all[kept++] = m;
	}
	found.count = kept;
	tdestroy(names, keep);
	merge_aliases(&found);
	return found;
}

void match_like_earlier(struct matches *found, const struct definition *d, void **earlier)
{
	char *probed_as = format("%s:%s %s%s", d->kind, d->name ?: "", d->suffix, d->clauses);

	for (size_t i = 0; i < found->count; i++) {
		found->all[i]->probed_as = probed_as;
		if (found->all[i]->symbol->address)
			found->all[i] = first_like(found->all[i], earlier, by_address);
	}
}
