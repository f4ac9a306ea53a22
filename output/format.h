/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_FORMAT_H
#define _TT_FORMAT_H

#include "ring/event.h"

/* The longest line of a trace, with its newline. */
#define TT_LINE_MAX	4096

/**
 * struct tt_line - one line of text in the making
 * @pos: where the next byte goes
 * @end: where the room ends; what does not fit is lost, and sets @cut
 * @newline: the end of the latest escaped newline, to drop it if it is last
 * @cut: something did not fit
 *
 * None of the functions that append to a line allocates, locks or sleeps.
 */
struct tt_line {
	char *pos;
	char *end;
	char *newline;
	bool cut;
};

static __always_inline bool tt_is_control(unsigned char c)
{
	return c < ' ' || c == 0x7f;
}

/* Append @len bytes, with control characters as \xNN. */
void tt_line_text(struct tt_line *line, const char *text, size_t len);

/* Append @fmt as tt_record() means it: integers, %c and pointers, but no %s. */
void tt_line_format(struct tt_line *line, const char *fmt,
		    const u64 *args, unsigned int nargs);

size_t tt_format_message(const struct tt_event *event, char *buf, size_t size);
size_t tt_format_event(const struct tt_event *event, char *buf, size_t size);

#endif /* _TT_FORMAT_H */
