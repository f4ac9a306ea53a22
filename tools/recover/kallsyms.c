// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's VMCOREINFO gives the places of its compressed table of symbols.
 * There, a name is a length and so many bytes, each of which stands for a *token*
 * of a few letters. The first letter is the symbol's type, as nm prints it.
 */
#include <elf.h>

#include "recover/atlas.h"

#define MAX_SYMBOLS	(1 << 21)
#define NAME_SIZE	512
#define TOKENS		256
#define TOKEN_BYTES	4096

/* 0 if the kernel's note does not have it. */
static u64 place_of(const struct atlas *atlas, const char *symbol)
{
	const char *found = strstr(atlas->anchor.vmcoreinfo, draft("\nSYMBOL(%s)=", symbol));

	return found ? strtoull(strchr(found, '=') + 1, NULL, 16) : 0;
}

static bool read_table(const struct atlas *atlas, const char *symbol, void *to, size_t size)
{
	u64 address = place_of(atlas, symbol);

	return address && atlas_read_image(atlas, address, to, size);
}

static void add(struct atlas *atlas, u64 address, const char *name, const char *module,
		bool is_code)
{
	/* The size is a serial number for now, so that the first of several aliases wins. */
	struct kallsym symbol = {
		address, atlas->symbol_count, format("%s", name), module, is_code,
	};

	APPEND(atlas->symbols, atlas->symbol_count) = symbol;
}

static int by_address(const void *pa, const void *pb)
{
	const struct kallsym *a = pa, *b = pb;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return (a->size > b->size) - (a->size < b->size);
}

/* Sort the symbols from @first on, which reach up to @end; drop aliases, and fill in sizes. */
static void finish_group(struct atlas *atlas, size_t first, u64 end)
{
	struct kallsym *all = atlas->symbols;
	size_t kept = first;

	if (atlas->symbol_count == first)
		return;
	qsort(all + first, atlas->symbol_count - first, sizeof(*all), by_address);
	for (size_t i = first; i < atlas->symbol_count; i++) {
		if (kept > first && all[kept - 1].address == all[i].address)
			free(all[i].name);
		else
			all[kept++] = all[i];
	}
	atlas->symbol_count = kept;
	for (size_t i = first; i < kept; i++)
		all[i].size = (i + 1 < kept ? all[i + 1].address : max(end, all[i].address)) -
			      all[i].address;
}

/* Expand the name at *@next, and move past it. */
static bool read_name(const struct atlas *atlas, u64 *next, const char *tokens, const u16 *index,
		      char *name)
{
	u8 head[2], bytes[NAME_SIZE];
	size_t len, used = 0;

	if (!atlas_read_image(atlas, *next, head, sizeof(head)))
		return false;
	len = head[0] & 0x80 ? (head[0] & 0x7f) | head[1] << 7 : head[0];
	*next += head[0] & 0x80 ? 2 : 1;
	if (!len || len > sizeof(bytes) || !atlas_read_image(atlas, *next, bytes, len))
		return false;
	*next += len;
	for (size_t i = 0; i < len; i++)
		for (const char *c = tokens + index[bytes[i]] % TOKEN_BYTES; *c && used < NAME_SIZE; c++)
			name[used++] = *c;
	name[used] = '\0';
	return used;
}

/*
 * An offset is from a base, or in newer kernels from its own place. On older x86
 * it counts down from the base instead, and the positive ones are per-CPU variables.
 */
static u64 address_of(const s32 *offsets, u32 i, u32 count, u64 place, u64 base)
{
	if (!base)
		return place + i * sizeof(*offsets) + offsets[i];
	if (offsets[count - 1] < 0)
		return offsets[i] < 0 ? base - 1 - offsets[i] : 0;
	return base + offsets[i];
}

static void load_kernel(struct atlas *atlas)
{
	u64 next = place_of(atlas, "kallsyms_names"), place = place_of(atlas, "kallsyms_offsets");
	u64 text = place_of(atlas, "_stext"), base = 0;
	char tokens[TOKEN_BYTES + 1] = "", name[NAME_SIZE + 1];
	u16 index[TOKENS];
	s32 *offsets;
	u32 count;

	if (!read_table(atlas, "kallsyms_num_syms", &count, sizeof(count)) ||
	    !count || count > MAX_SYMBOLS ||
	    !read_table(atlas, "kallsyms_token_table", tokens, TOKEN_BYTES) ||
	    !read_table(atlas, "kallsyms_token_index", index, sizeof(index)) ||
	    (place_of(atlas, "kallsyms_relative_base") &&
	     !read_table(atlas, "kallsyms_relative_base", &base, sizeof(base))))
		return;

	offsets = allocated(calloc(count, sizeof(*offsets)));
	if (!read_table(atlas, "kallsyms_offsets", offsets, count * sizeof(*offsets)))
		count = 0;
	for (u32 i = 0; i < count && read_name(atlas, &next, tokens, index, name); i++) {
		u64 address = address_of(offsets, i, count, place, base);

		if (address >= text)
			add(atlas, address, name + 1, NULL, strchr("tTwW", *name));
		/* This shows that the tables were understood. */
		atlas->has_kernel |= address == text && !strcmp(name + 1, "_stext");
	}
	free(offsets);
	finish_group(atlas, 0, 0);
	while (!atlas->has_kernel && atlas->symbol_count)
		free(atlas->symbols[--atlas->symbol_count].name);
}

static void load_module(struct atlas *atlas, const struct tt_node *node)
{
	size_t first = atlas->symbol_count;
	Elf64_Sym symbol;

	for (u64 i = 0; i < node->module.nsymbols && atlas->symbol_count < MAX_SYMBOLS &&
	     atlas_read(atlas, node->module.symbols + i * sizeof(symbol), &symbol, sizeof(symbol)); i++) {
		char name[NAME_SIZE + 1] = "";

		if (symbol.st_value - node->start >= node->count)
			continue;
		atlas_read(atlas, node->module.strings + symbol.st_name, name, NAME_SIZE);
		/* The assembler's own labels name nothing. */
		if (*name && *name != '$' && !starts_with(name, ".L"))
			add(atlas, symbol.st_value, name, node->module.name, true);
	}
	finish_group(atlas, first, node->start + node->count);
}

void kallsyms_load(struct atlas *atlas)
{
	load_kernel(atlas);
	for (size_t i = atlas->map_count; i < atlas->node_count; i++)
		if (atlas->nodes[i]->kind == TT_NODE_MODULE)
			load_module(atlas, atlas->nodes[i]);
	if (atlas->symbol_count)
		qsort(atlas->symbols, atlas->symbol_count, sizeof(*atlas->symbols), by_address);
}

static int compare_to_symbol(const void *key, const void *element)
{
	const struct kallsym *symbol = element;
	u64 address = *(const u64 *)key;

	return address < symbol->address ? -1 : address - symbol->address >= symbol->size;
}

const struct kallsym *kallsyms_find(const struct atlas *atlas, u64 address)
{
	return atlas->symbols ? bsearch(&address, atlas->symbols, atlas->symbol_count,
					sizeof(*atlas->symbols), compare_to_symbol) : NULL;
}
