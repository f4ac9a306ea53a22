/* SPDX-License-Identifier: GPL-2.0 */
/* One line of text in the making. What does not fit is lost, and the line is marked as cut. */
#ifndef _TT_DECODE_LINE_H
#define _TT_DECODE_LINE_H

#include <linux/compiler.h>
#include <linux/string.h>

#include "common/decode/decode.h"

#define TT_ESCAPE_LEN	4	/* \xNN */

/**
 * struct tt_line - a line
 * @start: its first byte
 * @pos: where the next byte goes
 * @end: where the room ends
 * @newline: the end of the latest escaped newline, so that it can be dropped if it is last
 * @cut: something did not fit
 * @decoder: for the pointers in the line
 * @event: the event that the line is for
 */
struct tt_line {
	char *start;
	char *pos;
	char *end;
	char *newline;
	bool cut;
	const struct tt_decoder *decoder;
	const struct tt_event *event;
};

static __always_inline bool tt_is_plain(unsigned char c)
{
	return c >= ' ' && c <= '~';
}

/* Would this code point command a terminal, end a line, or turn the text's direction? */
static inline bool tt_is_control(u32 c)
{
	return c < ' ' || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) ||
	       (c >= 0x2066 && c <= 0x2069);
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

/*
 * Append a byte that is not plain. It may complete a control character in UTF-8,
 * whose earlier bytes are then taken back to be escaped too. A byte that continues
 * no character stands for itself, as it would on an 8-bit terminal.
 */
static inline void tt_line_byte(struct tt_line *line, u8 c)
{
	u8 bytes[4] = { [3] = c }, *first = &bytes[3];
	const char *back = line->pos;
	unsigned int len, full;
	u32 code;

	while ((*first & 0xc0) == 0x80 && first > bytes && back > line->start)
		*--first = *--back;
	len = bytes + 4 - first;
	full = *first >= 0xf0 ? 4 : *first >= 0xe0 ? 3 : *first >= 0xc0 ? 2 : 1;
	if (len > full) {
		first = &bytes[3];
		len = 1;
		full = 1;
	}
	code = len == 1 ? c : *first & 0x7f >> len;
	for (unsigned int i = 1; i < len; i++)
		code = code << 6 | (first[i] & 0x3f);

	if (len < full || !tt_is_control(code))
		return tt_line_put(line, (const char *)&c, 1);
	for (line->pos -= len - 1; len--; first++)
		tt_line_escape(line, *first);
}

/* Append a byte of text. Each byte of a control character becomes \xNN. */
static __always_inline void tt_line_char(struct tt_line *line, char c)
{
	if (unlikely(!tt_is_plain(c)))
		tt_line_byte(line, c);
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

#endif /* _TT_DECODE_LINE_H */
