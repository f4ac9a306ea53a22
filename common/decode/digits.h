/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Numbers as digits. Nothing is recorded while the trace is being read, and
 * these are several times quicker than snprintf(). Each writes @value at @to,
 * and returns the end of what it wrote.
 */
#ifndef _TT_DECODE_DIGITS_H
#define _TT_DECODE_DIGITS_H

#include <linux/bitops.h>
#include <linux/string.h>

#define TT_MAX_DIGITS	22	/* 64 bits in octal, or in decimal with a sign */

#define TENS(t)	t "0" t "1" t "2" t "3" t "4" t "5" t "6" t "7" t "8" t "9"

static __always_inline char *tt_two_digits(char *to, unsigned long value)
{
	static const char pairs[] = TENS("0") TENS("1") TENS("2") TENS("3") TENS("4")
				    TENS("5") TENS("6") TENS("7") TENS("8") TENS("9");

	memcpy(to, pairs + 2 * value, 2);
	return to + 2;
}

static __always_inline char *tt_decimal(char *to, u64 value)
{
	static const u64 powers[] = {
		1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000, 1000000000,
		10000000000, 100000000000, 1000000000000, 10000000000000, 100000000000000,
		1000000000000000, 10000000000000000, 100000000000000000, 1000000000000000000,
		10000000000000000000U,
	};
	/* 77/256 is near enough to log10(2) to be at most one digit short. */
	unsigned long len = (__fls(value | 1) + 1) * 77 >> 8;
	char *end = to + len + ((value | 1) >= *(powers + len)), *pos = end;
	u32 rest;

	for (; value >> 32; value /= 100)
		tt_two_digits(pos -= 2, value % 100);
	/* Division is cheaper in 32 bits. */
	for (rest = value; rest >= 100; rest /= 100)
		tt_two_digits(pos -= 2, rest - rest / 100 * 100);
	if (rest >= 10)
		tt_two_digits(to, rest);
	else
		*to = '0' + rest;
	return end;
}

/* In base 2 to the power of @shift. */
static __always_inline char *tt_binary(char *to, u64 value, unsigned int shift, const char *digits)
{
	char *end = to + __fls(value | 1) / shift + 1, *pos = end;

	do {
		*--pos = digits[value & (BIT(shift) - 1)];
		value >>= shift;
	} while (value);
	return end;
}

/* @arg without its @unused top bits. */
static __always_inline u64 tt_as_unsigned(u64 arg, unsigned int unused)
{
	return arg << unused >> unused;
}

static __always_inline s64 tt_as_signed(u64 arg, unsigned int unused)
{
	return (s64)(arg << unused) >> unused;
}

#endif /* _TT_DECODE_DIGITS_H */
