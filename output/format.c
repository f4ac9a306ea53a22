// SPDX-License-Identifier: GPL-2.0
/*
 * One event as one line of text.
 *
 * A recorded format never reaches vsnprintf(), which would follow pointers
 * that are long stale, and would spend most of the time in which the tracer is
 * frozen. Integers come out as the kernel's own would print them.
 */
#include <linux/bitops.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "ring/schema.h"
#include "lib/compat.h"
#include "output/format.h"
#include "probe/registry.h"

#define UNPRINTABLE	"<?>"
#define ELLIPSIS	"..."
#define MAX_DIGITS	22	/* 64 bits in octal, or in decimal with a sign */
#define ESCAPE_LEN	4	/* \xNN */

enum { LEFT = 1, PLUS = 2, SPACE = 4, ALTERNATE = 8, ZEROS = 16 };

/**
 * struct spec - one conversion of a format
 * @flags: LEFT and the others
 * @width: 0 if it has none
 * @precision: 0 if it has none; to the kernel, the two are the same
 * @unused: how many of the argument's top bits do not count
 * @stars: how many arguments a * would take
 */
struct spec {
	unsigned int flags;
	int width;
	int precision;
	unsigned int unused;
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
	size_t len = count;
	char *to;

	if (count <= 0)
		return;
	to = take(line, &len);
	memset(to, c, len);
}

static noinline void put_escape(struct tt_line *line, char c)
{
	char escape[ESCAPE_LEN] = { '\\', 'x', hex_asc_hi(c), hex_asc_lo(c) };

	put(line, escape, sizeof(escape));
	if (c == '\n')
		line->newline = line->pos;
}

static __always_inline void put_char(struct tt_line *line, char c)
{
	if (unlikely(tt_is_control(c)))
		put_escape(line, c);
	else if (likely(line->pos < line->end))
		*line->pos++ = c;
	else
		line->cut = true;
}

void tt_line_text(struct tt_line *line, const char *text, size_t len)
{
	while (len--)
		put_char(line, *text++);
}

#define TENS(t)	t "0" t "1" t "2" t "3" t "4" t "5" t "6" t "7" t "8" t "9"

static __always_inline char *two_digits(char *to, unsigned long value)
{
	static const char pairs[] = TENS("0") TENS("1") TENS("2") TENS("3") TENS("4")
				    TENS("5") TENS("6") TENS("7") TENS("8") TENS("9");

	memcpy(to, pairs + 2 * value, 2);
	return to + 2;
}

/* The digit writers write @value at @to, and return its end. */
static __always_inline char *decimal(char *to, u64 value)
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
		two_digits(pos -= 2, value % 100);
	/* Division is cheaper in 32 bits. */
	for (rest = value; rest >= 100; rest /= 100)
		two_digits(pos -= 2, rest - rest / 100 * 100);
	if (rest >= 10)
		two_digits(to, rest);
	else
		*to = '0' + rest;
	return end;
}

static __always_inline char *binary(char *to, u64 value, unsigned int shift, const char *digits)
{
	char *end = to + __fls(value | 1) / shift + 1, *pos = end;

	do {
		*--pos = digits[value & (BIT(shift) - 1)];
		value >>= shift;
	} while (value);
	return end;
}

static __always_inline u64 as_unsigned(u64 arg, unsigned int unused)
{
	return arg << unused >> unused;
}

static __always_inline s64 as_signed(u64 arg, unsigned int unused)
{
	return (s64)(arg << unused) >> unused;
}

static void put_integer(struct tt_line *line, const struct spec *spec, char conversion, u64 arg)
{
	u64 value = as_unsigned(arg, spec->unused);
	unsigned int flags = spec->flags;
	char digits[MAX_DIGITS], *end;
	const char *prefix = "";
	int len, zeros, fill;

	switch (conversion) {
	case 'x':
	case 'X':
		end = binary(digits, value, 4, conversion == 'x' ? hex_asc : hex_asc_upper);
		if (flags & ALTERNATE)
			prefix = conversion == 'x' ? "0x" : "0X";
		break;
	case 'o':
		end = binary(digits, value, 3, hex_asc);
		if (flags & ALTERNATE && value)
			prefix = "0";
		break;
	default:
		if (conversion != 'u' && as_signed(arg, spec->unused) < 0) {
			value = -(u64)as_signed(arg, spec->unused);
			prefix = "-";
		} else if (conversion != 'u' && flags & (PLUS | SPACE)) {
			prefix = flags & PLUS ? "+" : " ";
		}
		end = decimal(digits, value);
	}

	len = end - digits;
	zeros = max(spec->precision - len, 0);
	fill = spec->width - (int)strlen(prefix) - zeros - len;
	if (!(flags & (LEFT | ZEROS)))
		pad(line, ' ', fill);
	else if (!(flags & LEFT))
		zeros += max(fill, 0);
	put(line, prefix, strlen(prefix));
	pad(line, '0', zeros);
	put(line, digits, len);
	if (flags & LEFT)
		pad(line, ' ', fill);
}

/*
 * printk prints the %p forms that look only at the pointer itself. @start is
 * the conversion's %, and @ext follows its p. Returns the conversion's end.
 */
static const char *put_pointer(struct tt_line *line, const struct spec *spec,
			       const char *start, const char *ext, const u64 *arg)
{
	size_t len, room = line->end - line->pos;
	const char *end = ext;
	char fmt[24];

	while (isalnum(*end))
		end++;
	if (!arg || (end != ext && !strchr("xSsBeK", *ext)) || end - start >= sizeof(fmt) ||
	    spec->unused != 32 || spec->width >= TT_LINE_MAX || spec->precision >= TT_LINE_MAX) {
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

static const char *parse_number(const char *fmt, struct spec *spec, int *number)
{
	if (*fmt == '*') {
		spec->stars++;
		return fmt + 1;
	}
	for (; isdigit(*fmt); fmt++)
		*number = min(*number * 10 + *fmt - '0', TT_LINE_MAX);
	return fmt;
}

static unsigned int flag_of(char c)
{
	return c == '0' ? ZEROS : c == '-' ? LEFT : c == '#' ? ALTERNATE :
	       c == '+' ? PLUS : c == ' ' ? SPACE : 0;
}

/* Parse what stands between a % and its conversion character. */
static const char *parse_spec(const char *fmt, struct spec *spec)
{
	*spec = (struct spec) { .unused = 32 };

	for (; flag_of(*fmt); fmt++)
		spec->flags |= flag_of(*fmt);
	fmt = parse_number(fmt, spec, &spec->width);
	if (*fmt == '.')
		fmt = parse_number(fmt + 1, spec, &spec->precision);

	switch (*fmt) {
	case 'h':
		spec->unused = fmt[1] == 'h' ? 56 : 48;
		return fmt + 1 + (fmt[1] == 'h');
	case 'l':
		spec->unused = 0;
		return fmt + 1 + (fmt[1] == 'l');
	case 'L': case 'j': case 't': case 'z':
		spec->unused = 0;
		return fmt + 1;
	}
	return fmt;
}

/* The arguments that a format has not taken yet. */
struct args {
	const u64 *next;
	const u64 *end;
};

static const u64 *take_arg(struct args *args)
{
	return args->next < args->end ? args->next++ : NULL;
}

/* Append the conversion or the single character at @start, and return its end. */
static noinline const char *put_any(struct tt_line *line, const char *start, struct args *args)
{
	const char *fmt;
	struct spec spec;
	const u64 *arg;
	char conversion;

	if (*start != '%') {
		put_char(line, *start);
		return start + 1;
	}

	fmt = parse_spec(start + 1, &spec);
	conversion = *fmt;
	fmt += !!conversion;
	if (conversion == '%') {
		put_char(line, '%');
		return fmt;
	}

	/* What cannot be printed still takes its arguments, so that the rest line up. */
	for (arg = take_arg(args); spec.stars; spec.stars--, arg = NULL)
		take_arg(args);

	if (conversion == 'p')
		return put_pointer(line, &spec, start, fmt, arg);

	switch (arg ? conversion : 0) {
	case 'd': case 'i': case 'u': case 'x': case 'X': case 'o':
		put_integer(line, &spec, conversion, *arg);
		break;
	case 'c':
		pad(line, ' ', spec.flags & LEFT ? 0 : spec.width - 1);
		put_char(line, *arg);
		pad(line, ' ', spec.flags & LEFT ? spec.width - 1 : 0);
		break;
	default:
		put(line, UNPRINTABLE, strlen(UNPRINTABLE));
	}
	return fmt;
}

#define STRIDE	16

/* Copy up to STRIDE plain characters, and return how many. */
static __always_inline unsigned long copy_plain(char *to, const char *from)
{
	static const bool special[256] = { [0 ... 0x1f] = true, ['%'] = true, [0x7f] = true };
	unsigned long i;

#pragma GCC unroll 16
	for (i = 0; i < STRIDE; i++) {
		unsigned long c = (u8)from[i];

		OPTIMIZER_HIDE_VAR(c); /* or gcc widens it again for each use */
		if (special[c])
			break;
		to[i] = c;
	}
	return i;
}

/*
 * Append plain text and bare %d, %u and %x, with or without l or ll, which is
 * nearly all that a trace holds. Returns where the format stops being that easy.
 */
static __always_inline const char *
put_common(struct tt_line *line, const char *fmt, struct args *args)
{
	char *pos = line->pos, *limit = line->end - STRIDE - MAX_DIGITS;
	const u64 *arg = args->next;

	while (pos <= limit) {
		unsigned long len = copy_plain(pos, fmt);
		unsigned int unused = 32;
		const char *conversion;
		u64 value;

		pos += len;
		fmt += len;
		if (len == STRIDE)
			continue;
		if (*fmt != '%' || arg == args->end)
			break;

		conversion = fmt + 1;
		if (*conversion == 'l') {
			conversion += 1 + (conversion[1] == 'l');
			unused = 0;
		}
		value = as_unsigned(*arg, unused);
		if (*conversion == 'x') {
			pos = binary(pos, value, 4, hex_asc);
		} else if (*conversion == 'u' ||
			   (*conversion == 'd' && as_signed(*arg, unused) >= 0)) {
			pos = decimal(pos, value);
		} else {
			break;
		}
		fmt = conversion + 1;
		arg++;
	}

	line->pos = pos;
	args->next = arg;
	return fmt;
}

void tt_line_format(struct tt_line *line, const char *fmt, const u64 *args, unsigned int nargs)
{
	struct args left = { args, args + nargs };

	while (*(fmt = put_common(line, fmt, &left)))
		fmt = put_any(line, fmt, &left);
}

/* The text that follows the first @nwords words of an event. */
static const char *text_of(const struct tt_event *event, unsigned int nwords)
{
	return (const char *)&event->word[nwords];
}

static __always_inline u64 widen(const struct tt_event *event, struct tt_layout layout, int i)
{
	u32 half = event->half[2 + i];

	return layout.signs & BIT(i) ? (s64)(s32)half : half;
}

static void put_catalogued(struct tt_line *line, const struct tt_event *event)
{
	const struct tt_format *format = tt_catalog_get(tt_id_type(event->id));
	const u64 *args = &event->word[1];
	u64 widened[TT_MAX_ARGS];

	if (!format->layout.wide) {
		widened[0] = widen(event, format->layout, 0);
		widened[1] = widen(event, format->layout, 1);
		widened[2] = widen(event, format->layout, 2);
		widened[3] = widen(event, format->layout, 3);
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
	char *end = decimal(buf, event->word[0]);

	memcpy(end, " [C0", 4);
	end = event->cpu < 100 ? two_digits(end + 3, event->cpu) : decimal(end + 3, event->cpu);
	memcpy(end, "] ", 2);
	line.pos = end + 2;

	end = finish(&line, event);
	*end++ = '\n';
	return end - buf;
}
