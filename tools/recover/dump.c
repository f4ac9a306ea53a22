// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "recover/dump.h"

#define FLATTENED	"makedumpfile"	/* the first bytes of such a dump */
#define ELF_HEAD_MAX	(16 << 20)	/* the headers, and the notes of thousands of CPUs */
#define CACHE_PAGES	64

/*
 * QEMU 7.2 labels the ELF dump of an emulated ppc64le guest big-endian, but writes the header of
 * its section names in the host's order, and the library then refuses the whole file. Nothing here
 * needs those names. So the library opens a copy of the file's head that claims to have none, and
 * the file itself then takes over the copy's descriptor.
 */
static kdump_status open_files(struct dump *d, Elf64_Ehdr elf)
{
	int file = *d->fds, copy;
	kdump_status status;

	if (memcmp(elf.e_ident, ELFMAG, SELFMAG) || elf.e_ident[EI_CLASS] != ELFCLASS64 ||
	    elf.e_ident[EI_DATA] != ELFDATA2MSB)
		return kdump_open_fdset(d->context, d->count, d->fds);

	elf.e_shstrndx = SHN_UNDEF;
	copy = memfd_create("head", MFD_CLOEXEC);
	if (sendfile(copy, file, &(off_t){ 0 }, ELF_HEAD_MAX) < 0 ||
	    pwrite(copy, &elf, sizeof(elf), 0) < 0 || ftruncate(copy, lseek(file, 0, SEEK_END)))
		status = kdump_err(d->context, KDUMP_ERR_SYSTEM, "Cannot copy its head");
	else
		status = kdump_open_fd(d->context, copy);
	*d->fds = dup2(file, copy);
	close(file);
	return status;
}

static bool read_head(struct dump *d, const Elf64_Ehdr *elf)
{
	kdump_num_t page_count;
	kdump_attr_t pages;

	/* A file that is cut off would raise SIGBUS, and mapped pages would add up. */
	if (kdump_set_number_attr(d->context, KDUMP_ATTR_FILE_MMAP_POLICY, KDUMP_MMAP_NEVER) ||
	    open_files(d, *elf))
		return false;
	/* Without a VMCOREINFO, some architectures leave this open. The atlas has the true size. */
	if (kdump_get_number_attr(d->context, KDUMP_ATTR_PAGE_SIZE, &d->page_size)) {
		d->page_size = 4096;
		if (kdump_set_number_attr(d->context, KDUMP_ATTR_PAGE_SIZE, d->page_size))
			return false;
	}
	if (kdump_get_number_attr(d->context, "max_pfn", &page_count) ||
	    kdump_get_attr(d->context, KDUMP_ATTR_FILE_PAGEMAP, &pages) || pages.type != KDUMP_BITMAP)
		return false;
	d->end = page_count * d->page_size;
	d->pages = pages.val.bitmap;
	if (kdump_vmcoreinfo_raw(d->context, &d->vmcoreinfo))
		d->vmcoreinfo = NULL;
	return true;
}

int dump_open(struct dump *d, char * const *paths, size_t count)
{
	Elf64_Ehdr start = {};

	d->context = allocated(kdump_new());
	if (dump_check(d, paths, count))
		return -1;
	if (pread(*d->fds, &start, sizeof(start), 0) >= 0 && read_head(d, &start))
		return 0;
	return fail("cannot read %s as a memory dump: %s", *paths,
		    memcmp(&start, FLATTENED, sizeof(FLATTENED)) ? kdump_get_err(d->context) :
		    "it is flattened, and needs \"makedumpfile -R\" first");
}

/* A loss among the @size bytes at @address, or NULL. */
static const struct range *loss_in(const struct dump *d, u64 address, size_t size)
{
	for (size_t i = 0; i < d->loss_count; i++)
		if (address < d->losses[i].end && address + size > d->losses[i].start)
			return &d->losses[i];
	return NULL;
}

/* The library's search for a page may stop at the end of one part of a split dump. */
static u64 next_part(const struct dump *d, u64 address)
{
	for (size_t i = 0; i < d->count; i++)
		if (address < d->ends[i])
			return d->ends[i];
	return d->end;
}

u64 dump_next(struct dump *d, u64 address)
{
	while (address < d->end) {
		kdump_addr_t page = address / d->page_size;
		const struct range *loss;

		if (kdump_bmp_find_set(d->pages, &page) || page >= d->end / d->page_size) {
			address = next_part(d, address);
			continue;
		}
		address = max(address, page * d->page_size);
		loss = loss_in(d, address, 1);
		if (!loss)
			return address;
		address = loss->end;
	}
	return d->end;
}

bool dump_read(struct dump *d, u64 address, void *to, size_t size)
{
	kdump_status status;

	if (loss_in(d, address, size))
		return false;
	status = kdump_read(d->context, KDUMP_MACHPHYSADDR, address, to, &size);
	if (status && status != KDUMP_ERR_NODATA && !d->damage)
		d->damage = format("cut off or damaged: %s", kdump_get_err(d->context));
	/* A failed read corrupts the cache of libkdumpfile 0.5.1. Another size makes a new cache. */
	if (status)
		kdump_set_number_attr(d->context, "cache.size", CACHE_PAGES + d->failures++ % 2);
	return !status;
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
