/* SPDX-License-Identifier: GPL-2.0 */
/* The RAM that the parameter crash_mem names, which outlives a warm reboot. */
#ifndef _TT_CRASH_REGION_H
#define _TT_CRASH_REGION_H

#include <linux/sizes.h>
#include <linux/types.h>

#define TT_REGION_MIN	SZ_16K

/* It is mapped at @start, or that is NULL, from before the rings are made until they are gone. */
extern struct tt_region {
	void *start;
	u64 address;
	u64 size;
} tt_region;

/* A reset need not write the caches back. This empties them too, so the next read is of RAM. */
void tt_region_write_back(void *start, size_t len);

/* As zlib's crc32(). */
u32 tt_region_crc(u32 so_far, const void *start, size_t len);

int tt_region_init(void);
void tt_region_exit(void);

#endif /* _TT_CRASH_REGION_H */
