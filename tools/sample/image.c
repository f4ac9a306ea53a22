// SPDX-License-Identifier: GPL-2.0
#include <sys/auxv.h>
#include <unistd.h>

#include "sample/elf.h"
#include "sample/names.h"
#include "sample/rules.h"

#define CACHE_BITS	15

const char *const image_lacking;

/* @rank is lowest for the best of a function's names. @clean is made when it is first needed. */
struct function {
	u64 start;
	u32 size;
	u32 rank;
	const char *name;
	char *clean;
};

/**
 * struct image - a program or a library
 * @serial: no other image has had this number
 * @elf: the file and its debug file, or NULL
 * @dwarf: for each, libdw's handle if it has .debug_frame
 * @eh_frame: or NULL
 * @functions: by address
 * @count: entries in @functions
 */
struct image {
	u64 serial;
	Elf *elf[2];
	Dwarf *dwarf[2];
	Dwarf_CFI *eh_frame;
	struct function *functions;
	size_t count;
};

static int by_address(const void *a, const void *b)
{
	const struct function *x = a, *y = b;

	if (x->start != y->start)
		return x->start < y->start ? -1 : 1;
	return x->rank < y->rank ? 1 : -(x->rank > y->rank);
}

/* Programmers know read, and neither __read nor __GI___libc_read. */
static u32 rank_of(const char *name, const GElf_Sym *symbol)
{
	return (GELF_ST_BIND(symbol->st_info) == STB_LOCAL) << 24 |
	       (u8)strspn(name, "_") << 16 | (u16)strcspn(name, "@");
}

static bool read_functions(struct image *image, Elf *elf, const char *section)
{
	GElf_Shdr header;
	Elf_Data *table = elf_section(elf, section, &header);
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(table, i, &symbol); i++) {
		const char *name;

		if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || !symbol.st_shndx || !symbol.st_size)
			continue;
		name = elf_strptr(elf, header.sh_link, symbol.st_name);
		if (name && *name && strnlen(name, NAME_MAX_RAW) < NAME_MAX_RAW)
			APPEND(image->functions, image->count) = (struct function){
				symbol.st_value, symbol.st_size, rank_of(name, &symbol), name
			};
	}
	if (image->count)
		qsort(image->functions, image->count, sizeof(*image->functions), by_address);
	return image->count;
}

static struct image *read_image(Elf *elf, Elf *debug)
{
	struct image *image = allocated(malloc(sizeof(*image)));
	static u64 serial;

	*image = (struct image){ ++serial, { elf, debug }, .eh_frame = dwarf_getcfi_elf(elf) };
	if (!read_functions(image, debug, ".symtab") && !read_functions(image, elf, ".symtab"))
		read_functions(image, elf, ".dynsym");
	gelf_getphdr(elf, 0, &(GElf_Phdr){});
	for (size_t i = 0; i < ARRAY_SIZE(image->elf); i++) {
		if (elf_section(image->elf[i], ".debug_frame", NULL))
			image->dwarf[i] = dwarf_begin_elf(image->elf[i], DWARF_C_READ, NULL);
		elf_cntl(image->elf[i], ELF_C_FDDONE);
	}
	return image;
}

struct image *image_load(int fd, int root, const char *path)
{
	Elf *elf = elf_open(fd);
	struct image *image;
	int debug = -1;

	if (!elf)
		return NULL;
	image = read_image(elf, elf_open_debug(elf, root, path, &debug));
	if (debug >= 0)
		close(debug);
	return image;
}

/* Every 64-bit process has the same as tt. Its section headers come last. */
struct image *image_of_vdso(void)
{
	const Elf64_Ehdr *head = (void *)getauxval(AT_SYSINFO_EHDR);
	static struct image *image;
	static char *copy;
	size_t size;

	if (copy || !head)
		return image;
	size = head->e_shoff + head->e_shnum * head->e_shentsize;
	copy = memcpy(allocated(malloc(size)), head, size);
	elf_version(EV_CURRENT);
	image = read_image(elf_memory(copy, size), NULL);
	return image;
}

void image_free(struct image *image)
{
	if (!image)
		return;
	while (image->count--)
		free(image->functions[image->count].clean);
	free(image->functions);
	dwarf_cfi_end(image->eh_frame);
	for (size_t i = 0; i < ARRAY_SIZE(image->elf); i++) {
		dwarf_end(image->dwarf[i]);
		elf_end(image->elf[i]);
	}
	free(image);
}

/* Only a function that holds @address names it. One that is merely the nearest may be far off. */
static const char *name_at(const struct image *image, u64 address)
{
	struct function *function = image->functions;

	if (!function)
		return NULL;
	for (size_t count = image->count; count > 1; count -= count / 2)
		if (function[count / 2].start <= address)
			function += count / 2;
	if (address - function->start >= function->size)
		return NULL;
	if (!function->clean)
		function->clean = names_of_function(function->name);
	return function->clean;
}

static Dwarf_Frame *frame_at(const struct image *image, u64 address)
{
	Dwarf_CFI *tables[] = {
		image->eh_frame, dwarf_getcfi(image->dwarf[0]), dwarf_getcfi(image->dwarf[1]),
	};
	Dwarf_Frame *frame;

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		if (!dwarf_cfi_addrframe(tables[i], address, &frame))
			return frame;
	return NULL;
}

static struct place *find_place(const struct image *image, u64 offset)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(image->elf[0], i, &segment); i++) {
		if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz) {
			u64 address = offset - segment.p_offset + segment.p_vaddr;
			Dwarf_Frame *frame = frame_at(image, address);
			struct place *place = rules_compile(frame, address);

			free(frame);
			place->name = name_at(image, address);
			return place;
		}
	}
	return rules_compile(NULL, 0);
}

/* libdw takes thousands of instructions for a frame, and the same few come again and again. */
const struct place *image_place(struct image *image, u64 offset)
{
	static struct { u64 serial, offset; struct place *place; } cache[1 << CACHE_BITS], *entry;

	entry = &cache[hash_bits(offset + (image->serial << 32), CACHE_BITS)];
	if (entry->serial != image->serial || entry->offset != offset) {
		free(entry->place);
		*entry = (typeof(*entry)){ image->serial, offset, find_place(image, offset) };
	}
	return entry->place;
}
