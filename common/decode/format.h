/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_DECODE_FORMAT_H
#define _TT_DECODE_FORMAT_H

#include "common/decode/line.h"

/* Append @fmt as tt_record() means it: integers, %c and pointers, but no %s. */
void tt_line_format(struct tt_line *line, const char *fmt, const u64 *args, unsigned int nargs);

/* For each argument that @fmt prints as a pointer, the letter after its %p, or 'p'; else 0. */
void tt_format_pointers(const char *fmt, char style[TT_MAX_ARGS]);

#endif /* _TT_DECODE_FORMAT_H */
