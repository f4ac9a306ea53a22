/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_OUTPUT_FORMAT_H
#define _TT_OUTPUT_FORMAT_H

#include "output/decode/line.h"

/* Append @fmt as tt_record() means it: integers, %c and pointers, but no %s. */
void tt_line_format(struct tt_line *line, const char *fmt, const u64 *args, unsigned int nargs);
bool tt_format_has_pointers(const char *fmt);

#endif /* _TT_OUTPUT_FORMAT_H */
