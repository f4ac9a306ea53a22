/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_READER_H
#define _TT_READER_H

#include <linux/sizes.h>

#include "output/text.h"

/**
 * struct tt_reader - one pass through the frozen trace, in process context
 * @text: the place in the trace, at its start after tt_reader_open()
 * @own_view: its view, if it does not share the other readers'
 * @buf: for its lines
 */
struct tt_reader {
	struct tt_text *text;
	struct tt_view *own_view;
	char buf[SZ_32K - 2 * sizeof(void *)];
};

struct tt_reader *tt_reader_open(void);
struct tt_reader *tt_reader_open_untrimmed(void);
void tt_reader_close(struct tt_reader *reader, bool finished);
int tt_clear(void);

#endif /* _TT_READER_H */
