// SPDX-License-Identifier: GPL-2.0
/*
 * The catalog: a copy of every literal format that has been recorded.
 *
 * An event names its format by a number, not a pointer. That leaves room in a
 * slot for the commit mark, and the trace stays readable, even in a panic,
 * when the format's module or init section is gone.
 *
 * Entries are added at a site's first hit, so from any context, and are never
 * removed. Equal formats share an entry, so reloading a client takes no room.
 */
#include <linux/jhash.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "ring/schema.h"

#define BUCKETS	2048

/* A type is its entry's index in here. */
static u64 *arena;
static atomic_t next_type = ATOMIC_INIT(TT_TYPE_CATALOG);
static u32 buckets[BUCKETS];

const struct tt_format *tt_catalog_get(unsigned int type)
{
	return (const struct tt_format *)&arena[type];
}

static unsigned int find(u32 type, const char *text, unsigned int len, struct tt_layout layout)
{
	while (type) {
		const struct tt_format *format = tt_catalog_get(type);

		if (format->len == len && !memcmp(&format->layout, &layout, sizeof(layout)) &&
		    !memcmp(format->text, text, len))
			break;
		type = format->next;
	}
	return type;
}

static unsigned int reserve(size_t size)
{
	int words = DIV_ROUND_UP(size, sizeof(*arena));
	int type = atomic_read(&next_type);

	do {
		if ((type + words) * sizeof(*arena) > TT_CATALOG_SIZE)
			return 0;
	} while (!atomic_try_cmpxchg(&next_type, &type, type + words));
	return type;
}

/*
 * Returns the type for events of this format, or 0 if the catalog is full.
 * Callers that race may add the same format twice, which only wastes room.
 */
unsigned int tt_catalog_add(const char *text, unsigned int len, struct tt_layout layout)
{
	u32 *bucket = &buckets[jhash(text, len, 0) % BUCKETS];
	struct tt_format *format;
	unsigned int type;

	type = find(smp_load_acquire(bucket), text, len, layout); /* D */
	if (type)
		return type;

	type = reserve(offsetof(struct tt_format, text) + len + 1);
	if (!type)
		return 0;

	format = (struct tt_format *)&arena[type];
	format->layout = layout;
	format->len = len;
	memcpy(format->text, text, len);
	do {
		format->next = READ_ONCE(*bucket);
	} while (cmpxchg(bucket, format->next, type) != format->next); /* D */
	return type;
}

size_t tt_catalog_used(void)
{
	return atomic_read(&next_type) * sizeof(*arena);
}

int tt_catalog_init(void)
{
	arena = kvzalloc(TT_CATALOG_SIZE, GFP_KERNEL | __GFP_NOWARN);
	return arena ? 0 : -ENOMEM;
}

void tt_catalog_exit(void)
{
	kvfree(arena);
}
