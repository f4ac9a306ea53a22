// SPDX-License-Identifier: GPL-2.0
/*
 * Keeping the main rings in crash_mem. A writer cannot tell the difference: only the
 * slots are there, and their positions tell the next load where the heads were.
 * The schema and the trace's start are copied whenever they change.
 */
#include <linux/log2.h>
#include <linux/module.h>

#include "crash/crash.h"
#include "crash/lasting.h"
#include "lib/boot.h"
#include "lib/error.h"
#include "ring/schema.h"

#define MAX_CPUS	8192
#define FORMATS_SHARE	32	/* of the region; the probes get three times as much */
#define FORMAT_WORDS	(TT_SCHEMA_FORMAT_BYTES / sizeof(u64))

static_assert(sizeof(struct tt_lasting) == 576);

static bool rings_in_crash_mem;
module_param(rings_in_crash_mem, bool, 0444);
MODULE_PARM_DESC(rings_in_crash_mem, "Keep the main rings in crash_mem, so that they outlive any reset");

/* This load's header, and its place in the region. Nothing is read back from there. */
static struct tt_lasting ours;
static struct tt_lasting_body body;
static bool is_in;

static size_t head_size(const struct tt_lasting *h)
{
	return ALIGN(sizeof(*h) + h->ncpus * sizeof(u64), SZ_4K);
}

static size_t body_size(const struct tt_lasting *h)
{
	return head_size(h) + ALIGN(h->ncpus * h->slots * TT_SLOT + h->format_bytes + h->probe_bytes, SZ_4K);
}

struct tt_lasting *tt_lasting_header_before(const struct tt_lasting *page)
{
	void *at = page ? (void *)page - SZ_4K : tt_lasting_last_header();

	for (; at > tt_region.start; at -= SZ_4K)
		if (!memcmp(at, TT_LASTING_MAGIC, sizeof(page->magic)))
			return at;
	return NULL;
}

bool tt_lasting_locate(const struct tt_lasting *h, struct tt_lasting_body *b)
{
	void *end = tt_lasting_last_header();

	if (!h->ncpus || h->ncpus > MAX_CPUS || h->slots < TT_MIN_SLOTS || h->slots > TT_MAX_SLOTS ||
	    !is_power_of_2(h->slots) || h->format_bytes > TT_SCHEMA_FORMAT_BYTES ||
	    h->probe_bytes > TT_SCHEMA_PROBE_BYTES || (h->format_bytes | h->probe_bytes) % sizeof(u64) ||
	    body_size(h) + TT_REGION_MIN > end - tt_region.start)
		return false;
	b->header = end - body_size(h);
	b->starts = (u64 *)(b->header + 1);
	b->slots = (void *)b->header + head_size(h);
	b->formats = b->slots + h->ncpus * h->slots * TT_SLOT;
	b->probes = b->formats + h->format_bytes;
	return true;
}

u32 tt_lasting_crc(const struct tt_lasting *h, const struct tt_lasting_body *b)
{
	const size_t from = offsetof(struct tt_lasting, ncpus), to = offsetof(struct tt_lasting, has_crashed);

	return tt_region_crc(tt_region_crc(0, (void *)h + from, to - from), b->starts, h->ncpus * sizeof(u64));
}

u32 tt_lasting_entry_crc(unsigned int type, const struct tt_entry *entry)
{
	const size_t from = offsetof(struct tt_entry, len), to = offsetof(struct tt_entry, text) + entry->len;

	return tt_region_crc(type, (void *)entry + from, to - from);
}

struct tt_entry *tt_lasting_entry(const struct tt_lasting *h, const struct tt_lasting_body *b,
				  unsigned int type, size_t *room)
{
	bool is_format = type < FORMAT_WORDS;
	size_t at = (is_format ? type : type - FORMAT_WORDS) * sizeof(u64);
	size_t size = is_format ? h->format_bytes : h->probe_bytes;

	*room = size - min(at, size);
	return (is_format ? b->formats : b->probes) + at;
}

static void copy_entry(unsigned int type)
{
	const struct tt_entry *entry = tt_schema_entry(tt_schema, type);
	size_t room, size = offsetof(struct tt_entry, text) + entry->len;
	struct tt_entry *copy = tt_lasting_entry(&ours, &body, type, &room);

	if (size > room)
		return;
	memcpy((void *)copy + sizeof(copy->next), (void *)entry + sizeof(entry->next), size - sizeof(entry->next));
	copy->next = tt_lasting_entry_crc(type, entry);
	tt_region_write_back(copy, size);
}

static void put(struct tt_lasting *place, const struct tt_lasting *header)
{
	*place = *header;
	tt_region_write_back(place, sizeof(*place));
}

static void publish(void)
{
	put(body.header, &ours);
	put(tt_lasting_last_header(), &ours);
}

/* A reset in the middle of this leaves a wrong checksum. The trace has just been emptied then. */
void tt_lasting_moved(void)
{
	struct tt_ring_bounds bounds;

	ours.counter_was_reset |= tt_main_trace->was_reset;
	if (!is_in)
		return;
	tt_for_each_lane(cpu, tt_main_trace) {
		tt_bounds_start(tt_main_trace, cpu, &bounds);
		body.starts[cpu] = bounds.start.head;
	}
	tt_region_write_back(body.starts, ours.ncpus * sizeof(u64));
	ours.since = *tt_bounds_since(tt_main_trace);
	ours.present_cpus = num_present_cpus();
	ours.uts = *init_utsname();
	strscpy(ours.boot, tt_boot_id(), sizeof(ours.boot));
	ours.crc = tt_lasting_crc(&ours, &body);
	publish();
}

void tt_lasting_crashed(void)
{
	ours.has_crashed = true;
	if (is_in)
		publish();
}

void tt_lasting_release(void)
{
	static const struct tt_lasting none;
	struct tt_lasting *header = NULL;

	is_in = false;
	while ((header = tt_lasting_header_before(header)))
		put(header, &none);
}

void *tt_lasting_place(void)
{
	return body.header;
}

bool tt_lasting_is_in(void)
{
	return is_in;
}

int tt_lasting_move_in(void)
{
	struct tt_ring_memory memory;
	int err;

	/* RAM is to have no slot of an earlier boot, even where a reset loses what the caches have. */
	tt_lasting_release();
	for (void *page = body.header; page < (void *)tt_lasting_last_header(); page += SZ_4K) {
		memset(page, 0, SZ_4K);
		tt_region_write_back(page, SZ_4K);
		cond_resched();
	}
	err = tt_rings_move("rings_in_crash_mem", &memory, tt_rings_borrow(&memory, body.slots));
	if (err)
		return err;
	tt_schema_watch(copy_entry);

	mutex_lock(&tt_main_trace->mutex);
	is_in = true;
	tt_lasting_moved();
	mutex_unlock(&tt_main_trace->mutex);
	return 0;
}

void tt_lasting_move_out(void)
{
	unsigned int slots = tt_main_rings->slots;
	struct tt_ring_memory memory;

	if (!is_in)
		return;
	tt_lasting_release();
	tt_rings_move("rings_in_crash_mem", &memory, tt_rings_alloc(&memory, slots, slots));
}

int tt_lasting_init(void)
{
	size_t formats = clamp_t(size_t, ALIGN_DOWN(tt_region.size / FORMATS_SHARE, SZ_4K), SZ_4K,
				 TT_SCHEMA_FORMAT_BYTES);

	if (!rings_in_crash_mem)
		return 0;
	if (!tt_region.start) {
		pr_err("rings_in_crash_mem needs crash_mem\n");
		return -EINVAL;
	}
	ours = (struct tt_lasting){
		.version = TT_LASTING_VERSION, .ncpus = nr_cpu_ids, .slots = tt_main_rings->slots,
		.format_bytes = formats, .probe_bytes = 3 * formats, .hz = tt_clock_hz,
		.landmarks = tt_landmarks(),
	};
	memcpy(ours.magic, TT_LASTING_MAGIC, sizeof(ours.magic));
	if (!tt_lasting_locate(&ours, &body)) {
		pr_err("rings_in_crash_mem: %u rings of %llu slots need a crash_mem of %lluK; raise that, or lower events_per_cpu\n",
		       nr_cpu_ids, ours.slots, ALIGN(ours.ncpus * ours.slots * TT_SLOT * 8 / 7 + SZ_128K, SZ_64K) / SZ_1K);
		return -EINVAL;
	}
	tt_schema_limit(ours.format_bytes, ours.probe_bytes);
	return 0;
}
