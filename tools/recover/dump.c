// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <endian.h>
#include <fcntl.h>
#include <libkdumpfile/kdumpfile.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "recover/dump.h"

#define FLATTENED	"makedumpfile"	/* the first bytes of such a dump */
#define ELF_HEAD_MAX	(16 << 20)	/* the headers, and the notes of thousands of CPUs */

struct dump {
	kdump_ctx_t *context;
	int fd;
	kdump_bmp_t *pages;
	kdump_num_t page_size;
	kdump_num_t page_count;
	char *vmcoreinfo;
	char *damage;
	struct cut {
		u64 start, end;
	} *cuts;	/* memory that the file's head promises, and that lies beyond its end */
	size_t cut_count;
};

static bool is_elf(const Elf64_Ehdr *elf)
{
	return !memcmp(elf->e_ident, ELFMAG, SELFMAG) && elf->e_ident[EI_CLASS] == ELFCLASS64;
}

static u64 number_in(const Elf64_Ehdr *elf, u64 field)
{
	return elf->e_ident[EI_DATA] == ELFDATA2MSB ? be64toh(field) : le64toh(field);
}

/* The library reads zeros beyond the end of an ELF file, and does not say so. */
static void find_cuts(struct dump *d, const Elf64_Ehdr *elf)
{
	u16 count = elf->e_ident[EI_DATA] == ELFDATA2MSB ? be16toh(elf->e_phnum) : le16toh(elf->e_phnum);
	u64 at = number_in(elf, elf->e_phoff), wanted = at + count * sizeof(Elf64_Phdr);
	struct stat file;
	Elf64_Phdr part;

	if (fstat(d->fd, &file) || !S_ISREG(file.st_mode) || count == PN_XNUM)
		return;
	for (; count-- && pread(d->fd, &part, sizeof(part), at) == sizeof(part); at += sizeof(part)) {
		u64 offset = number_in(elf, part.p_offset), size = number_in(elf, part.p_filesz);
		u64 start = number_in(elf, part.p_paddr), kept = max_t(u64, file.st_size, offset) - offset;

		wanted = max(wanted, offset + size);
		if (kept < size)
			APPEND(d->cuts, d->cut_count) = (struct cut){ start + kept, start + size };
	}
	if ((u64)file.st_size < wanted)
		d->damage = format("it has %llu of its %llu bytes", (u64)file.st_size, wanted);
}

/*
 * QEMU 7.2 labels the ELF dump of an emulated ppc64le guest big-endian, but writes the header of
 * its section names in the host's order, and the library then refuses the whole file. Nothing here
 * needs those names. So the library opens a copy of the file's head that claims to have none, and
 * the file itself then takes over the copy's descriptor.
 */
static kdump_status open_file(struct dump *d, Elf64_Ehdr elf)
{
	int file = d->fd;
	kdump_status status;

	if (!is_elf(&elf) || elf.e_ident[EI_DATA] != ELFDATA2MSB)
		return kdump_open_fd(d->context, file);

	elf.e_shstrndx = SHN_UNDEF;
	d->fd = memfd_create("head", MFD_CLOEXEC);
	if (sendfile(d->fd, file, NULL, ELF_HEAD_MAX) < 0 || pwrite(d->fd, &elf, sizeof(elf), 0) < 0 ||
	    ftruncate(d->fd, lseek(file, 0, SEEK_END)))
		status = kdump_err(d->context, KDUMP_ERR_SYSTEM, "Cannot copy its head");
	else
		status = kdump_open_fd(d->context, d->fd);
	dup2(file, d->fd);
	close(file);
	return status;
}

static bool read_head(struct dump *d, const Elf64_Ehdr *elf)
{
	kdump_attr_t pages = { .type = KDUMP_BITMAP };

	/* A file that is cut off would raise SIGBUS, and mapped pages would add up. */
	if (kdump_set_number_attr(d->context, KDUMP_ATTR_FILE_MMAP_POLICY, KDUMP_MMAP_NEVER) ||
	    open_file(d, *elf))
		return false;
	/* Without a VMCOREINFO, some architectures leave this open. The atlas has the true size. */
	if (kdump_get_number_attr(d->context, KDUMP_ATTR_PAGE_SIZE, &d->page_size)) {
		d->page_size = 4096;
		if (kdump_set_number_attr(d->context, KDUMP_ATTR_PAGE_SIZE, d->page_size))
			return false;
	}
	if (kdump_get_number_attr(d->context, "max_pfn", &d->page_count) ||
	    kdump_get_typed_attr(d->context, KDUMP_ATTR_FILE_PAGEMAP, &pages))
		return false;
	d->pages = pages.val.bitmap;
	if (kdump_vmcoreinfo_raw(d->context, &d->vmcoreinfo))
		d->vmcoreinfo = NULL;
	return true;
}

struct dump *dump_open(const char *path)
{
	struct dump *d = allocated(calloc(1, sizeof(*d)));
	Elf64_Ehdr start = {};

	d->context = allocated(kdump_new());
	d->fd = open(path, O_RDONLY | O_CLOEXEC);
	if (d->fd < 0 || pread(d->fd, &start, sizeof(start), 0) < 0) {
		fail("cannot read %s: %m", path);
	} else if (!read_head(d, &start)) {
		fail("cannot read %s as a memory dump: %s", path,
		     memcmp(&start, FLATTENED, sizeof(FLATTENED)) ? kdump_get_err(d->context) :
		     "it is flattened, and needs \"makedumpfile -R\" first");
	} else {
		if (is_elf(&start))
			find_cuts(d, &start);
		return d;
	}
	dump_close(d);
	return NULL;
}

void dump_close(struct dump *d)
{
	kdump_free(d->context);
	if (d->fd >= 0)
		close(d->fd);
	free(d->vmcoreinfo);
	free(d->damage);
	free(d->cuts);
	free(d);
}

u64 dump_end(const struct dump *d)
{
	return d->page_count * d->page_size;
}

u64 dump_next(struct dump *d, u64 address)
{
	kdump_addr_t page = address / d->page_size;

	if (kdump_bmp_find_set(d->pages, &page) || page >= d->page_count)
		return dump_end(d);
	return max(address, page * d->page_size);
}

bool dump_read(struct dump *d, u64 address, void *to, size_t size)
{
	kdump_status status;

	for (size_t i = 0; i < d->cut_count; i++)
		if (address < d->cuts[i].end && address + size > d->cuts[i].start)
			return false;
	status = kdump_read(d->context, KDUMP_MACHPHYSADDR, address, to, &size);
	if (status && status != KDUMP_ERR_NODATA) {
		free(d->damage);
		d->damage = format("%s", kdump_get_err(d->context));
	}
	return !status;
}

const char *dump_damage(const struct dump *d)
{
	return d->damage;
}

const char *dump_vmcoreinfo(const struct dump *d)
{
	return d->vmcoreinfo;
}

bool dump_program_counter(struct dump *d, unsigned int n, u64 *address)
{
	static const char * const registers[] = { "rip", "pc" };

	for (size_t i = 0; i < ARRAY_SIZE(registers); i++) {
		kdump_num_t value = 0;
		char key[32];

		snprintf(key, sizeof(key), "cpu.%u.reg.%s", n, registers[i]);
		if (!kdump_get_number_attr(d->context, key, &value)) {
			*address = value;
			return true;
		}
	}
	return false;
}
