/* SPDX-License-Identifier: GPL-2.0 */
/* One line of text in the making. What does not fit is lost, and the line is marked as cut. */
#ifndef _TT_OUTPUT_LINE_H
#define _TT_OUTPUT_LINE_H

#include <linux/compiler.h>
#include <linux/string.h>

#include "output/decode/decode.h"

#define TT_ESCAPE_LEN	4	/* \xNN */

/**
 * struct tt_line - a line
 * @pos: where the next byte goes
 * @end: where the room ends
 * @newline: the end of the latest escaped newline, so that it can be dropped if it is last
 * @cut: something did not fit
 * @decoder: for the pointers in the line
 * @event: the event that the line is for
 */
struct tt_line {
	char *pos;
	char *end;
	char *newline;
	bool cut;
	const struct tt_decoder *decoder;
	const struct tt_event *event;
};

static __always_inline bool tt_is_control(unsigned char c)
{
	return c < ' ' || c == 0x7f;
}

/* Take up to *@len bytes of the line's room, and return where they start. */
static __always_inline char *tt_line_take(struct tt_line *line, size_t *len)
{
	char *start = line->pos;

	if (unlikely(*len > (size_t)(line->end - start))) {
		*len = line->end - start;
		line->cut = true;
	}
	line->pos += *len;
	return start;
}

/* Append bytes as they are. */
static inline void tt_line_put(struct tt_line *line, const char *bytes, size_t len)
{
	char *to = tt_line_take(line, &len);

	memcpy(to, bytes, len);
}

static inline void tt_line_escape(struct tt_line *line, unsigned char c)
{
	static const char digits[] = "0123456789abcdef";
	char escape[TT_ESCAPE_LEN] = { '\\', 'x', digits[c >> 4], digits[c & 15] };

	tt_line_put(line, escape, sizeof(escape));
	if (c == '\n')
		line->newline = line->pos;
}

/* Append a character, or \xNN for a control character. */
static __always_inline void tt_line_char(struct tt_line *line, char c)
{
	if (unlikely(tt_is_control(c)))
		tt_line_escape(line, c);
	else if (likely(line->pos < line->end))
		*line->pos++ = c;
	else
		line->cut = true;
}

static inline void tt_line_text(struct tt_line *line, const char *text, size_t len)
{
	while (len--)
		tt_line_char(line, *text++);
}

#endif /* _TT_OUTPUT_LINE_H */
