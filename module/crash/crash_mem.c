// SPDX-License-Identifier: GPL-2.0
/*
 * The trace in RAM that outlives a warm reboot.
 *
 * No file can be written after a panic, so the crash leaves the finished text
 * in reserved memory, and the next load writes the file. Text needs nothing
 * from the kernel or the module that made it.
 *
 * That *image* is at the region's start. Rings may be at its end; see lasting.h.
 */
#include <linux/mutex.h>

#include "crash/crash_mem.h"
#include "crash/salvage.h"
#include "lib/error.h"
#include "output/save.h"

#define MAGIC		"timetrace crash\n"
#define VERSION		1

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

/* Guards all below, but a crash goes ahead without it. */
static DEFINE_MUTEX(image_mutex);
static struct image *image;
static bool unsaved;	/* the image is from before this load, and is on no disk yet */
static bool copied;	/* but it has been written to a file in RAM */
static const char *state;
static void *old_rings;	/* those of an earlier boot, while they are in no file */
static const struct tt_lasting *old_header;
static const char *rings_fault;

static u32 checksum(size_t length)
{
	return tt_region_crc(0, (u8 *)image + offsetof(struct image, length),
			     sizeof(*image) - offsetof(struct image, length) + length);
}

static size_t room_for_text(void)
{
	void *end = tt_lasting_place() ?: tt_region.start + tt_region.size;

	return min(end, READ_ONCE(old_rings) ?: end) - (void *)image->text;
}

static bool may_store(void)
{
	return !unsaved || copied;
}

/* Returns false if the image lacks some events of the first part. */
static bool store(struct tt_text *text, const struct tt_parts *parts, int cpu, const char *path,
		  char *scratch)
{
	size_t capacity = room_for_text(), length = 0, len;
	struct tt_room room = {
		.total = capacity - parts->count * TT_TEXT_OVERHEAD,
		.unit = 1,
		.line_max = TT_LINE_MAX,
		.cpu = cpu,
	};
	bool has_all = false;

	for (unsigned int part = 0; part < parts->count; part++) {
		tt_text_start_newest(text, parts, part, &room, scratch);
		while ((len = tt_text_line(text, scratch, TT_LINE_MAX)) && len <= capacity - length) {
			memcpy(image->text + length, scratch, len);
			length += len;
			text->snapshot->relax();
		}
		has_all |= !part && text->printed == text->snapshot->counts.shown;
	}

	memcpy(image->magic, MAGIC, sizeof(image->magic));
	image->version = cpu_to_le32(VERSION);
	image->length = cpu_to_le64(length);
	strscpy_pad(image->path, path, sizeof(image->path));
	image->crc = cpu_to_le32(checksum(length));
	tt_region_write_back(image, sizeof(*image) + length);
	return has_all;
}

void tt_crash_mem_store(struct tt_text *text, const struct tt_parts *parts, int cpu,
			const char *path, char *scratch, bool is_last)
{
	if (!image)
		return;
	if (!may_store()) {
		pr_warn("crash_mem keeps the earlier trace, which is in no file yet, and not this one\n");
		return;
	}
	if (store(text, parts, cpu, path, scratch) && is_last && tt_lasting_is_in())
		tt_lasting_release();
	tt_lasting_crashed();
	unsaved = false;
	state = "holds the trace of an oops";
}

static void release(const char *new_state)
{
	lockdep_assert_held(&image_mutex);
	memset(image, 0, sizeof(*image));
	tt_region_write_back(image, sizeof(*image));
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
	if (length > tt_region.size - sizeof(*image))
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

static int write_image(struct tt_save *file, void *unused)
{
	return tt_save_write(file, image->text, le64_to_cpu(image->length));
}

static int write_rings(struct tt_save *file, void *salvage)
{
	struct tt_salvage *s = salvage;
	size_t len;
	int err = 0;

	tt_text_start(&s->text, s->parts.snapshot[0]);
	while (!err && (len = tt_text_fill(&s->text, s->buf, sizeof(s->buf)))) {
		err = tt_save_write(file, s->buf, len);
		cond_resched();
	}
	return err;
}

/* Returns an error, or whether the file is on a disk. */
static int save(const char *path, const char *what, int (*write)(struct tt_save *file, void *data),
		void *data)
{
	struct tt_save file;
	int err;

	tt_save_set_aside(path);
	err = tt_save_open(&file, path);
	err = err ?: tt_save_close(&file, write(&file, data));
	if (err)
		return tt_refuse(err, "crash_mem: cannot write %s: %s (%pe)",
				 path, tt_save_reason(err), ERR_PTR(err));
	pr_notice("crash_mem: recovered the trace of a %s to %s\n", what, path);
	return file.is_durable;
}

static void wait_for_disk(void)
{
	unsaved = true;
	copied = true;
	state = "holds a trace that was recovered, but not to a disk; set crash_file to a path on one";
}

static void save_image(const char *path)
{
	int is_durable = unsaved && path && path[0] ? save(path, "crash", write_image, NULL) : -ENOENT;

	lockdep_assert_held(&image_mutex);
	if (is_durable > 0)
		release("empty; the trace that it held was recovered");
	else if (!is_durable)
		wait_for_disk();
}

/* New rings need the room. So until a disk has the trace, the image keeps its newest events. */
static void save_rings(const char *path, bool image_is_newer)
{
	struct tt_salvage *s = old_rings ? tt_salvage_create(old_header) : NULL;
	const struct tt_counts *counts = s ? &s->parts.snapshot[0]->counts : NULL;
	int is_durable = -ENOENT;

	lockdep_assert_held(&image_mutex);
	if (old_rings && !s)
		tt_refuse(-ENOMEM, "crash_mem: cannot read the rings of an earlier boot: out of memory");
	if (!s)
		return;
	if (!counts->shown && !counts->torn)
		is_durable = true;
	else if (path && path[0])
		is_durable = save(path, "reset", write_rings, s);
	if (is_durable >= 0 && counts->torn)
		pr_warn("crash_mem: %llu stretches of those rings were damaged or half written\n", counts->torn);
	if (!is_durable && may_store() && !image_is_newer) {
		store(&s->text, &s->parts, TT_ALL_CPUS, "", s->buf);
		wait_for_disk();
	}
	if (is_durable >= 0) {
		tt_lasting_release();
		WRITE_ONCE(old_rings, NULL);
	}
	tt_salvage_free(s);
}

static const char *rings_state(void)
{
	if (tt_lasting_is_in())
		return "yes";
	if (old_rings)
		return "not yet: those of an earlier boot are there, and in no file; set crash_file to save them";
	return tt_lasting_place() ? "not yet: the room is taken, or moving failed; set crash_file to try again" : "no";
}

/*
 * If a trace is waiting, write it to its own path and, unless that is a disk's, to
 * @crash_file. If that is NULL, no file can be written yet.
 */
void tt_crash_mem_recover(const char *crash_file)
{
	bool image_is_newer, has_room;

	if (!READ_ONCE(image))
		return;
	mutex_lock(&image_mutex);
	/* The later file takes the name, and the earlier is set aside. */
	image_is_newer = old_rings && unsaved && old_header->has_crashed;
	if (image_is_newer)
		save_rings(crash_file, true);
	save_image(crash_file ? image->path : NULL);
	save_image(crash_file);
	if (!image_is_newer)
		save_rings(crash_file, false);
	if (unsaved)
		pr_warn("crash_mem: %s\n", state);
	has_room = !old_rings && (!unsaved || le64_to_cpu(image->length) <= room_for_text());
	mutex_unlock(&image_mutex);

	if (has_room && tt_lasting_place() && !tt_lasting_is_in())
		tt_lasting_move_in();
	if (old_rings || (tt_lasting_place() && !tt_lasting_is_in()))
		pr_warn("rings_in_crash_mem: %s\n", rings_state());
}

void tt_crash_mem_show(struct seq_file *m)
{
	mutex_lock(&image_mutex);
	if (image)
		seq_printf(m, "crash_mem: %s (%llu bytes at %pa)\n", state, tt_region.size, &tt_region.address);
	else
		seq_puts(m, "crash_mem: none\n");
	seq_printf(m, "rings_in_crash_mem: %s%s%s\n", rings_state(), rings_fault ? "; " : "", rings_fault ?: "");
	mutex_unlock(&image_mutex);
}

void tt_crash_mem_init(void)
{
	if (!tt_region.start)
		return;
	mutex_lock(&image_mutex);
	WRITE_ONCE(image, tt_region.start);
	examine();
	old_header = tt_salvage_find(&old_rings, &rings_fault);
	if (rings_fault)
		pr_warn("crash_mem: %s\n", rings_fault);
	mutex_unlock(&image_mutex);
}

/* An unloading is no reset, so it leaves no rings. */
void tt_crash_mem_exit(void)
{
	if (tt_lasting_is_in())
		tt_lasting_release();
	mutex_lock(&image_mutex);
	WRITE_ONCE(image, NULL);
	mutex_unlock(&image_mutex);
}
