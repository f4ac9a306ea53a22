// SPDX-License-Identifier: GPL-2.0
/*
 * libkdumpfile trusts a dump's headers, and may crash or spin on bad ones. It also
 * reads zeros beyond the end of a file, and does not say that a part is missing.
 */
#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "recover/dump.h"

#define MAX_ADDRESS	(1ULL << 56)	/* beyond any machine's memory */

/* makedumpfile's format, as a 64-bit machine writes it: a header, a second one, two bitmaps. */
#define KDUMP_MAGIC	"KDUMP   "

struct kdump_header {
	char magic[8];
	u32 version;
	char uts[6 * 65];
	u64 time[2];
	u32 status, block_size, sub_header_blocks, bitmap_blocks, pages, unused[4], cpus;
};

struct kdump_sub_header {
	u64 phys_base;
	u32 level, is_split;
	u64 old_range[2];
	struct { u64 offset, size; } texts[3];
	u64 first_page, end_page, pages;	/* from version 6 on */
};

/* After the bitmaps, one for each page that the second bitmap has. */
struct kdump_page {
	u64 offset;
	u32 size, flags;
	u64 unused;
};

/**
 * struct file - one file of a dump
 * @path: its name
 * @fd: its descriptor
 * @size: its size
 * @swap: its byte order is not this machine's
 * @is_split: it is one part of a dump
 * @part: the memory that it is to hold, if so
 * @memory: where the machine's memory ends, if so
 * @header: its start
 */
struct file {
	const char *path;
	int fd;
	u64 size;
	bool swap;
	bool is_split;
	struct range part;
	u64 memory;
	union {
		Elf32_Ehdr elf32;
		Elf64_Ehdr elf64;
		struct kdump_header kdump;
	} header;
};

static void lose(struct dump *dump, u64 start, u64 end, char *why)
{
	APPEND(dump->losses, dump->loss_count) = (struct range){ start, end };
	free(dump->damage);
	dump->damage = why;
}

static u64 number(const struct file *f, u64 value, size_t size)
{
	return f->swap ? __builtin_bswap64(value) >> (64 - 8 * size) : value;
}

#define GET(f, field)	number(f, field, sizeof(field))

/* A member of a union that has an ELF structure of either class. */
#define IS_WIDE(f)	((f)->header.elf64.e_ident[EI_CLASS] == ELFCLASS64)
#define ELF_GET(f, either, member) \
	(IS_WIDE(f) ? GET(f, (either).elf64.member) : GET(f, (either).elf32.member))
#define ELF_SIZE(f, either) (IS_WIDE(f) ? sizeof((either).elf64) : sizeof((either).elf32))

static bool holds(const struct file *f, u64 offset, u64 size)
{
	return offset <= f->size && size <= f->size - offset;
}

static bool read_at(const struct file *f, u64 offset, void *to, size_t size)
{
	return holds(f, offset, size) && pread(f->fd, to, size, offset) == (ssize_t)size;
}

static int refuse(const struct file *f, const char *what)
{
	return fail("%s is cut off or damaged: %s", f->path, what);
}

/* Count the segments, which the first section does if they are too many for the header. */
static int check_sections(const struct file *f, u64 *segments)
{
	u64 at = ELF_GET(f, f->header, e_shoff), count = ELF_GET(f, f->header, e_shnum);
	union { Elf32_Shdr elf32; Elf64_Shdr elf64; } first = {};

	if ((at || count) &&
	    (!at || !count || ELF_GET(f, f->header, e_shentsize) != ELF_SIZE(f, first) ||
	     !holds(f, at, count * ELF_SIZE(f, first)) || !read_at(f, at, &first, ELF_SIZE(f, first))))
		return refuse(f, "its table of sections makes no sense");
	*segments = ELF_GET(f, f->header, e_phnum);
	if (*segments == PN_XNUM)
		*segments = ELF_GET(f, first, sh_info);
	return *segments ? 0 : refuse(f, "its header does not say how many segments it has");
}

static int check_elf(struct file *f, struct dump *dump)
{
	union { Elf32_Phdr elf32; Elf64_Phdr elf64; } segment;
	u64 at, count, wanted = 0;

	f->swap = (f->header.elf64.e_ident[EI_DATA] == ELFDATA2MSB) != (BYTE_ORDER == BIG_ENDIAN);
	if (ELF_GET(f, f->header, e_type) != ET_CORE)
		return fail("cannot read %s as a memory dump: it is another kind of ELF file", f->path);
	if (ELF_GET(f, f->header, e_phentsize) != ELF_SIZE(f, segment))
		return refuse(f, "its header has an impossible size for a segment's entry");
	if (check_sections(f, &count))
		return -1;

	for (at = ELF_GET(f, f->header, e_phoff); count--; at += ELF_SIZE(f, segment)) {
		u64 offset, size, start, kept;

		if (!read_at(f, at, &segment, ELF_SIZE(f, segment)))
			return refuse(f, "it ends within its table of segments");
		offset = ELF_GET(f, segment, p_offset);
		size = ELF_GET(f, segment, p_filesz);
		start = ELF_GET(f, segment, p_paddr);
		if (ELF_GET(f, segment, p_type) == PT_NOTE && !holds(f, offset, size))
			return refuse(f, "it ends within its notes");
		/* This address marks a segment that is not in physical memory. */
		if (ELF_GET(f, segment, p_type) != PT_LOAD || start == ~0ULL)
			continue;
		if ((offset | start | ELF_GET(f, segment, p_memsz)) >= MAX_ADDRESS ||
		    size > ELF_GET(f, segment, p_memsz))
			return refuse(f, "its table of segments makes no sense");

		kept = max(f->size, offset) - offset;
		wanted = max(wanted, size ? offset + size : 0);
		if (kept < size)
			lose(dump, start + kept, start + size,
			     format("cut off or damaged: it has %llu of its %llu bytes",
				    f->size, wanted));
	}
	return wanted ? 0 : refuse(f, "none of its segments holds memory");
}

/* The first page from @page to @end that @f promises and lacks, or @end. Pages are in order. */
static u64 first_lost_page(const struct file *f, u64 bitmap, u64 entries, u64 page, u64 end)
{
	struct kdump_page batch[1024];
	size_t next = 0, count = 0;
	u8 bits[4096];

	for (u64 first = page; page < end; page++) {
		size_t bit = page % (8 * sizeof(bits));

		if ((!bit || page == first) &&
		    pread(f->fd, bits, sizeof(bits), bitmap + (page - bit) / 8) <= 0)
			break;
		if (!(bits[bit / 8] >> bit % 8 & 1))
			continue;
		if (next == count) {
			count = max(pread(f->fd, batch, sizeof(batch), entries), 0) / sizeof(*batch);
			entries += sizeof(batch);
			next = 0;
		}
		/* On a full disk, makedumpfile leaves zeros for the pages that it could not write. */
		if (!count || !batch[next].offset ||
		    !holds(f, GET(f, batch[next].offset), GET(f, batch[next].size)))
			break;
		next++;
	}
	return page;
}

static int check_kdump(struct file *f, struct dump *dump)
{
	const struct kdump_header *header = &f->header.kdump;
	u64 block, bitmaps, entries, pages, first = 0, end, lost;
	struct kdump_sub_header sub;
	bool is_new;

	f->swap = header->version > 0xffff;
	is_new = GET(f, header->version) >= 6;
	block = GET(f, header->block_size);
	if (block < 4096 || block > 262144 || block & (block - 1) || !header->sub_header_blocks)
		return refuse(f, "its header makes no sense");
	bitmaps = (1 + GET(f, header->sub_header_blocks)) * block;
	entries = bitmaps + GET(f, header->bitmap_blocks) * block;
	if (!read_at(f, block, &sub, sizeof(sub)) || !holds(f, 0, entries))
		return refuse(f, "it ends before its first page");
	for (size_t i = 0; is_new && i < 2; i++)
		if (!holds(f, GET(f, sub.texts[i].offset), GET(f, sub.texts[i].size)))
			return refuse(f, "it ends within its notes");

	pages = is_new ? GET(f, sub.pages) : GET(f, header->pages);
	end = pages;
	if (sub.is_split) {
		first = is_new ? GET(f, sub.first_page) : GET(f, sub.old_range[0]);
		end = is_new ? GET(f, sub.end_page) : GET(f, sub.old_range[1]);
	}
	end = min(end, pages);
	first = min(first, pages);
	if (!pages || pages > (entries - bitmaps) / 2 * 8 || first > end)
		return refuse(f, "its header makes no sense");
	f->is_split = sub.is_split;
	f->part = (struct range){ first * block, end * block };
	f->memory = pages * block;

	lost = first_lost_page(f, (bitmaps + entries) / 2, entries, first, end);
	if (lost < end)
		lose(dump, lost * block, end * block,
		     format("cut off or damaged: %s lacks the memory from 0x%llx on",
			    f->path, lost * block));
	return 0;
}

static int check_file(struct file *f, struct dump *dump)
{
	struct stat status;

	f->fd = open(f->path, O_RDONLY | O_CLOEXEC);
	if (f->fd < 0 || fstat(f->fd, &status) || pread(f->fd, &f->header, sizeof(f->header), 0) < 0)
		return fail("cannot read %s: %m", f->path);
	f->size = S_ISREG(status.st_mode) ? status.st_size : lseek(f->fd, 0, SEEK_END);
	if (!memcmp(&f->header, ELFMAG, SELFMAG))
		return check_elf(f, dump);
	return memcmp(&f->header, KDUMP_MAGIC, strlen(KDUMP_MAGIC)) ? 0 : check_kdump(f, dump);
}

static int compare_parts(const void *pa, const void *pb)
{
	const struct range *a = &((const struct file *)pa)->part, *b = &((const struct file *)pb)->part;

	return (a->start > b->start) - (a->start < b->start) ?: (a->end > b->end) - (a->end < b->end);
}

static void note_gap(struct dump *dump, u64 start, u64 end)
{
	if (start < end)
		lose(dump, start, end,
		     format("split, and the part with the memory from 0x%llx to 0x%llx is missing; name all the parts",
			    start, end));
}

static int check_parts(struct file *files, size_t count, struct dump *dump)
{
	u64 end = 0;

	qsort(files, count, sizeof(*files), compare_parts);
	for (const struct file *f = files; f < files + count; f++) {
		const struct kdump_header *ours = &f->header.kdump, *first = &files->header.kdump;

		if (!f->is_split)
			return fail("%s is no part of a dump from \"makedumpfile --split\"; name one dump",
				    f->path);
		if (f->part.start < end || f->memory != files->memory ||
		    memcmp(ours, first, offsetof(struct kdump_header, status)))
			return fail("%s and %s are not two parts of one dump", f[-1].path, f->path);
		note_gap(dump, end, f->part.start);
		end = f->part.end;
	}
	note_gap(dump, end, files->memory);
	return 0;
}

int dump_check(struct dump *dump, char * const *paths, size_t count)
{
	struct file *files = allocated(calloc(count, sizeof(*files)));
	int err = 0;

	for (size_t i = 0; i < count && !err; i++) {
		files[i].path = paths[i];
		err = check_file(&files[i], dump);
	}
	if (!err && (count > 1 || files->is_split))
		err = check_parts(files, count, dump);

	/* makedumpfile leaves a part empty if the dump is small, and that would hide the others. */
	dump->fds = resize(NULL, count, sizeof(*dump->fds));
	for (const struct file *f = files; f < files + count && !err; f++) {
		if (!f->is_split || f->part.start < f->part.end) {
			dump->fds[dump->count] = f->fd;
			APPEND(dump->ends, dump->count) = f->is_split ? f->part.end : 0;
		}
	}
	free(files);
	return err ?: dump->count ? 0 : fail("%s is %s", *paths, dump->damage);
}
