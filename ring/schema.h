/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_CATALOG_H
#define _TT_CATALOG_H

#include <linux/sizes.h>

#include "ring/event.h"

#define TT_CATALOG_SIZE	SZ_1M

/**
 * struct tt_format - an entry of the catalog; it never changes once added
 * @next: type of the next entry with the same hash, or 0
 * @layout: how its events store their arguments
 * @len: the length of @text
 * @text: the format, with a NUL
 */
struct tt_format {
	u32 next;
	struct tt_layout layout;
	u16 len;
	char text[];
};

unsigned int tt_catalog_add(const char *text, unsigned int len, struct tt_layout layout);
const struct tt_format *tt_catalog_get(unsigned int type);
size_t tt_catalog_used(void);
int tt_catalog_init(void);
void tt_catalog_exit(void);

#endif /* _TT_CATALOG_H */
