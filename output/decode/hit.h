/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_OUTPUT_HIT_H
#define _TT_OUTPUT_HIT_H

#include "output/decode/line.h"

/* Append the line's event, a probe's hit. Returns false if its words do not fit @entry. */
bool tt_line_hit(struct tt_line *line, const struct tt_entry *entry);
bool tt_hit_has_addresses(const struct tt_entry *entry);

#endif /* _TT_OUTPUT_HIT_H */
