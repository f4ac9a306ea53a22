// SPDX-License-Identifier: GPL-2.0
/*
 * One event as one line of text.
 *
 * A recorded format never reaches vsnprintf(), which would follow pointers
 * that are long stale, and would spend most of the time in which the tracer is
 * frozen. Integers come out as the kernel's own would print them.
 */
#include <linux/ctype.h>
#include <linux/kallsyms.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "catalog.h"
#include "format.h"
#include "parts.h"

#define UNPRINTABLE	"<?>"
#define ELLIPSIS	"..."
#define MAX_DIGITS	22	/* 64 bits in octal */
#define ESCAPE_LEN	4	/* \xNN */

enum { LEFT = 1, PLUS = 2, SPACE = 4, ALTERNATE = 8, ZEROS = 16 };

/**
 * struct spec - one conversion of a format
 * @flags: LEFT and the others
 * @width: 0 if it has none
 * @precision: 0 if it has none; to the kernel, the two are the same
 * @bits: how much of the argument counts
 * @stars: how many arguments a * would take
 */
struct spec {
	unsigned int flags;
	int width;
	int precision;
	unsigned int bits;
	unsigned int stars;
};

/* Take up to *@len bytes of the line's room, and return where they start. */
static __always_inline char *take(struct tt_line *line, size_t *len)
{
	char *start = line->pos;

	if (unlikely(*len > line->end - start)) {
		*len = line->end - start;
		line->cut = true;
	}
	line->pos += *len;
	return start;
}

static void put(struct tt_line *line, const char *bytes, size_t len)
{
	char *to = take(line, &len);

	memcpy(to, bytes, len);
}

static void pad(struct tt_line *line, char c, int count)
{
	size_t len = max(count, 0);
	char *to = take(line, &len);

	memset(to, c, len);
}

static void put_char(struct tt_line *line, char c)
{
	char escape[ESCAPE_LEN] = { '\\', 'x', hex_asc_hi(c), hex_asc_lo(c) };

	if (!tt_is_control(c)) {
		put(line, &c, 1);
		return;
	}
	put(line, escape, sizeof(escape));
	if (c == '\n')
		line->newline = line->pos;
}

void tt_line_text(struct tt_line *line, const char *text, size_t len)
{
	while (len--)
		put_char(line, *text++);
}

#define TENS(t) t "0" t "1" t "2" t "3" t "4" t "5" t "6" t "7" t "8" t "9"

/* Write @value so that it ends at @end, and return where it starts. */
static __always_inline char *decimal(char *end, u64 value)
{
	static const char pairs[] = TENS("0") TENS("1") TENS("2") TENS("3") TENS("4")
				    TENS("5") TENS("6") TENS("7") TENS("8") TENS("9");

	for (; value >= 100; value /= 100) {
		end -= 2;
		memcpy(end, &pairs[2 * (value % 100)], 2);
	}
	memcpy(end - 2, &pairs[2 * value], 2);
	return end - 1 - (value >= 10);
}

static __always_inline char *binary(char *end, u64 value, unsigned int shift, const char *digits)
{
	do {
		*--end = digits[value & (BIT(shift) - 1)];
		value >>= shift;
	} while (value);
	return end;
}

static noinline void put_padded(struct tt_line *line, const struct spec *spec,
				const char *prefix, const char *digits, int len)
{
	int zeros = max(spec->precision - len, 0);
	int fill = spec->width - (int)strlen(prefix) - zeros - len;

	if (!(spec->flags & (LEFT | ZEROS)))
		pad(line, ' ', fill);
	put(line, prefix, strlen(prefix));
	if ((spec->flags & (LEFT | ZEROS)) == ZEROS)
		pad(line, '0', fill);
	pad(line, '0', zeros);
	put(line, digits, len);
	if (spec->flags & LEFT)
		pad(line, ' ', fill);
}

static __always_inline void
put_integer(struct tt_line *line, const struct spec *spec, char conversion, u64 arg)
{
	unsigned int unused = 64 - spec->bits, flags = spec->flags;
	char buf[2 * MAX_DIGITS], *end = buf + MAX_DIGITS, *digits;
	u64 value = arg << unused >> unused;
	const char *prefix = "";

	switch (conversion) {
	case 'x':
		digits = binary(end, value, 4, hex_asc);
		if (flags & ALTERNATE)
			prefix = "0x";
		break;
	case 'X':
		digits = binary(end, value, 4, hex_asc_upper);
		if (flags & ALTERNATE)
			prefix = "0X";
		break;
	case 'o':
		digits = binary(end, value, 3, hex_asc);
		if (flags & ALTERNATE && value)
			prefix = "0";
		break;
	case 'u':
		digits = decimal(end, value);
		break;
	default:
		if ((s64)(arg << unused) < 0) {
			value = -(u64)((s64)(arg << unused) >> unused);
			prefix = "-";
		} else if (flags & (PLUS | SPACE)) {
			prefix = flags & PLUS ? "+" : " ";
		}
		digits = decimal(end, value);
	}

	if (*prefix || spec->width || spec->precision || line->end - line->pos < MAX_DIGITS) {
		put_padded(line, spec, prefix, digits, end - digits);
	} else {
		/* A copy of a fixed size is a few moves; the surplus is written over. */
		memcpy(line->pos, digits, MAX_DIGITS);
		line->pos += end - digits;
	}
}

/*
 * printk prints the %p forms that look only at the pointer itself. @start is
 * the conversion's %, and @ext follows its p. Returns the conversion's end.
 */
static noinline const char *put_pointer(struct tt_line *line, const struct spec *spec,
					const char *start, const char *ext, const u64 *arg)
{
	size_t len, room = line->end - line->pos;
	const char *end = ext;
	char fmt[24];

	while (isalnum(*end))
		end++;
	if (!arg || (end != ext && !strchr("xSsBeK", *ext)) || end - start >= sizeof(fmt) ||
	    spec->width >= TT_LINE_MAX || spec->precision >= TT_LINE_MAX) {
		put(line, UNPRINTABLE, strlen(UNPRINTABLE));
		return end;
	}

	memcpy(fmt, start, end - start);
	fmt[end - start] = '\0';
	/* The NUL may land on line->end, which is kept for the newline. */
	len = snprintf(line->pos, room + 1, fmt, (void *)(unsigned long)*arg);
	take(line, &len);
	return end;
}

static __always_inline const char *parse_number(const char *fmt, struct spec *spec, int *number)
{
	if (*fmt == '*') {
		spec->stars++;
		return fmt + 1;
	}
	for (; isdigit(*fmt); fmt++)
		*number = min(*number * 10 + *fmt - '0', TT_LINE_MAX);
	return fmt;
}

/* Parse what stands between a % and its conversion character. */
static __always_inline const char *parse_spec(const char *fmt, struct spec *spec)
{
	*spec = (struct spec) { .bits = 32 };

	if (*fmt <= '9') {
		static const char flags[] = "-+ #0"; /* in the order of their bits */
		const char *flag;

		for (; *fmt && (flag = strchr(flags, *fmt)); fmt++)
			spec->flags |= BIT(flag - flags);
		fmt = parse_number(fmt, spec, &spec->width);
		if (*fmt == '.')
			fmt = parse_number(fmt + 1, spec, &spec->precision);
	}

	switch (*fmt) {
	case 'h':
		spec->bits = fmt[1] == 'h' ? 8 : 16;
		return fmt + 1 + (fmt[1] == 'h');
	case 'l':
		spec->bits = 64;
		return fmt + 1 + (fmt[1] == 'l');
	case 'L': case 'j': case 't': case 'z':
		spec->bits = 64;
		return fmt + 1;
	}
	return fmt;
}

/* Copy the format's plain text, and return where it stops being plain. */
static __always_inline const char *put_plain(struct tt_line *line, const char *fmt)
{
	char *pos = line->pos, *end = line->end;

	while (!tt_is_control(*fmt) && *fmt != '%' && pos < end)
		*pos++ = *fmt++;
	line->pos = pos;
	return fmt;
}

void tt_line_format(struct tt_line *line, const char *fmt, const u64 *args, unsigned int nargs)
{
	unsigned int next = 0;

	while (*(fmt = put_plain(line, fmt))) {
		const char *start = fmt;
		struct spec spec;
		const u64 *arg;
		char conversion;

		if (*fmt != '%') {
			put_char(line, *fmt++);
			continue;
		}

		fmt = parse_spec(fmt + 1, &spec);
		conversion = *fmt;
		fmt += !!conversion;
		if (conversion == '%') {
			put_char(line, '%');
			continue;
		}

		/* What cannot be printed still takes its arguments, so the rest line up. */
		next += spec.stars;
		arg = next < nargs && !spec.stars ? &args[next] : NULL;
		next++;

		switch (conversion) {
		case 'd': case 'i': case 'u': case 'x': case 'X': case 'o':
			if (!arg)
				break;
			put_integer(line, &spec, conversion, *arg);
			continue;
		case 'c':
			if (!arg)
				break;
			pad(line, ' ', spec.flags & LEFT ? 0 : spec.width - 1);
			put_char(line, *arg);
			pad(line, ' ', spec.flags & LEFT ? spec.width - 1 : 0);
			continue;
		case 'p':
			fmt = put_pointer(line, &spec, start, fmt, arg);
			continue;
		}
		put(line, UNPRINTABLE, strlen(UNPRINTABLE));
	}
}

/* The text that follows the first @nwords words of an event. */
static const char *text_of(const struct tt_event *event, unsigned int nwords)
{
	return (const char *)&event->word[nwords];
}

static void put_catalogued(struct tt_line *line, const struct tt_event *event)
{
	const struct tt_format *format = tt_catalog_get(tt_id_type(event->id));
	const u64 *args = &event->word[1];
	u64 widened[TT_MAX_ARGS];
	unsigned int i;

	if (!format->layout.wide) {
		for (i = 0; i < TT_MAX_ARGS; i++) {
			u32 half = event->half[2 + i];

			widened[i] = format->layout.signs & BIT(i) ? (s64)(s32)half : half;
		}
		args = widened;
	}
	tt_line_format(line, format->text, args, format->layout.nargs);
	line->cut |= format->len == TT_MAX_TEXT;
}

/* Append the message, settle the line's end, and return where that is. */
static char *finish(struct tt_line *line, const struct tt_event *event)
{
	const char *text;

	switch (tt_id_type(event->id)) {
	case TT_TYPE_TEXT:
		text = text_of(event, 1);
		tt_line_text(line, text, strlen(text));
		break;
	case TT_TYPE_COPY:
		text = text_of(event, sizeof(event->copy) / sizeof(u64));
		tt_line_format(line, text, event->copy.arg, event->copy.layout.nargs);
		line->cut |= strlen(text) == TT_MAX_TEXT;
		break;
	case TT_TYPE_PROBE:
		tt_probe_format(line, event);
		break;
	default:
		put_catalogued(line, event);
	}

	if (unlikely(line->cut)) {
		line->pos = min(line->pos, line->end - strlen(ELLIPSIS));
		put(line, ELLIPSIS, strlen(ELLIPSIS));
	} else if (line->newline == line->pos) {
		line->pos -= ESCAPE_LEN;
	}
	return line->pos;
}

/* The message alone, with a NUL, in @size bytes (at least 4). Returns its length. */
size_t tt_format_message(const struct tt_event *event, char *buf, size_t size)
{
	struct tt_line line = { .pos = buf, .end = buf + size - 1 };
	char *end = finish(&line, event);

	*end = '\0';
	return end - buf;
}

/* The whole line, with a newline but no NUL, in @size bytes (at least 64). */
size_t tt_format_event(const struct tt_event *event, char *buf, size_t size)
{
	struct tt_line line = { .end = buf + size - 1 };
	char tmp[4 * MAX_DIGITS], *end = tmp + 2 * MAX_DIGITS, *start;

	/* "TICKS [CNN] ", built from its end. */
	memcpy(end - 2, "] ", 2);
	start = decimal(end - 2, event->cpu);
	if (event->cpu < 10)
		*--start = '0';
	start -= 3;
	memcpy(start, " [C", 3);
	start = decimal(start, event->word[0]);
	memcpy(buf, start, 2 * MAX_DIGITS - 4);
	line.pos = buf + (end - start);

	end = finish(&line, event);
	*end++ = '\n';
	return end - buf;
}
