// SPDX-License-Identifier: GPL-2.0
/* The real formatter: known answers, integers against the C library, and seeded noise. */
#include "check.h"
#include "reading.h"
#include "common/decode/line.h"
#include "ring/freeze.h"
#include "ring/schema.h"
#include "timetrace.h"

/* The line of the one event recorded, in a buffer that ends where @size says. */
static const char *only_line(size_t size)
{
	static char copy[TT_LINE_MAX + 1];
	char *buf = malloc(size);
	struct tt_reader *reader;
	size_t len, i;

	tt_freeze_hold(tt_main_rings);
	reader = tt_reader_open(tt_main_trace);
	check(reader->text->counts.shown == 1, "%llu events", reader->text->counts.shown);
	check(tt_merge_peek(reader->text->merge, &reader->text->event), "no event");
	len = tt_decode_event(&reader->text->decoder, &reader->text->event, buf, size);
	close_reader(reader, true);

	check(len <= size && buf[len - 1] == '\n', "%zu of %zu bytes", len, size);
	for (i = 0; i < len - 1; i++)
		check(!tt_is_control(buf[i]), "byte %d at %zu", buf[i], i);
	memcpy(copy, buf, len - 1);
	copy[len - 1] = '\0';
	free(buf);
	return copy;
}

static const char *message(void)
{
	return strchr(only_line(TT_LINE_MAX), ']') + 2;
}

#define expect(wanted, statement) ({					\
	const char *_got;						\
									\
	statement;							\
	_got = message();						\
	check(!strcmp(_got, wanted), "\"%s\", not \"%s\"", _got, wanted); \
})

static void wrapper(const char *fmt)
{
	tt_record1(fmt, 7);
}

static void known_answers(void)
{
	struct { unsigned int small : 3; int negative : 4; u64 large : 40; } bits = { 5, -2, 1ULL << 39 };
	int calls = 0;

	expect("plain 100%", tt_record("plain 100%%"));
	expect("-1 4294967295 -1 ffffffff", tt_record4("%lld %llu %d %llx", -1, ~0U, ~0U, ~0U));
	expect("-1 2 fffffffe", tt_record3("%d %u %x", ~0ULL, 0x100000002, -2L));
	expect("-9223372036854775808 -2147483648", tt_record("%lld %d", LLONG_MIN, INT_MIN));
	expect("-3 200 1 -1", tt_record4("%lld %lld %lld %hhd", (short)-3, (u8)200, true, 255));
	expect("5 -2 549755813888", tt_record3("%u %lld %llu", bits.small, bits.negative, bits.large));
	expect("12345678 9abcdef0", tt_record("%x %x", tt_hi((void *)0x123456789abcdef0),
					      tt_lo((void *)0x123456789abcdef0)));
	expect("1", tt_record("%d", ++calls));
	check(calls == 1, "the argument was evaluated %d times", calls);

	expect("<?> 2", tt_record2("%s %d", 1L, 2));
	expect("<?> <?> <?> 4", tt_record4("%n %pI4 %pOF %d", 1L, 2L, 3L, 4));
	expect("<?> 3", tt_record3("%*d %d", 1 << 30, 2, 3));
	expect("<?> 4", tt_record4("%*.*s %d", 1, 2, 3L, 4));
	expect("1 <?> <?>", tt_record1("%d %d %p", 1));
	expect("<?> 2 <?>", tt_record2("%f %d %", 1, 2));
	expect("<?>", tt_record1("%99999999999p", 1));
	expect("(null)", tt_record1((const char *)NULL, 0));

	expect("one\\x0atwo\\x09\\x1b\\x7f\xc3\xa9", tt_record("one\ntwo\t\e\x7f\xc3\xa9\n"));
	expect("\\x0a", tt_record("\n\n"));
	expect("a|  b|c  |\\x00", tt_record("%c|%3c|%-3c|%c", 'a', 'b', 'c', 0));
	expect("%d %s %n\\x0d", tt_mark(tt_main_rings, "%d %s %n\r"));

	expect("first 7", wrapper("first %d"));
	expect("second 7", wrapper("second %d"));
}

static void long_lines(void)
{
	static char text[3 * TT_MAX_TEXT];
	const char *line;
	size_t len, room;

	tt_record_at(1, "x");
	check(!strcmp(only_line(TT_LINE_MAX), "1 [C00] x"), "the line's start");

	for (len = TT_LINE_MAX - 40; len < TT_LINE_MAX + 20; len++) {
		memset(text, 'a', len);
		native_ticks = 0;
		room = TT_LINE_MAX - strlen("1 [C00] \n");
		if (len % 2)
			tt_mark(tt_main_rings, text);
		else
			tt_record1(text, 0);
		line = message();
		check(strlen(line) == min(len, room), "%zu of %zu bytes", strlen(line), len);
		check(!strcmp(line + strspn(line, "a"), len > room ? "..." : ""), "%zu bytes", len);
	}

	tt_record1("%99999999999d", 1);
	check(strstr(message(), "   ..."), "a huge width is not cut");
	memset(text, '%', sizeof(text) - 1);
	tt_record1(text, 0);
	check(strstr(message(), "%%%..."), "a huge format is not marked as cut");
}

/* The guest tests hold the rest against the kernel, where it differs from the C library. */
static void integers(void)
{
	static const char *const lengths[] = { "", "", "h", "hh", "l", "ll", "z", "t", "j" };
	static const char *const flags[] = { "", "", "", "0", "-", "+", " ", "-+", "0 " };
	char fmt[40], *end, wanted[100];
	const char *flag;
	int i;

	for (i = 0; i < 20000; i++) {
		u64 value = any_number();

		flag = flags[below(9)];
		end = fmt + sprintf(fmt, "<%%%s", flag);
		if (one_in(3))
			end += sprintf(end, "%u", 1 + below(30));
		if (one_in(4) && !strchr(flag, '0'))
			end += sprintf(end, ".%u", 1 + below(30));
		sprintf(end, "%s%c>", lengths[below(9)], "diuxXo"[below(6)]);
		snprintf(wanted, sizeof(wanted), fmt, value);
		expect(wanted, tt_record1(fmt, value));
	}
}

/* Whatever the format, the result is one line, and a smaller buffer only cuts it. */
static void noise(void)
{
	static const char pieces[] = "%%%%%%ddxxucsn*lllhz0199.-+# \n\t\x80" "abc";
	char fmt[120], whole[TT_LINE_MAX];
	size_t len, size, kept;
	const char *cut;
	int i;

	for (i = 0; i < 5000; i++) {
		u64 a = any_number(), b = any_number();

		fmt[len = below(sizeof(fmt))] = '\0';
		while (len--)
			fmt[len] = pieces[below(sizeof(pieces) - 1)];

		native_ticks = a;
		tt_record3(fmt, a, b, (int)a);
		strcpy(whole, only_line(TT_LINE_MAX));

		native_ticks = a;
		size = 64 + below(100);
		tt_record3(fmt, a, b, (int)a);
		cut = only_line(size);
		if (!strcmp(cut, whole))
			continue;
		kept = size - strlen("...\n");
		/* A final newline is dropped only if its escape had room. */
		check(strlen(whole) + strlen("\\x0a") >= size && !strcmp(cut + kept, "...") &&
		      !strncmp(cut, whole, min(kept, strlen(whole))), "%s from %s", cut, whole);
	}
}

/* A full schema costs speed, but no event. */
static void full_schema(void)
{
	struct tt_entry entry = { .flags = TT_ENTRY_FORMAT };
	unsigned int n = 0, first = 0, type;
	char fmt[16];

	do {
		entry.len = sprintf(fmt, "%x", n++);
		type = tt_schema_add_format(&entry, fmt);
		first = first ?: type;
	} while (type);
	check(tt_schema_format_bytes() <= TT_SCHEMA_FORMAT_BYTES && n > 40000, "%u formats", n);
	entry.len = 1;
	check(tt_schema_add_format(&entry, "0") == first, "an equal format is not shared");
	for (n = 0; n < 2; n++)
		expect("no room for this one -5", tt_record("no room for this one %d", -5));
}

int main(int argc, char **argv)
{
	srandom(atoi(argv[1]));
	native_boot(1, 256);
	known_answers();
	long_lines();
	integers();
	noise();
	full_schema();
	native_unload();
	puts("done");
	return 0;
}
