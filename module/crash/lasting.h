/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The main rings in crash_mem, where they outlast a reset that the kernel never hears of.
 * This is a stored format, which later releases must keep reading; see docs/crashes.md.
 */
#ifndef _TT_CRASH_LASTING_H
#define _TT_CRASH_LASTING_H

#include <linux/utsname.h>

#include "crash/region.h"
#include "read/trace.h"

#define TT_LASTING_MAGIC	"timetrace rings\n"
#define TT_LASTING_VERSION	1

/**
 * struct tt_lasting - the header. Firmware may spoil a part of the region, so it is there twice:
 *	in the last whole 4 KiB, and at the start of the body.
 * @magic: TT_LASTING_MAGIC; all zero if the region has no rings
 * @version: TT_LASTING_VERSION
 * @crc: see tt_lasting_crc()
 * @ncpus: how many rings there are
 * @slots: in each
 * @format_bytes: the room for the first of the schema's formats
 * @probe_bytes: likewise for its probes
 * @present_cpus: for the trace's header
 * @hz: the counter's rate
 * @landmarks: two addresses in the kernel's image; see tt_landmarks()
 * @since: the clocks at the trace's start
 * @uts: the kernel's names
 * @boot: the boot's id, or empty
 * @counter_was_reset: by a suspend, so the rings may have events with times from before that
 * @has_crashed: the image was stored by the same boot. The checksum leaves this out.
 */
struct tt_lasting {
	char magic[16];
	u32 version;
	u32 crc;
	u64 ncpus;
	u64 slots;
	u64 format_bytes;
	u64 probe_bytes;
	u64 present_cpus;
	u64 hz;
	u64 landmarks[2];
	struct tt_clocks since;
	struct new_utsname uts;
	char boot[41];
	u8 counter_was_reset;
	u64 has_crashed;
};

/**
 * struct tt_lasting_body - what lies before the last header, in this order
 * @header: the other header; aligned to 4 KiB
 * @starts: for each ring, the position at which the trace starts
 * @slots: each ring's; aligned to 4 KiB
 * @formats: entries where the schema has them, but with tt_lasting_entry_crc() for their @next
 * @probes: likewise
 */
struct tt_lasting_body {
	struct tt_lasting *header;
	u64 *starts;
	void *slots;
	void *formats;
	void *probes;
};

static inline struct tt_lasting *tt_lasting_last_header(void)
{
	return tt_region.start + ALIGN_DOWN(tt_region.size, SZ_4K) - SZ_4K;
}

/* The nearest page before @page, or the last if that is NULL, that has the magic; or NULL. */
struct tt_lasting *tt_lasting_header_before(const struct tt_lasting *page);

/* Find the body for the sizes in @header. False if they make no sense, or need a larger region. */
bool tt_lasting_locate(const struct tt_lasting *header, struct tt_lasting_body *body);

u32 tt_lasting_crc(const struct tt_lasting *header, const struct tt_lasting_body *body);
u32 tt_lasting_entry_crc(unsigned int type, const struct tt_entry *entry);

/* Where the entry of this type is in @body, and how many bytes it can have there. */
struct tt_entry *tt_lasting_entry(const struct tt_lasting *header, const struct tt_lasting_body *body,
				  unsigned int type, size_t *room);

#define tt_landmarks()	{ (unsigned long)schedule, (unsigned long)init_utsname() }

/* Where this load's rings are to go; NULL without rings_in_crash_mem. */
void *tt_lasting_place(void);

/* Have them go there. What was there is lost. An error has been through tt_refuse(). */
int tt_lasting_move_in(void);
void tt_lasting_move_out(void);
bool tt_lasting_is_in(void);

void tt_lasting_moved(void);
void tt_lasting_crashed(void);

/* The region is to have no rings for the next load, whoever's they were. */
void tt_lasting_release(void);

int tt_lasting_init(void);

#endif /* _TT_CRASH_LASTING_H */
