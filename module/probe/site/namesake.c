// SPDX-License-Identifier: GPL-2.0
#include <linux/jhash.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "common/parse/scan.h"
#include "probe/site/namesake.h"

#define MAX_NUMBER	9999	/* more digits after a $ are a compiler's hash */
#define SLOTS		(1 << 18)	/* several times the functions of a distribution's kernel */

/**
 * struct index - the functions of the kernel proper, hashed by name; namesakes lie in address order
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

static bool add_to_index(const char *module, const char *name, unsigned long addr, void *data)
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
			tt_for_kernel_functions(add_to_index, functions);
	}
	index = functions;
	mutex_unlock(&index_mutex);
	return index;
}

/*
 * How many functions of the kernel proper are called @name. @function gets the one
 * of that @number, from 1 up, if there are so many. A mere alias counts as none, and so does
 * any name if memory is short. The first call takes a twentieth of a second.
 */
static unsigned int find_in_kernel(const char *name, unsigned int number,
				   struct tt_symbol *function)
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

void tt_namesakes_exit(void)
{
	kvfree(functions);
}

/**
 * struct search - a search through functions by their name
 * @name: what is sought
 * @number: which of its functions, from 1 up
 * @count: how many of them have been met in @module
 * @module: the latest that has one
 * @modules: how many have had one, counting the kernel proper
 * @found: the address of the one sought
 * @result: room for what the caller wants to know
 * @size: the size of that room
 * @visit: for tt_for_module_namesakes()
 * @data: for @visit
 */
struct search {
	const char *name;
	unsigned int number;
	unsigned int count;
	char module[MODULE_NAME_LEN];
	unsigned int modules;
	unsigned long found;
	char *result;
	size_t size;
	tt_visit_t *visit;
	void *data;
};

unsigned int tt_namesake_number(const char *symbol)
{
	const char *dollar = strrchr(symbol, '$');
	unsigned int number;

	return dollar && !kstrtouint(dollar + 1, 10, &number) && number <= MAX_NUMBER ? number : 0;
}

/* The NAME of @symbol, to be freed. */
static char *bare_name(const char *symbol)
{
	const char *name = tt_unqualified(symbol);
	size_t len = tt_namesake_number(name) ? strrchr(name, '$') - name : strlen(name);

	return kmemdup_nul(name, len, GFP_KERNEL | __GFP_NOFAIL);
}

static bool may_be_in_kernel(const char *symbol)
{
	return !strchr(symbol, ':') || str_has_prefix(symbol, TT_VMLINUX ":");
}

static bool visit_namesake(const char *module, const char *name, unsigned long addr, void *data)
{
	struct search *search = data;

	return !strcmp(name, search->name) && search->visit(module, name, addr, search->data);
}

bool tt_for_module_namesakes(const char *symbol, tt_visit_t *visit, void *data)
{
	struct search search = { .name = bare_name(symbol), .visit = visit, .data = data };
	bool done;

	scnprintf(search.module, sizeof(search.module), "%.*s", (int)strcspn(symbol, ":"), symbol);
	done = tt_for_module_functions(strchr(symbol, ':') ? search.module : NULL, search.name,
				       visit_namesake, &search);
	kfree(search.name);
	return done;
}

/* Add the functions that have been met in the latest module to the list. */
static void list_module(struct search *search)
{
	size_t len = search->size ? strlen(search->result) : 0;

	if (!search->count)
		return;
	len += scnprintf(search->result + len, search->size - len, "%s%s:%s",
			 search->modules++ ? ", " : "", search->module, search->name);
	if (search->count > 1)
		scnprintf(search->result + len, search->size - len, "$1 to $%u", search->count);
}

/* Our own functions cannot be probed, and so are never meant. */
static bool count_one(const char *module, const char *name, unsigned long addr, void *data)
{
	struct search *search = data;

	if (!strcmp(module, KBUILD_MODNAME))
		return false;
	if (strcmp(module, search->module)) {
		list_module(search);
		strscpy(search->module, module, sizeof(search->module));
		search->count = 0;
	}
	search->count++;
	return false;
}

bool tt_is_ambiguous(const char *symbol, char *list, size_t size)
{
	struct tt_symbol *scratch = kmalloc(sizeof(*scratch), GFP_KERNEL | __GFP_NOFAIL);
	struct search search = {
		.name = bare_name(symbol), .module = TT_VMLINUX, .result = list, .size = size,
	};

	if (size)
		*list = '\0';
	if (may_be_in_kernel(symbol))
		search.count = find_in_kernel(search.name, 0, scratch);
	tt_for_module_namesakes(symbol, count_one, &search);
	list_module(&search);
	kfree(search.name);
	kfree(scratch);
	return search.modules > 1 || (search.count > 1 && !tt_namesake_number(symbol));
}

static bool take_by_number(const char *module, const char *name, unsigned long addr, void *data)
{
	struct search *search = data;

	search->found = addr;
	return ++search->count == search->number;
}

bool tt_first_namesake(const char *symbol, struct tt_symbol *first)
{
	struct search search = { .number = tt_namesake_number(symbol) ?: 1 };
	char *name = bare_name(symbol);
	unsigned int count = 0;

	if (may_be_in_kernel(symbol))
		count = find_in_kernel(name, search.number, first);
	kfree(name);
	if (count)
		return count >= search.number;
	return tt_for_module_namesakes(symbol, take_by_number, &search) &&
	       tt_symbol_at(search.found, first) && first->start == search.found;
}

static bool qualify(const char *module, const char *name, unsigned long addr, void *result)
{
	return scnprintf(result, KSYM_SYMBOL_LEN, "%s:%s", module, name);
}

char *tt_module_namesake(const char *name)
{
	char *result = kmalloc(KSYM_SYMBOL_LEN, GFP_KERNEL);

	if (result && tt_for_module_namesakes(name, qualify, result))
		return result;
	kfree(result);
	return NULL;
}

static bool copy_clone(const char *module, const char *name, unsigned long addr, void *data)
{
	struct search *search = data;
	size_t len = str_has_prefix(name, search->name);

	return len && name[len] == '.' && !strstr(name, ".cold") &&
	       scnprintf(search->result, search->size, "%s", name);
}

bool tt_find_clone(const char *name, char *clone, size_t size)
{
	struct search search = { .name = name, .result = clone, .size = size };

	return tt_for_module_functions(NULL, name, copy_clone, &search) ||
	       tt_for_kernel_functions(copy_clone, &search);
}
