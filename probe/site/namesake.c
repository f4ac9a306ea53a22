// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>
#include <linux/slab.h>

#include "probe/parse/scan.h"
#include "probe/site/index.h"
#include "probe/site/namesake.h"

/**
 * struct search - a search through functions by their name
 * @name: what is sought
 * @count: how many have been found
 * @first: the address of the first
 * @result: room for what the caller wants of the first
 * @size: the size of that room
 */
struct search {
	const char *name;
	unsigned int count;
	unsigned long first;
	char *result;
	size_t size;
};

static bool count_one(const char *module, const char *name, unsigned long addr, void *data)
{
	struct search *search = data;

	search->count += !strcmp(name, search->name);
	return false;
}

static bool take_first(const char *module, const char *name, unsigned long addr, void *data)
{
	struct search *search = data;

	search->first = strcmp(name, search->name) ? 0 : addr;
	return search->first;
}

unsigned int tt_count_namesakes(const char *name, const struct tt_symbol *found, bool qualified)
{
	struct search search = { .name = name };
	struct tt_symbol *first = found->module ? NULL : kmalloc(sizeof(*first), GFP_KERNEL);
	unsigned int in_kernel = first ? tt_index_find(name, first) : 0;

	kfree(first);
	if (found->module || !qualified)
		tt_for_module_functions(qualified ? found->module : NULL, name, count_one, &search);
	return search.count + (found->module ? 0 : max(in_kernel, 1U));
}

bool tt_for_module_namesakes(const char *symbol, tt_visit_t *visit, void *data)
{
	const char *name = tt_unqualified(symbol);
	char module[MODULE_NAME_LEN];

	scnprintf(module, sizeof(module), "%.*s", (int)strcspn(symbol, ":"), symbol);
	return tt_for_module_functions(name == symbol ? NULL : module, name, visit, data);
}

bool tt_first_namesake(const char *symbol, struct tt_symbol *first)
{
	const char *name = tt_unqualified(symbol);
	struct search search = { .name = name };

	if (str_has_prefix(symbol, TT_VMLINUX ":"))
		return tt_index_find(name, first);
	if (name == symbol && tt_index_find(name, first))
		return true;
	return tt_for_module_namesakes(symbol, take_first, &search) &&
	       tt_symbol_at(search.first, first) && first->start == search.first;
}

static bool qualify(const char *module, const char *name, unsigned long addr, void *data)
{
	struct search *search = data;

	return !strcmp(name, search->name) &&
	       scnprintf(search->result, search->size, "%s:%s", module, name);
}

char *tt_module_namesake(const char *name)
{
	struct search search = { .name = name, .size = KSYM_SYMBOL_LEN };

	search.result = kmalloc(search.size, GFP_KERNEL);
	if (search.result && tt_for_module_functions(NULL, name, qualify, &search))
		return search.result;
	kfree(search.result);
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
