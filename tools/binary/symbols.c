// SPDX-License-Identifier: GPL-2.0
#include <search.h>

#include "binary/symbols.h"

/* @symbol names events from the time @since on. */
struct told {
	struct kallsym symbol;
	u64 since;
};

/* Two symbols that overlap count as the same. */
static int compare(const void *pa, const void *pb)
{
	const struct kallsym *a = pa, *b = pb;

	if (a->address < b->address)
		return b->address - a->address < a->size ? 0 : -1;
	return a->address != b->address && a->address - b->address >= b->size;
}

static void free_told(void *node)
{
	struct told *told = node;

	free(told->symbol.name);
	free((char *)told->symbol.module);
	free(told);
}

struct told_symbols *told_create(void)
{
	return told_get(allocated(calloc(1, sizeof(struct told_symbols))));
}

struct told_symbols *told_get(struct told_symbols *told)
{
	told->users++;
	return told;
}

void told_put(struct told_symbols *told)
{
	if (--told->users)
		return;
	tdestroy(told->tree, free_told);
	free(told);
}

void told_add(struct told_symbols *symbols, const struct tt_note *note)
{
	struct told *told = allocated(malloc(sizeof(*told))), *found;

	*told = (struct told){
		{ note->symbol.start, note->symbol.size, format("%s", note->text[0]),
		  *note->text[1] ? format("%s", note->text[1]) : NULL, true },
		note->symbol.since,
	};
	found = *(struct told **)allocated(tsearch(told, &symbols->tree, compare));
	found->since = max(found->since, told->since);
	if (found != told)
		free_told(told);
}

const struct kallsym *told_find(const struct told_symbols *told, u64 address, u64 ticks)
{
	struct told **found = tfind(&(struct kallsym){ .address = address }, &told->tree, compare);

	return found && ticks >= (*found)->since ? &(*found)->symbol : NULL;
}
