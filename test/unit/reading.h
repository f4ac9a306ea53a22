/* SPDX-License-Identifier: GPL-2.0 */
/* What the tests that read a trace share. */
#ifndef _READING_H
#define _READING_H

#include "output/reader.h"
#include "read/share.h"

static inline void close_reader(struct tt_reader *reader, bool finished)
{
	tt_read_leave(reader->trace, finished);
	tt_reader_free(reader);
}

#endif /* _READING_H */
