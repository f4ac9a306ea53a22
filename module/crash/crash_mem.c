// SPDX-License-Identifier: GPL-2.0
/*
 * The trace in RAM that outlives a warm reboot.
 *
 * No file can be written after a panic, so the crash leaves the finished text
 * in reserved memory, and the next load writes the file. Text needs nothing
 * from the kernel or the module that made it.
 */
#include <linux/crc32.h>
#include <linux/ctype.h>
#include <linux/io.h>
#include <linux/ioport.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/overflow.h>
#include <linux/security.h>

#include "arch/machine.h"
#include "crash/crash_mem.h"
#include "lib/compat.h"
#include "lib/error.h"
#include "output/save.h"

#define MAGIC		"timetrace crash\n"
#define VERSION		1
#define MIN_SIZE	SZ_16K

/**
 * struct image - the region's contents; later releases must keep reading this
 * @magic: MAGIC; all zero if the region holds nothing
 * @version: VERSION
 * @crc: CRC-32, as zlib computes it, from @length to the end of the text
 * @length: the length of @text
 * @path: the file that the crash cut short, or empty
 * @text: a trace
 */
struct image {
	char magic[16];
	__le32 version;
	__le32 crc;
	__le64 length;
	char path[256];
	char text[];
};

static_assert(sizeof_field(struct image, path) == TT_PATH_MAX);

static char crash_mem[64];
module_param_string(crash_mem, crash_mem, sizeof(crash_mem), 0444);
MODULE_PARM_DESC(crash_mem, "RAM that keeps the trace over a reboot: a reserve_mem NAME, or SIZE@ADDRESS");

/* Guards all below, but a crash goes ahead without it. */
static DEFINE_MUTEX(image_mutex);
static struct image *image;
static phys_addr_t address, size;
static struct resource *resource;
static bool unsaved;	/* the image is from before this load, and is on no disk yet */
static bool copied;	/* but it has been written to a file in RAM */
static const char *state;

static u32 checksum(size_t length)
{
	return ~crc32_le(~0, (u8 *)image + offsetof(struct image, length),
			 sizeof(*image) - offsetof(struct image, length) + length);
}

/* A reset need not write the caches back. This empties them too, so the next read is of RAM. */
static void write_back(void *start, size_t len)
{
	tt_arch_write_back(start, len);
	mb(); /* completes the write-back */
}

/* @path is the file to recover it to, or empty. @scratch has room for a line. */
void tt_crash_mem_store(struct tt_text *text, const struct tt_snapshot *snapshot, int cpu,
			const char *path, char *scratch)
{
	size_t capacity = size - sizeof(*image), length = 0, len;
	const struct tt_room room = {
		.total = capacity - TT_TEXT_OVERHEAD,
		.unit = 1,
		.line_max = TT_LINE_MAX,
		.cpu = cpu,
	};

	if (!image)
		return;
	if (unsaved && !copied) {
		pr_warn("crash_mem keeps the earlier trace, which is in no file yet, and not this one\n");
		return;
	}

	tt_text_start_newest(text, snapshot, &room, scratch);
	while ((len = tt_text_line(text, scratch, TT_LINE_MAX)) && len <= capacity - length) {
		memcpy(image->text + length, scratch, len);
		length += len;
		snapshot->relax();
	}

	memcpy(image->magic, MAGIC, sizeof(image->magic));
	image->version = cpu_to_le32(VERSION);
	image->length = cpu_to_le64(length);
	strscpy_pad(image->path, path, sizeof(image->path));
	image->crc = cpu_to_le32(checksum(length));
	write_back(image, sizeof(*image) + length);
	unsaved = false;
	state = "holds the trace of an oops";
}

static void release(const char *new_state)
{
	lockdep_assert_held(&image_mutex);
	memset(image, 0, sizeof(*image));
	write_back(image, sizeof(*image));
	unsaved = false;
	state = new_state;
}

/*
 * A file has been synced: an oops's crash_file if @path is NULL. If it is the
 * one that the image stands in for, the next load must not write over it.
 */
void tt_crash_mem_release(const char *path)
{
	mutex_lock(&image_mutex);
	if (image && !unsaved && (!path || !strncmp(path, image->path, sizeof(image->path))))
		release("empty");
	mutex_unlock(&image_mutex);
}

/* Why the region's contents cannot be trusted, or NULL if they can. */
static const char *fault(void)
{
	u64 length = le64_to_cpu(image->length);

	if (memcmp(image->magic, MAGIC, sizeof(image->magic)))
		return "foreign contents ignored";
	if (le32_to_cpu(image->version) != VERSION)
		return "contents of an unknown version ignored";
	if (length > size - sizeof(*image))
		return "damaged trace ignored: it is longer than the region";
	if (le32_to_cpu(image->crc) != checksum(length))
		return "damaged trace ignored: wrong checksum";
	if (image->path[0] && !tt_path_is_valid(image->path))
		return "damaged trace ignored: bad path";
	return NULL;
}

static void examine(void)
{
	lockdep_assert_held(&image_mutex);
	if (!memchr_inv(image, 0, sizeof(*image))) {
		state = "empty";
		return;
	}
	state = fault();
	if (state) {
		pr_warn("crash_mem: %s\n", state);
		return;
	}
	unsaved = true;
	state = "holds a trace that is in no file yet; set crash_file to save it";
}

static void save_to(const char *path)
{
	struct tt_save file;
	int err;

	lockdep_assert_held(&image_mutex);
	if (!unsaved || !path[0])
		return;

	tt_save_set_aside(path);
	err = tt_save_open(&file, path);
	err = err ?: tt_save_close(&file, tt_save_write(&file, image->text, le64_to_cpu(image->length)));
	if (err) {
		tt_refuse(err, "crash_mem: cannot write %s: %s (%pe)",
			  path, tt_save_reason(err), ERR_PTR(err));
		return;
	}

	pr_notice("crash_mem: recovered the trace of a crash to %s\n", path);
	copied = true;
	state = "holds a trace that was recovered, but not to a disk; set crash_file to save it";
	if (file.is_durable)
		release("empty; the trace that it held was recovered");
}

/* If a trace is waiting, write it to its own path and, unless that is a disk's, to @crash_file. */
void tt_crash_mem_recover(const char *crash_file)
{
	mutex_lock(&image_mutex);
	if (image)
		save_to(image->path);
	save_to(crash_file);
	if (unsaved)
		pr_warn("crash_mem: %s\n", state);
	mutex_unlock(&image_mutex);
}

void tt_crash_mem_show(struct seq_file *m)
{
	mutex_lock(&image_mutex);
	if (image)
		seq_printf(m, "crash_mem: %s (%llu bytes at %pa)\n", state, (u64)size, &address);
	else
		seq_puts(m, "crash_mem: none\n");
	mutex_unlock(&image_mutex);
}

static int refuse(int err, const char *why)
{
	pr_err("crash_mem=%s: %s\n", crash_mem, why);
	return err;
}

static int claim_address(void)
{
	phys_addr_t last;
	char *end;

	/* An address of the user's choice is a way to write to any device. */
	if (security_locked_down(LOCKDOWN_MODULE_PARAMETERS))
		return refuse(-EPERM, "the kernel is locked down, which forbids an address; use reserve_mem= and its NAME");

	size = memparse(crash_mem, &end);
	if (*end != '@' || !isdigit(end[1]))
		return refuse(-EINVAL, "expected NAME or SIZE@ADDRESS");
	address = memparse(end + 1, &end);
	if (*end)
		return refuse(-EINVAL, "expected NAME or SIZE@ADDRESS");
	if (!size || !PAGE_ALIGNED(address) || check_add_overflow(address, size - 1, &last))
		return refuse(-EINVAL, "needs a size, and a page-aligned address that leaves room for it");

	if (region_intersects(address, size, IORESOURCE_SYSTEM_RAM, IORES_DESC_NONE) !=
	    REGION_DISJOINT)
		return refuse(-EBUSY, "the kernel uses that as ordinary memory; set it aside with memmap= or mem=");
	resource = request_mem_region(address, size, "timetrace");
	return resource ? 0 : refuse(-EBUSY, "a driver uses those addresses; see /proc/iomem");
}

static int find_region(void)
{
	if (strchr(crash_mem, '@'))
		return claim_address();
	if (reserve_mem_find_by_name(crash_mem, &address, &size))
		return 0;
	return refuse(-ENOENT, "no such region; boot Linux 6.12 or later with reserve_mem=SIZE:ALIGN:NAME, or give SIZE@ADDRESS");
}

/* Nothing answers at some addresses. It is better to learn that before the crash. */
static bool keeps_data(u8 *byte)
{
	u8 old = READ_ONCE(*byte), flipped = ~old;
	bool kept;

	WRITE_ONCE(*byte, flipped);
	write_back(byte, 1);
	kept = READ_ONCE(*byte) == flipped;
	WRITE_ONCE(*byte, old);
	write_back(byte, 1);
	return kept;
}

static int map_region(void)
{
	if (size < MIN_SIZE || size > SZ_1G)
		return refuse(-EINVAL, "the size must be between 16K and 1G");
	image = memremap(address, size, MEMREMAP_WB);
	if (!image)
		return refuse(-ENOMEM, "cannot map those addresses");
	if (!keeps_data((u8 *)image) || !keeps_data((u8 *)image + size - 1))
		return refuse(-ENXIO, "there is no RAM at those addresses");
	return 0;
}

static void unmap_region(void)
{
	if (image)
		memunmap(image);
	if (resource)
		release_mem_region(address, size);
	image = NULL;
	resource = NULL;
	unsaved = false;
}

int tt_crash_mem_init(void)
{
	int err;

	if (!crash_mem[0])
		return 0;

	mutex_lock(&image_mutex);
	err = find_region() ?: map_region();
	if (err)
		unmap_region();
	else
		examine();
	mutex_unlock(&image_mutex);
	return err;
}

void tt_crash_mem_exit(void)
{
	mutex_lock(&image_mutex);
	unmap_region();
	mutex_unlock(&image_mutex);
}
