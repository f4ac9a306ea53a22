// SPDX-License-Identifier: GPL-2.0
/* Loading BTF, and finding a function in it. */
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <unistd.h>

#include "names/btf.h"

#define KERNEL_FILE	"vmlinux"

/* Functions of one source file are about this near in the kernel's text, and in its BTF. */
#define NEAR_SYMBOLS	32
#define NEAR_IDS	256

/* Whether BTF describes the function that has the symbol, and not another of its name. */
enum trust { LIKELY, STRAY, CERTAIN };

/**
 * struct btf_file - the BTF of the kernel proper, or of a module
 * @next: another file
 * @name: KERNEL_FILE, or the module's name
 * @btf: NULL if the file could not be loaded
 * @error: the errno of that failure
 * @slots: a hash table of the ids of its functions, in which 0 is a free slot
 * @mask: the number of slots, less 1
 * @trust: an &enum trust for each function's id; or NULL
 *
 * libbpf finds a name by going through all the types, which is too slow for a glob.
 */
struct btf_file {
	struct btf_file *next;
	char *name;
	struct btf *btf;
	int error;
	u32 *slots;
	u32 mask;
	u8 *trust;
};

static u32 hash(const char *name)
{
	u32 sum = 0;

	while (*name)
		sum = (sum ^ (unsigned char)*name++) * 16777619;
	return sum;
}

static const char *name_of(const struct btf *btf, u32 id)
{
	return btf__name_by_offset(btf, btf__type_by_id(btf, id)->name_off);
}

/* A module's types continue the kernel's, so its own start at @first. */
static void index_functions(struct btf_file *file, u32 first)
{
	u32 end = btf__type_cnt(file->btf), slot;

	while (file->mask < 2 * (end - first))
		file->mask = 2 * file->mask + 1;
	file->slots = allocated(calloc(file->mask + 1, sizeof(*file->slots)));

	for (u32 id = first; id < end; id++) {
		if (!btf_is_func(btf__type_by_id(file->btf, id)))
			continue;
		for (slot = hash(name_of(file->btf, id)); file->slots[slot & file->mask]; slot++)
			;
		file->slots[slot & file->mask] = id;
	}
}

static struct btf_file *load(struct types *types, const char *name)
{
	struct btf *base = strcmp(name, KERNEL_FILE) ? load(types, KERNEL_FILE)->btf : NULL;
	struct btf_file *file;

	for (file = types->files; file; file = file->next) {
		if (!strcmp(file->name, name))
			return file;
	}
	file = allocated(malloc(sizeof(*file)));
	*file = (struct btf_file){ .next = types->files, .name = format("%s", name) };
	types->files = file;

	libbpf_set_print(NULL);
	file->btf = btf__parse_raw_split(draft("%s/%s", types->directory, name), base);
	file->error = -libbpf_get_error(file->btf);
	if (file->error == ENOMEM)
		allocated(NULL);
	if (file->error)
		file->btf = NULL;
	else
		index_functions(file, base ? btf__type_cnt(base) : 1);
	return file;
}

static char *why_unreadable(const struct types *types, const struct btf_file *file)
{
	return format("libbpf cannot read %s/%s: %s", types->directory, file->name,
		      strerror(file->error));
}

char *types_load(struct types *types)
{
	const struct btf_file *file = load(types, KERNEL_FILE);

	if (file->error == ENOENT)
		return format("this kernel has no BTF (%s/%s, from CONFIG_DEBUG_INFO_BTF)",
			      types->directory, KERNEL_FILE);
	return file->error ? why_unreadable(types, file) : NULL;
}

static u32 prototype_id(const struct btf_file *file, u32 function)
{
	return btf__type_by_id(file->btf, function)->type;
}

/* Returns the function's id; 0 if it has none, and -1 if it has several prototypes. */
static long find_function(const struct btf_file *file, const char *name)
{
	u32 id, found = 0;

	for (u32 slot = hash(name); (id = file->slots[slot & file->mask]); slot++) {
		if (strcmp(name_of(file->btf, id), name))
			continue;
		if (found && prototype_id(file, found) != prototype_id(file, id))
			return -1;
		found = id;
	}
	return found;
}

/* Each tracepoint has these functions, which take a pointer and then its parameters. */
static long find_tracepoint(const struct btf_file *file, const char *name)
{
	return find_function(file, draft(TRACEPOINT_PREFIX "%s", name)) ?:
	       find_function(file, draft("__probestub_%s", name));
}

/* A pahole that compares all functions of one name writes them last, in the order of the names. */
static bool is_sorted(const struct btf *btf, u32 first)
{
	size_t count = 0, rising = 0;
	const char *last = "";

	for (u32 id = first; id < btf__type_cnt(btf); id++) {
		if (!btf_is_func(btf__type_by_id(btf, id)))
			continue;
		count++;
		rising += strcmp(last, name_of(btf, id)) <= 0;
		last = name_of(btf, id);
	}
	return rising * 10 > count * 9;
}

/* A symbol, and the function that BTF has under its name. */
struct described {
	u64 address;
	long id;
};

static int compare_addresses(const void *a, const void *b)
{
	const struct described *x = a, *y = b;

	return (x->address > y->address) - (x->address < y->address);
}

/* In the order of the text. Only root can see that for a module; others get an empty list. */
static size_t list_described(const struct btf_file *file, const struct symbols *symbols,
			     struct described *all)
{
	bool is_module = strcmp(file->name, KERNEL_FILE);
	size_t count = 0;

	for (const struct symbol *s = symbols->all; s < symbols->all + symbols->count; s++) {
		if (s->module ? !s->address || strcmp(s->module, file->name) : is_module)
			continue;
		all[count] = (struct described){ s->address, find_function(file, s->name) };
		count += all[count].id > 0;
	}
	if (is_module)
		qsort(all, count, sizeof(*all), compare_addresses);
	return count;
}

/*
 * An older pahole goes through the source files, and describes the first function of each
 * name that it meets, even one that is inlined everywhere or has been renamed. But it
 * writes each file's functions together, and the linker does so too. So the description
 * is that of the symbol if the two have a neighbour in common.
 */
static bool is_stray(const struct described *all, size_t count, size_t i)
{
	for (size_t j = i - min(i, NEAR_SYMBOLS); j < min(i + NEAR_SYMBOLS, count); j++)
		if (all[j].id != all[i].id && labs(all[j].id - all[i].id) <= NEAR_IDS)
			return false;
	return count > 1;
}

/* By a type's id, the first id of its run of functions. A source file's other types come between. */
static u32 *find_runs(const struct btf *btf)
{
	u32 *runs = allocated(calloc(btf__type_cnt(btf), sizeof(*runs)));

	for (u32 id = 1; id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		runs[id] = btf_is_func(type) || btf_is_func_proto(type) ? runs[id - 1] : id;
	}
	return runs;
}

/*
 * A common neighbour may be in the next file. But a wrong description always comes from an earlier
 * file. So it is right if a function that follows in the text is described before it, in one run.
 */
static bool has_witness(const struct described *all, size_t count, size_t i, const u32 *runs)
{
	for (size_t j = i + 1; j < count && runs[all[j].id] == runs[all[i].id]; j++)
		if (all[j].id < all[i].id)
			return true;
	return false;
}

/* A module's few functions may be sorted by chance, so the kernel's must be too. */
static u8 *judge(const struct btf_file *file, const struct btf *kernel, const struct symbols *symbols)
{
	u8 *trust = allocated(calloc(btf__type_cnt(file->btf), sizeof(*trust)));
	struct described *all;
	size_t count;
	u32 *runs;

	if (is_sorted(kernel, 1) && (file->btf == kernel || is_sorted(file->btf, btf__type_cnt(kernel))))
		return memset(trust, CERTAIN, btf__type_cnt(file->btf));
	all = resize(NULL, symbols->count + 1, sizeof(*all));
	count = list_described(file, symbols, all);
	runs = find_runs(file->btf);
	for (size_t i = 0; i < count; i++)
		trust[all[i].id] = is_stray(all, count, i) ? STRAY :
				   has_witness(all, count, i, runs) ? CERTAIN : LIKELY;
	free(runs);
	free(all);
	return trust;
}

char *prototype_find(struct types *types, const struct symbols *symbols, const char *module,
		     const char *name, bool is_tracepoint, struct prototype *proto)
{
	struct btf_file *file = load(types, module ?: KERNEL_FILE);
	const struct btf_type *type;
	unsigned int count;
	long id;

	if (file->error == ENOENT)
		return draft("the module %s has no BTF", module);
	if (file->error)
		return why_unreadable(types, file);
	id = is_tracepoint ? find_tracepoint(file, name) : find_function(file, name);
	if (id < 0)
		return draft("BTF describes several functions called %s", name);
	type = id ? btf__type_by_id(file->btf, prototype_id(file, id)) : NULL;
	if (!type || !btf_is_func_proto(type) || btf_vlen(type) < is_tracepoint)
		return draft("BTF does not describe %s", name);
	if (!is_tracepoint && !file->trust)
		file->trust = judge(file, load(types, KERNEL_FILE)->btf, symbols);
	if (!is_tracepoint && file->trust[id] == STRAY)
		return draft("the %s that BTF describes is in another source file, and may differ", name);

	/* A "..." is a last parameter without a type. */
	count = btf_vlen(type);
	if (count > is_tracepoint && !btf_params(type)[count - 1].type)
		count--;
	*proto = (struct prototype){
		.name = name,
		.btf = file->btf,
		.type = type,
		.hidden = is_tracepoint,
		.count = count - is_tracepoint,
		.is_tracepoint = is_tracepoint,
		.is_void = is_tracepoint || btf__resolve_type(file->btf, type->type) < 0,
		.is_certain = is_tracepoint || file->trust[id] == CERTAIN,
		.is_variadic = count < btf_vlen(type),
	};
	return NULL;
}
