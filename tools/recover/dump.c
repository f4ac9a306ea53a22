// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <fcntl.h>
#include <libkdumpfile/kdumpfile.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#include "recover/dump.h"

#define ELF_HEAD_MAX	(16 << 20)	/* the headers, and the notes of thousands of CPUs */

struct dump {
	kdump_ctx_t *context;
	int fd;
	kdump_bmp_t *pages;
	kdump_num_t page_size;
	kdump_num_t page_count;
	char *vmcoreinfo;
	char *damage;
};

/*
 * QEMU 7.2 labels the ELF dump of an emulated ppc64le guest big-endian, but writes the header of
 * its section names in the host's order, and the library then refuses the whole file. Nothing here
 * needs those names. So the library opens a copy of the file's head that claims to have none, and
 * the file itself then takes over the copy's descriptor.
 */
static kdump_status open_file(struct dump *d)
{
	int file = d->fd;
	kdump_status status;
	Elf64_Ehdr elf;

	if (pread(file, &elf, sizeof(elf), 0) != sizeof(elf) || memcmp(elf.e_ident, ELFMAG, SELFMAG) ||
	    elf.e_ident[EI_CLASS] != ELFCLASS64 || elf.e_ident[EI_DATA] != ELFDATA2MSB)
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

static bool read_head(struct dump *d)
{
	kdump_attr_t pages = { .type = KDUMP_BITMAP };

	/* A file that is cut off would raise SIGBUS, and mapped pages would add up. */
	if (kdump_set_number_attr(d->context, KDUMP_ATTR_FILE_MMAP_POLICY, KDUMP_MMAP_NEVER) ||
	    open_file(d))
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

	d->context = allocated(kdump_new());
	d->fd = open(path, O_RDONLY | O_CLOEXEC);
	if (d->fd < 0)
		fail("cannot open %s: %m", path);
	else if (read_head(d))
		return d;
	else
		fail("cannot read %s as a memory dump: %s. A flattened dump needs \"makedumpfile -R\" first",
		     path, kdump_get_err(d->context));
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
	kdump_status status = kdump_read(d->context, KDUMP_MACHPHYSADDR, address, to, &size);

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
