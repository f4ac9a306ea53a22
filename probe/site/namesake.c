// SPDX-License-Identifier: GPL-2.0
#include <linux/mutex.h>
#include <linux/siphash.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "probe/site/namesake.h"

/* Far more functions than any kernel has. */
#define MAX_FUNCTIONS	(1 << 19)

/* The hashes of names: of all functions while they are gathered, then of the repeats alone. */
struct hashes {
	unsigned int count;
	u64 hash[];
};

/* In the kernel proper, a name that N functions have is here N - 1 times. Made at first use. */
static struct hashes *repeats;
static DEFINE_MUTEX(repeats_mutex);

static u64 hash_of(const char *name)
{
	return siphash(name, strlen(name), &(const siphash_key_t){});
}

static int compare_hashes(const void *a, const void *b)
{
	return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

static bool gather(const char *module, const char *name, void *data)
{
	struct hashes *all = data;

	/* The padding in front of a function. */
	if (!str_has_prefix(name, "__pfx_"))
		all->hash[all->count++] = hash_of(name);
	return all->count == MAX_FUNCTIONS;
}

static struct hashes *find_repeats(void)
{
	struct hashes *all = kvmalloc(struct_size(all, hash, MAX_FUNCTIONS), GFP_KERNEL), *kept;
	unsigned int count = 0;

	if (!all)
		return NULL;
	all->count = 0;
	tt_for_kernel_functions(gather, all);
	sort(all->hash, all->count, sizeof(u64), compare_hashes, NULL);

	for (unsigned int i = 1; i < all->count; i++)
		if (all->hash[i] == all->hash[i - 1])
			all->hash[count++] = all->hash[i];
	all->count = count;
	kept = kmemdup(all, struct_size(all, hash, count), GFP_KERNEL);
	kvfree(all);
	return kept;
}

static unsigned int count_repeats(const char *name)
{
	unsigned int count = 0;
	u64 hash = hash_of(name);

	mutex_lock(&repeats_mutex);
	repeats = repeats ?: find_repeats();
	for (unsigned int i = 0; repeats && i < repeats->count; i++)
		count += repeats->hash[i] == hash;
	mutex_unlock(&repeats_mutex);
	return count;
}

/**
 * struct search - a search through functions by their name
 * @name: what is sought
 * @module: where; or NULL for anywhere
 * @count: how many have been found
 * @result: room for what the caller wants of the first
 * @size: the size of that room
 */
struct search {
	const char *name;
	const char *module;
	unsigned int count;
	char *result;
	size_t size;
};

static bool count_one(const char *module, const char *name, void *data)
{
	struct search *search = data;

	search->count += !strcmp(name, search->name) &&
			 (!search->module || !strcmp(module, search->module));
	return false;
}

unsigned int tt_count_namesakes(const char *name, const struct tt_symbol *found, bool qualified)
{
	struct search search = { .name = name, .module = qualified ? found->module : NULL };

	if (found->module || !qualified)
		tt_for_module_functions(count_one, &search);
	return search.count + (found->module ? 0 : 1 + count_repeats(name));
}

static bool qualify(const char *module, const char *name, void *data)
{
	struct search *search = data;

	return !strcmp(name, search->name) &&
	       scnprintf(search->result, search->size, "%s:%s", module, name);
}

char *tt_module_namesake(const char *name)
{
	struct search search = { .name = name, .size = KSYM_SYMBOL_LEN };

	search.result = kmalloc(search.size, GFP_KERNEL);
	if (search.result && tt_for_module_functions(qualify, &search))
		return search.result;
	kfree(search.result);
	return NULL;
}

static bool copy_clone(const char *module, const char *name, void *data)
{
	struct search *search = data;
	size_t len = str_has_prefix(name, search->name);

	return len && name[len] == '.' && !strstr(name, ".cold") &&
	       scnprintf(search->result, search->size, "%s", name);
}

bool tt_find_clone(const char *name, char *clone, size_t size)
{
	struct search search = { .name = name, .result = clone, .size = size };

	return tt_for_module_functions(copy_clone, &search) ||
	       tt_for_kernel_functions(copy_clone, &search);
}

void tt_namesakes_exit(void)
{
	kfree(repeats);
}
