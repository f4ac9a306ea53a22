/* SPDX-License-Identifier: GPL-2.0 */
/* Reading the rings that an earlier boot has left in crash_mem. Any byte of them may be damaged. */
#ifndef _TT_CRASH_SALVAGE_H
#define _TT_CRASH_SALVAGE_H

#include "crash/lasting.h"
#include "output/text.h"

/**
 * struct tt_salvage - those rings, ready to be printed
 * @text: for that, with the decoder and the header of their boot
 * @parts: their one snapshot
 * @buf: room for some lines
 */
struct tt_salvage {
	struct tt_text text;
	struct tt_parts parts;
	char buf[8 * TT_LINE_MAX];
};

/*
 * An intact header of such rings, or NULL. *@start is then where they begin.
 * If there are only others, *@fault is set.
 */
const struct tt_lasting *tt_salvage_find(void **start, const char **fault);

/* NULL for want of memory. */
struct tt_salvage *tt_salvage_create(const struct tt_lasting *header);
void tt_salvage_free(struct tt_salvage *salvage);

#endif /* _TT_CRASH_SALVAGE_H */
