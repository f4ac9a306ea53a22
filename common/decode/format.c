// SPDX-License-Identifier: GPL-2.0
/*
 * Applying the format of a tt_record() to its arguments.
 *
 * A recorded format never reaches vsnprintf(), which would follow pointers that
 * are long stale, and is slow. Integers come out as the kernel would print them.
 */
#include <linux/ctype.h>
#include <linux/minmax.h>

#include "common/decode/digits.h"
#include "common/decode/format.h"

#define UNPRINTABLE	"<?>"
#define DIGITS		"0123456789abcdef"
#define UPPER_DIGITS	"0123456789ABCDEF"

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

static void pad(struct tt_line *line, char c, int count)
{
	size_t len = count;
	char *to;

	if (count <= 0)
		return;
	to = tt_line_take(line, &len);
	memset(to, c, len);
}

static void put_integer(struct tt_line *line, const struct spec *spec, char conversion, u64 arg)
{
	u64 value = tt_as_unsigned(arg, spec->unused);
	unsigned int flags = spec->flags;
	char digits[TT_MAX_DIGITS], *end;
	const char *prefix = "";
	int len, zeros, fill;

	switch (conversion) {
	case 'x':
	case 'X':
		end = tt_binary(digits, value, 4, conversion == 'x' ? DIGITS : UPPER_DIGITS);
		if (flags & ALTERNATE)
			prefix = conversion == 'x' ? "0x" : "0X";
		break;
	case 'o':
		end = tt_binary(digits, value, 3, DIGITS);
		if (flags & ALTERNATE && value)
			prefix = "0";
		break;
	default:
		if (conversion != 'u' && tt_as_signed(arg, spec->unused) < 0) {
			value = -(u64)tt_as_signed(arg, spec->unused);
			prefix = "-";
		} else if (conversion != 'u' && flags & (PLUS | SPACE)) {
			prefix = flags & PLUS ? "+" : " ";
		}
		end = tt_decimal(digits, value);
	}

	len = end - digits;
	zeros = max(spec->precision - len, 0);
	fill = spec->width - (int)strlen(prefix) - zeros - len;
	if (!(flags & (LEFT | ZEROS)))
		pad(line, ' ', fill);
	else if (!(flags & LEFT))
		zeros += max(fill, 0);
	tt_line_put(line, prefix, strlen(prefix));
	pad(line, '0', zeros);
	tt_line_put(line, digits, len);
	if (flags & LEFT)
		pad(line, ' ', fill);
}

/*
 * Only the %p forms that look at nothing but the pointer itself are printed. @start
 * is the conversion's %, and @ext follows its p. Returns the conversion's end.
 */
static const char *put_pointer(struct tt_line *line, const struct spec *spec,
			       const char *start, const char *ext, const u64 *arg)
{
	size_t len, room = line->end - line->pos;
	const char *end = ext;
	char fmt[24];

	while (isalnum(*end))
		end++;
	if (!arg || (end != ext && !strchr("xSsBeK", *ext)) ||
	    (size_t)(end - start) >= sizeof(fmt) || spec->unused != 32 ||
	    spec->width >= TT_LINE_MAX || spec->precision >= TT_LINE_MAX) {
		tt_line_put(line, UNPRINTABLE, strlen(UNPRINTABLE));
		return end;
	}

	if (end != ext && strchr("SsB", *ext) &&
	    line->event->word[0] < tt_unloaded_at(line->decoder->schema, *arg)) {
		/* As the kernel prints an address that has no name. */
		const struct spec bare = { .flags = spec->flags | ALTERNATE, .width = spec->width };

		put_integer(line, &bare, 'x', *arg);
		return end;
	}

	memcpy(fmt, start, end - start);
	fmt[end - start] = '\0';
	/* The NUL may land on line->end, which is kept for the newline. */
	len = line->decoder->pointer(line->decoder, line->pos, room + 1, fmt, *arg);
	tt_line_take(line, &len);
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
		tt_line_char(line, *start);
		return start + 1;
	}

	fmt = parse_spec(start + 1, &spec);
	conversion = *fmt;
	fmt += !!conversion;
	if (conversion == '%') {
		tt_line_char(line, '%');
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
		tt_line_char(line, *arg);
		pad(line, ' ', spec.flags & LEFT ? spec.width - 1 : 0);
		break;
	default:
		tt_line_put(line, UNPRINTABLE, strlen(UNPRINTABLE));
	}
	return fmt;
}

#define STRIDE	16

/* Copy up to STRIDE plain characters, and return how many. */
static __always_inline unsigned long copy_plain(char *to, const char *from)
{
	static const bool special[256] = { [0 ... 0x1f] = true, ['%'] = true, [0x7f ... 0xff] = true };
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
	char *pos = line->pos, *limit = line->end - STRIDE - TT_MAX_DIGITS;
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
		value = tt_as_unsigned(*arg, unused);
		if (*conversion == 'x') {
			pos = tt_binary(pos, value, 4, DIGITS);
		} else if (*conversion == 'u' ||
			   (*conversion == 'd' && tt_as_signed(*arg, unused) >= 0)) {
			pos = tt_decimal(pos, value);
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

void tt_format_pointers(const char *fmt, char style[TT_MAX_ARGS])
{
	struct spec spec;

	memset(style, 0, TT_MAX_ARGS);
	for (unsigned int n = 0; n < TT_MAX_ARGS && (fmt = strchr(fmt, '%')); fmt += !!*fmt) {
		fmt = parse_spec(fmt + 1, &spec);
		if (*fmt == 'p' && !spec.stars)
			style[n] = isalnum(fmt[1]) ? fmt[1] : 'p';
		n += *fmt == '%' ? 0 : 1 + spec.stars;
	}
}
