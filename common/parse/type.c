// SPDX-License-Identifier: GPL-2.0
/* The TYPE of an argument. */
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "common/parse/parse.h"

#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define NATIVE_ORDER	"be"
#define FOREIGN_ORDER	"le"
#else
#define NATIVE_ORDER	"le"
#define FOREIGN_ORDER	"be"
#endif

/* u16, s32be, x64le and the like. */
static bool scan_integer_type(struct tt_scan *s, struct tt_arg *arg)
{
	static const char letters[] = {
		[TT_AS_UNSIGNED] = 'u', [TT_AS_SIGNED] = 's', [TT_AS_HEX] = 'x',
	};
	static const char * const bits[] = { "8", "16", "32", "64" };
	const char *letter = memchr(letters, *s->pos, sizeof(letters));

	for (size_t i = 0; letter && i < ARRAY_SIZE(bits); i++) {
		struct tt_scan ahead = { .pos = s->pos + 1 };
		bool is_foreign;

		if (!tt_scan_text(&ahead, bits[i]))
			continue;
		is_foreign = i && tt_scan_text(&ahead, FOREIGN_ORDER);
		if (i && !is_foreign)
			tt_scan_text(&ahead, NATIVE_ORDER);
		if (tt_name_length(ahead.pos))
			return false;
		s->pos = ahead.pos;
		arg->field.style = letter - letters;
		arg->size = BIT(i);
		arg->conversion = is_foreign ? TT_SWAP_BYTES : TT_AS_IT_IS;
		return true;
	}
	return false;
}

static bool scan_named_type(struct tt_scan *s, struct tt_arg *arg)
{
	static const struct {
		const char *name;
		u8 style;
		u8 size;
	} types[] = {
		{ "errno32", TT_AS_ERRNO, 4 }, { "errno64", TT_AS_ERRNO, 8 },
		{ "errptr", TT_AS_ERR_PTR, 8 }, { "errval", TT_AS_ERR_VALUE, 8 },
		{ "symbol", TT_AS_SYMBOL, 8 }, { "char", TT_AS_CHAR, 1 },
		{ "string", TT_AS_STRING, 8 },
	};

	/* An error in memory is an int. In a register it may be an int or a long. */
	if (tt_scan_word(s, "errno")) {
		arg->field.style = arg->nderefs ? TT_AS_ERRNO : TT_AS_ANY_ERRNO;
		arg->size = arg->nderefs ? 4 : 8;
		return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		if (tt_scan_word(s, types[i].name)) {
			arg->field.style = types[i].style;
			arg->size = types[i].size;
			return true;
		}
	}
	return false;
}

static int scan_part(struct tt_scan *s, const char *opening, const char *what, u64 *number)
{
	return tt_scan_text(s, opening) ? tt_scan_number(s, what, number) :
					  tt_scan_expected(s, opening);
}

/* bWIDTH@OFFSET/SIZE as in kprobe_events, which an s or an x may come before. */
static int parse_bitfield(struct tt_scan *s, struct tt_arg *arg)
{
	u64 width = 0, shift = 0, bits = 0;
	const char *start = s->pos;
	int err;

	arg->field.style = tt_scan_text(s, "s") ? TT_AS_SIGNED :
			   tt_scan_text(s, "x") ? TT_AS_HEX : TT_AS_UNSIGNED;
	err = scan_part(s, "b", "a width", &width) ?: scan_part(s, "@", "an offset", &shift) ?:
	      scan_part(s, "/", "a size", &bits);
	if (err)
		return err;
	if ((bits != 8 && bits != 16 && bits != 32 && bits != 64) ||
	    !width || shift >= bits || width > bits - shift)
		return tt_scan_refuse(s, start, -ERANGE,
				      "a bitfield (bWIDTH@OFFSET/SIZE) lies within a SIZE of 8, 16, 32 or 64 bits");
	arg->conversion = TT_TAKE_BITS;
	arg->size = bits / 8;
	arg->width = width;
	arg->shift = shift;
	return 0;
}

static bool is_bitfield(const char *text)
{
	text += *text == 's' || *text == 'x';
	return text[0] == 'b' && isdigit(text[1]);
}

/* The "[N]" after the type of an element. The array becomes a string. */
static int parse_array(struct tt_scan *s, struct tt_arg *arg)
{
	bool is_hex = arg->field.style == TT_AS_HEX && arg->size == 1 && !arg->conversion;
	unsigned int most = TT_HIT_STRING_LEN >> is_hex;
	const char *start = s->pos;
	u64 length = 0;
	int err;

	if (!is_hex && arg->field.style != TT_AS_CHAR)
		return tt_scan_refuse(s, start, -EINVAL, "an array is char[N] or x8[N]");
	err = scan_part(s, "[", "a length", &length);
	if (err)
		return err;
	if (!length || length > most)
		return tt_scan_refuse(s, start, -ERANGE, "such an array has from 1 to %u bytes", most);
	arg->field.style = TT_AS_STRING;
	arg->size = sizeof(u64);
	arg->length = length;
	arg->conversion = is_hex ? TT_SPELL_BYTES : TT_AS_IT_IS;
	return tt_scan_text(s, "]") ? 0 : tt_scan_expected(s, "a ]");
}

static int refuse_type(struct tt_scan *s)
{
	static const char * const known[] = { "symstr", "%pd", "%pD" };
	const char *start = s->pos;

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (tt_scan_word(s, known[i]))
			return tt_scan_refuse(s, start, -EINVAL, "the type %s is not supported",
					      known[i]);
	return tt_scan_expected(s, "a type (u8 to u64, s8 to s64, x8 to x64, errno, symbol, char, string or ustring)");
}

int tt_parse_type(struct tt_scan *s, struct tt_arg *arg)
{
	const char *start = s->pos;
	bool user = tt_scan_word(s, "ustring");
	int err = 0;

	if (user)
		arg->field.style = TT_AS_STRING;
	else if (is_bitfield(start))
		err = parse_bitfield(s, arg);
	else if (!scan_integer_type(s, arg) && !scan_named_type(s, arg))
		err = refuse_type(s);
	if (!err && *s->pos == '[')
		err = parse_array(s, arg);
	if (err)
		return err;

	if (arg->origin == TT_FROM_COMM) {
		if (user || arg->length || arg->field.style != TT_AS_STRING)
			return tt_scan_refuse(s, start, -EINVAL, "the type of $comm is string");
	} else if (arg->field.style == TT_AS_STRING) {
		if (!arg->nderefs)
			return tt_scan_refuse(s, start, -EINVAL,
					      "a string is in memory: write +0(POINTER):%.*s",
					      (int)min_t(size_t, s->pos - start, 40), start);
		arg->user |= user << (arg->nderefs - 1);
	}
	return 0;
}
