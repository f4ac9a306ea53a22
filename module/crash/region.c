// SPDX-License-Identifier: GPL-2.0
#include <linux/crc32.h>
#include <linux/ctype.h>
#include <linux/io.h>
#include <linux/ioport.h>
#include <linux/module.h>
#include <linux/overflow.h>
#include <linux/security.h>

#include "arch/machine.h"
#include "crash/region.h"
#include "lib/compat.h"

static char crash_mem[64];
module_param_string(crash_mem, crash_mem, sizeof(crash_mem), 0444);
MODULE_PARM_DESC(crash_mem, "RAM that keeps the trace over a reboot: a reserve_mem NAME, or SIZE@ADDRESS");

struct tt_region tt_region;
static struct resource *resource;

void tt_region_write_back(void *start, size_t len)
{
	tt_arch_write_back(start, len);
	mb(); /* completes the write-back */
}

u32 tt_region_crc(u32 so_far, const void *start, size_t len)
{
	return ~crc32_le(~so_far, start, len);
}

static int refuse(int err, const char *why)
{
	pr_err("crash_mem=%s: %s\n", crash_mem, why);
	return err;
}

static int claim_address(struct tt_region *r)
{
	phys_addr_t last;
	char *end;

	/* An address of the user's choice is a way to write to any device. */
	if (security_locked_down(LOCKDOWN_MODULE_PARAMETERS))
		return refuse(-EPERM, "the kernel is locked down, which forbids an address; use reserve_mem= and its NAME");

	r->size = memparse(crash_mem, &end);
	if (*end != '@' || !isdigit(end[1]))
		return refuse(-EINVAL, "expected NAME or SIZE@ADDRESS");
	r->address = memparse(end + 1, &end);
	if (*end)
		return refuse(-EINVAL, "expected NAME or SIZE@ADDRESS");
	if (!r->size || !PAGE_ALIGNED(r->address) || check_add_overflow(r->address, r->size - 1, &last))
		return refuse(-EINVAL, "needs a size, and a page-aligned address that leaves room for it");

	if (region_intersects(r->address, r->size, IORESOURCE_SYSTEM_RAM, IORES_DESC_NONE) !=
	    REGION_DISJOINT)
		return refuse(-EBUSY, "the kernel uses that as ordinary memory; set it aside with memmap= or mem=");
	resource = request_mem_region(r->address, r->size, "timetrace");
	return resource ? 0 : refuse(-EBUSY, "a driver uses those addresses; see /proc/iomem");
}

static int find(struct tt_region *r)
{
	if (strchr(crash_mem, '@'))
		return claim_address(r);
	if (reserve_mem_find_by_name(crash_mem, &r->address, &r->size))
		return 0;
	return refuse(-ENOENT, "no such region; boot Linux 6.12 or later with reserve_mem=SIZE:ALIGN:NAME, or give SIZE@ADDRESS");
}

/* Nothing answers at some addresses. It is better to learn that before the crash. */
static bool keeps_data(u8 *byte)
{
	u8 old = READ_ONCE(*byte), flipped = ~old;
	bool kept;

	WRITE_ONCE(*byte, flipped);
	tt_region_write_back(byte, 1);
	kept = READ_ONCE(*byte) == flipped;
	WRITE_ONCE(*byte, old);
	tt_region_write_back(byte, 1);
	return kept;
}

static int map_all(struct tt_region *r)
{
	if (r->size < TT_REGION_MIN || r->size > SZ_1G)
		return refuse(-EINVAL, "the size must be between 16K and 1G");
	r->start = memremap(r->address, r->size, MEMREMAP_WB);
	if (!r->start)
		return refuse(-ENOMEM, "cannot map those addresses");
	if (!keeps_data(r->start) || !keeps_data(r->start + r->size - 1))
		return refuse(-ENXIO, "there is no RAM at those addresses");
	return 0;
}

void tt_region_exit(void)
{
	if (tt_region.start)
		memunmap(tt_region.start);
	if (resource)
		release_mem_region(tt_region.address, tt_region.size);
}

int tt_region_init(void)
{
	int err = crash_mem[0] ? find(&tt_region) ?: map_all(&tt_region) : 0;

	if (err)
		tt_region_exit();
	return err;
}
