// SPDX-License-Identifier: GPL-2.0
/* The functions of the kernel proper, by their names. */
#include <linux/jhash.h>
#include <linux/mutex.h>
#include <linux/slab.h>

#include "probe/site/index.h"

#define SLOTS	(1 << 18)	/* several times the functions of a distribution's kernel */

/**
 * struct index - a hash table, in which a name's functions lie in the order of their addresses
 * @base: the start of the kernel's text
 * @count: the slots in use
 * @slot: a function's distance from @base, and its name's hash, which is never 0
 */
static struct index {
	unsigned long base;
	unsigned int count;
	struct {
		u32 offset;
		u32 hash;
	} slot[SLOTS];
} *functions;

static DEFINE_MUTEX(index_mutex);

static u32 hash_of(const char *name)
{
	return jhash(name, strlen(name), 0) ?: 1;
}

static bool add(const char *module, const char *name, unsigned long addr, void *data)
{
	struct index *index = data;
	u32 hash = hash_of(name), i = hash % SLOTS;

	index->base = index->base ?: addr;
	while (index->slot[i].hash)
		i = (i + 1) % SLOTS;
	index->slot[i].offset = addr - index->base;
	index->slot[i].hash = hash;
	return ++index->count == SLOTS - SLOTS / 8;
}

static const struct index *get_index(void)
{
	const struct index *index;

	mutex_lock(&index_mutex);
	if (!functions) {
		functions = kvzalloc(sizeof(*functions), GFP_KERNEL);
		if (functions)
			tt_for_kernel_functions(add, functions);
	}
	index = functions;
	mutex_unlock(&index_mutex);
	return index;
}

unsigned int tt_index_find(const char *name, unsigned int number, struct tt_symbol *function)
{
	const struct index *index = get_index();
	unsigned long found = 0;
	u32 hash = hash_of(name);
	unsigned int count = 0;

	for (u32 i = hash % SLOTS; index && index->slot[i].hash; i = (i + 1) % SLOTS) {
		unsigned long addr = index->base + index->slot[i].offset;

		if (index->slot[i].hash == hash && tt_symbol_at(addr, function) &&
		    !strcmp(function->name, name) && ++count == number)
			found = addr;
	}
	if (found && function->start != found)
		tt_symbol_at(found, function);
	return count;
}

void tt_index_exit(void)
{
	kvfree(functions);
}
