/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_PARSE_SCAN_H
#define _TT_PARSE_SCAN_H

#include <linux/compiler.h>
#include <linux/types.h>

/* What separates words. As in kprobe_events, a line may end in a carriage return. */
#define TT_BLANKS	" \t\r\v\f"

/**
 * struct tt_scan - a place in a line
 * @pos: the next byte; after a refusal, the byte that is at fault
 * @reason: why the line was refused
 *
 * A function here that returns an int either moves @pos past what it has read
 * and returns 0, or refuses the line and returns a negative errno. Its @what
 * names the expected thing for the refusal, as in "an offset".
 */
struct tt_scan {
	const char *pos;
	char reason[200];
};

/* Refuse the line, for a fault at @at. Returns @err. */
__printf(4, 5)
int tt_scan_refuse(struct tt_scan *s, const char *at, int err, const char *fmt, ...);
int tt_scan_expected(struct tt_scan *s, const char *what);

/* Pass blanks, and tell whether anything follows. */
bool tt_scan_more(struct tt_scan *s);

/* Pass @text if it comes next; as a word, only if it is not part of a longer name. */
bool tt_scan_text(struct tt_scan *s, const char *text);
bool tt_scan_word(struct tt_scan *s, const char *word);

/* Whether a blank or the end of the line comes next. */
bool tt_scan_at_gap(const struct tt_scan *s);
int tt_scan_gap(struct tt_scan *s);

/* How many letters, digits and underscores @text starts with. */
size_t tt_name_length(const char *text);

/* The length of the "string" that @text starts with, up to its closing quote or the line's end. */
size_t tt_string_length(const char *text);

/* @symbol without any "MODULE:" or "SYSTEM:". */
const char *tt_unqualified(const char *symbol);

/* How much of @text a message should quote. */
int tt_quote_length(const char *text);

/* Copy a name into @name: one of letters, digits and underscores, or else the next @len bytes. */
int tt_scan_name(struct tt_scan *s, const char *what, char *name, size_t max_len);
int tt_scan_copy_name(struct tt_scan *s, const char *what, size_t len, char *name, size_t max_len);

/* Decimal, hexadecimal or octal, as in C. The caller of the second has read the sign. */
int tt_scan_number(struct tt_scan *s, const char *what, u64 *number);
int tt_scan_signed(struct tt_scan *s, const char *what, bool negative, s64 *number);

/* A decimal number, with or without a fraction, and a unit. The result fits in an s64. */
int tt_scan_duration(struct tt_scan *s, u64 *ns);

#endif /* _TT_PARSE_SCAN_H */
