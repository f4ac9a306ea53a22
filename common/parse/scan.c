// SPDX-License-Identifier: GPL-2.0
/* The words of a probe definition: names, numbers and durations. */
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/overflow.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "common/parse/scan.h"

#define QUOTE_MAX	40

int tt_scan_refuse(struct tt_scan *s, const char *at, int err, const char *fmt, ...)
{
	va_list args;

	s->pos = at;
	va_start(args, fmt);
	vsnprintf(s->reason, sizeof(s->reason), fmt, args);
	va_end(args);
	return err;
}

/* The kernel's ctype is Latin-1, in which some bytes of UTF-8 would be letters. */
size_t tt_name_length(const char *text)
{
	size_t len = 0;

	while (isascii(text[len]) && (isalnum(text[len]) || text[len] == '_'))
		len++;
	return len;
}

size_t tt_string_length(const char *text)
{
	size_t len = 1;

	while (text[len] && text[len] != '"')
		len += text[len] == '\\' && text[len + 1] ? 2 : 1;
	return len + !!text[len];
}

const char *tt_unqualified(const char *symbol)
{
	const char *colon = strchr(symbol, ':');

	return colon ? colon + 1 : symbol;
}

int tt_quote_length(const char *text)
{
	return min_t(size_t, tt_name_length(text) ?: strcspn(text, TT_BLANKS), QUOTE_MAX);
}

int tt_scan_expected(struct tt_scan *s, const char *what)
{
	if (tt_scan_at_gap(s))
		return tt_scan_refuse(s, s->pos, -EINVAL, "%s is missing", what);
	return tt_scan_refuse(s, s->pos, -EINVAL, "expected %s, not \"%.*s\"",
			      what, tt_quote_length(s->pos), s->pos);
}

bool tt_scan_more(struct tt_scan *s)
{
	s->pos += strspn(s->pos, TT_BLANKS);
	return *s->pos;
}

bool tt_scan_text(struct tt_scan *s, const char *text)
{
	size_t len = str_has_prefix(s->pos, text);

	s->pos += len;
	return len;
}

bool tt_scan_word(struct tt_scan *s, const char *word)
{
	size_t len = str_has_prefix(s->pos, word);

	if (!len || tt_name_length(s->pos + len))
		return false;
	s->pos += len;
	return true;
}

bool tt_scan_at_gap(const struct tt_scan *s)
{
	return !*s->pos || strchr(TT_BLANKS, *s->pos);
}

int tt_scan_gap(struct tt_scan *s)
{
	return tt_scan_at_gap(s) ? 0 : tt_scan_expected(s, "a space");
}

int tt_scan_copy_name(struct tt_scan *s, const char *what, size_t len, char *name, size_t max_len)
{
	if (!len || isdigit(*s->pos))
		return tt_scan_expected(s, what);
	if (len > max_len)
		return tt_scan_refuse(s, s->pos, -E2BIG, "%s has at most %zu characters",
				      what, max_len);
	memcpy(name, s->pos, len);
	name[len] = '\0';
	s->pos += len;
	return 0;
}

int tt_scan_name(struct tt_scan *s, const char *what, char *name, size_t max_len)
{
	return tt_scan_copy_name(s, what, tt_name_length(s->pos), name, max_len);
}

/* Convert the next @len bytes. */
static int scan_digits(struct tt_scan *s, const char *what, size_t len,
		       unsigned int base, u64 *number)
{
	char digits[32];
	int err = -ERANGE;

	if (!isdigit(*s->pos))
		return tt_scan_expected(s, what);
	if (len < sizeof(digits)) {
		memcpy(digits, s->pos, len);
		digits[len] = '\0';
		err = kstrtoull(digits, base, number);
	}
	if (err == -ERANGE)
		return tt_scan_refuse(s, s->pos, err, "the number does not fit in 64 bits");
	if (err)
		return tt_scan_expected(s, what);
	s->pos += len;
	return 0;
}

int tt_scan_number(struct tt_scan *s, const char *what, u64 *number)
{
	return scan_digits(s, what, tt_name_length(s->pos), 0, number);
}

int tt_scan_signed(struct tt_scan *s, const char *what, bool negative, s64 *number)
{
	const char *start = s->pos;
	u64 magnitude = 0;
	int err;

	err = tt_scan_number(s, what, &magnitude);
	if (err)
		return err;
	if (magnitude > (u64)S64_MAX + negative)
		return tt_scan_refuse(s, start, -ERANGE,
				      "the number does not fit in 64 bits with a sign");
	*number = negative ? -magnitude : magnitude;
	return 0;
}

int tt_scan_duration(struct tt_scan *s, u64 *ns)
{
	static const char digits[] = "0123456789";
	const char *start = s->pos, *fraction;
	u64 whole = 0, unit, part = 0;
	int err;

	err = scan_digits(s, "a duration", strspn(s->pos, digits), 10, &whole);
	if (err)
		return err;
	tt_scan_text(s, ".");
	fraction = s->pos;
	s->pos += strspn(s->pos, digits);

	if (tt_scan_word(s, "ns"))
		unit = 1;
	else if (tt_scan_word(s, "us"))
		unit = NSEC_PER_USEC;
	else if (tt_scan_word(s, "ms"))
		unit = NSEC_PER_MSEC;
	else if (tt_scan_word(s, "s"))
		unit = NSEC_PER_SEC;
	else if (s->pos == start + 1 && !whole && !tt_name_length(s->pos))
		unit = 1; /* 0 is the same in every unit */
	else
		return tt_scan_refuse(s, s->pos, -EINVAL, "a duration ends in ns, us, ms or s");

	for (u64 place = unit / 10; isdigit(*fraction); fraction++, place /= 10) {
		if (!place && *fraction != '0')
			return tt_scan_refuse(s, fraction, -EINVAL,
					      "a duration is a whole number of ns");
		part += (*fraction - '0') * place;
	}
	if (check_mul_overflow(whole, unit, ns) || *ns > S64_MAX - part)
		return tt_scan_refuse(s, start, -ERANGE, "the duration is too long");
	*ns += part;
	return 0;
}
