// SPDX-License-Identifier: GPL-2.0
/*
 * The decoder, compiled as tt compiles it: known answers, and seeded garbage.
 * The events and entries are made here from what common/event.h and common/schema.h say.
 */
#include <linux/kernel.h>
#include <linux/string.h>

#include "check.h"
#include "common/decode/decode.h"

#define DAMAGED	"<damaged event>"
#define NOW	1000
#define PID	42
#define TYPE	100

/* Both are on the heap, so that ASan sees a read past either's end. */
static struct tt_schema *schema;
static struct tt_event *event;
static struct tt_decoder decoder;
static struct tt_entry *entry;

/* Shows what the decoder has asked for. */
static int print_pointer(const struct tt_decoder *unused, char *buf, size_t size, const char *fmt,
			 u64 value)
{
	check(fmt[0] == '%' && !strchr(fmt + 1, '%') && !strchr(fmt, '*'), "%s", fmt);
	return snprintf(buf, size, "(%s %llx)", fmt + 1, value);
}

static void add_word(u64 word)
{
	event->word[tt_id_words(event->id++)] = word;
}

static void add_bytes(const char *bytes, size_t len)
{
	memcpy(&event->word[tt_id_words(event->id)], bytes, len);
	event->id += DIV_ROUND_UP(len, sizeof(u64));
}

static void begin_event(unsigned int type)
{
	memset(event, '#', sizeof(*event));
	event->cpu = 0;
	event->id = TT_ID(type, 0);
	add_word(NOW);
}

/* A new entry, and the start of an event of its type. */
static void begin(u8 flags, const char *text)
{
	entry = (struct tt_entry *)tt_schema_entry(schema, TYPE);
	OPTIMIZER_HIDE_VAR(entry); /* or gcc takes its text for an overrun of one word */
	*entry = (struct tt_entry){ .len = strlen(text), .flags = flags };
	strcpy(entry->text, text);
	begin_event(TYPE);
}

static void begin_hit(u8 flags, u64 faults)
{
	begin(TT_ENTRY_PROBE | flags, "hit");
	entry->len++;
	add_word(faults << TT_HIT_FAULTS_SHIFT | PID);
}

static void add_arg(const char *name, u8 style, u8 size, u64 value)
{
	entry->len += sprintf(entry->text + entry->len, "%c%c%s", style, size, name) + 1;
	entry->nargs++;
	add_word(value);
}

static void format(const char *fmt, u64 a, u64 b)
{
	begin(TT_ENTRY_FORMAT | TT_ENTRY_WIDE, fmt);
	entry->nargs = 2;
	add_word(a);
	add_word(b);
}

static const char *message(void)
{
	static char buf[TT_LINE_MAX];
	size_t len = tt_decode_message(&decoder, event, buf, sizeof(buf));

	check(len == strlen(buf), "%zu bytes in %s", len, buf);
	return buf;
}

#define expect(wanted) \
	check(!strcmp(message(), wanted), "\"%s\", not \"%s\"", message(), wanted)

/* What could be printed comes before the remark. */
#define expect_damage() check(strstr(message(), DAMAGED), "\"%s\"", message())

static void expect_line(unsigned int cpu, u64 ticks, const char *wanted)
{
	char line[64];
	size_t len;

	event->cpu = cpu;
	event->word[0] = ticks;
	len = tt_decode_event(&decoder, event, line, sizeof(line));
	check(len == strlen(wanted) && !memcmp(line, wanted, len), "%.*s", (int)len, line);
}

static void formats(void)
{
	format("%lld %#x", -5, 0x1000000ff);
	expect("-5 0xff");
	expect_line(3, 0, "0 [C03] -5 0xff\n");
	expect_line(100, ~0ULL, "18446744073709551615 [C100] -5 0xff\n");
	event->id--;
	expect_damage();

	format("%-4hhu|%+05d", 0x101, 7);
	expect("1   |+0007");
	format("%s %c\n", 1, '\t');
	expect("<?> \\x09");
	format("%20px %pI4", 0xabc, 1);
	expect("(20px abc) <?>");

	begin(TT_ENTRY_FORMAT, "%lld %lld %u %d");
	entry->nargs = 3;
	entry->signs = 1;
	add_bytes((const char *)(u32[]){ -1, -1, 3 }, 3 * sizeof(u32));
	expect("-1 4294967295 3 <?>");
	event->id--;
	expect_damage();

	begin_event(TT_TYPE_TEXT);
	add_bytes("100%d \"\e", 9);
	expect("100%d \"\\x1b");
	event->id--;
	expect_damage();

	begin_event(TT_TYPE_COPY);
	add_bytes((const char *)(u64[]){ 1, -9, 2, 3, 4 }, 5 * sizeof(u64));
	add_bytes("%d %d", 6);
	expect("-9 <?>");
	event->copy.nargs = TT_MAX_ARGS + 1;
	expect_damage();

	begin_event(TT_SCHEMA_WORDS);
	expect_damage();
}

static void integers(void)
{
	static const struct { u8 size; const char *wanted; } cases[] = {
		{ 1, "hit pid=42 u=241 s=-15 x=0xf1 plus=113" },
		{ 2, "hit pid=42 u=58097 s=-7439 x=0xe2f1 plus=113" },
		{ 4, "hit pid=42 u=3302220529 s=-992746767 x=0xc4d3e2f1 plus=113" },
		{ 8, "hit pid=42 u=9223372040156996337 s=-9223372033552555279 x=0x80000000c4d3e2f1 plus=113" },
	};

	begin_hit(0, 0);
	expect("hit pid=42");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		begin_hit(0, 0);
		add_arg("u", TT_AS_UNSIGNED, cases[i].size, 0x80000000c4d3e2f1);
		add_arg("s", TT_AS_SIGNED, cases[i].size, 0x80000000c4d3e2f1);
		add_arg("x", TT_AS_HEX, cases[i].size, 0x80000000c4d3e2f1);
		add_arg("plus", TT_AS_SIGNED, cases[i].size, 0x71);
		expect(cases[i].wanted);
		event->id--;
		expect_damage();
	}
}

static void strings(void)
{
	char text[TT_HIT_STRING_LEN + 1] = "", wanted[TT_LINE_MAX];

	/* Neither a string that could not be read nor an empty one takes a word of text. */
	begin_hit(0, BIT(1) | BIT(4));
	add_arg("a", TT_AS_STRING, 8, 9);
	add_arg("b", TT_AS_STRING, 8, 0xdead);
	add_arg("c", TT_AS_STRING, 8, 0);
	add_arg("d", TT_AS_STRING, 8, 8);
	add_arg("e", TT_AS_HEX, 8, 1);
	add_bytes("q\"b\\n\n%d\x7f", 9);
	add_bytes("12345678", 8);
	expect("hit pid=42 a=\"q\\\"b\\\\n\\x0a%d\\x7f\" b=(fault) c=\"\" d=\"12345678\" e=(fault)");

	memset(text, 'a', TT_HIT_STRING_LEN);
	for (int cut = 0; cut < 2; cut++) {
		begin_hit(0, 0);
		add_arg("long", TT_AS_STRING, 8, TT_HIT_STRING_LEN + cut);
		add_arg("next", TT_AS_STRING, 8, 1);
		add_bytes(text, TT_HIT_STRING_LEN);
		add_bytes("z", 1);
		sprintf(wanted, "hit pid=42 long=\"%s\"%s next=\"z\"", text, cut ? "..." : "");
		expect(wanted);
		event->id--;
		expect_damage();
	}
}

static void returns_and_chains(void)
{
	char wanted[TT_LINE_MAX], *end = wanted;

	begin_hit(TT_ENTRY_RETURN | TT_ENTRY_STACK, 0);
	add_word(5000000000);
	expect_damage();
	add_word(0xffff0010);
	add_arg("ret", TT_AS_SIGNED, 4, -2);
	add_arg("s", TT_AS_STRING, 8, 2);
	add_bytes("ok", 2);
	expect("hit pid=42 dur=5000000000 sp=0xffff0010 ret=-2 s=\"ok\"");
	add_word(0xa);
	add_word(0xb);
	expect("hit pid=42 dur=5000000000 sp=0xffff0010 ret=-2 s=\"ok\" stack=(pS a)<(pS b)");

	strcpy(schema->syscalls[3], "close");
	begin_hit(0, 0);
	add_arg("e", TT_AS_ANY_ERRNO, 8, (u32)-2);
	add_arg("n", TT_AS_ERRNO, 8, -4096);
	add_arg("f", TT_AS_SYMBOL, 8, 0xa);
	add_arg("c", TT_AS_CHAR, 1, 0x100 + '\'');
	add_arg("s", TT_AS_SYSCALL, 8, 3);
	add_arg("t", TT_AS_SYSCALL, 8, 3 | TT_SYSCALL_COMPAT);
	add_arg("u", TT_AS_SYSCALL, 8, (u32)-1);
	expect("hit pid=42 e=(pe fffffffffffffffe) n=-4096 f=(ps a) c='\\'' s=close t=compat_3 u=unknown");

	begin_hit(0, 0);
	add_arg("e", TT_AS_ERR_VALUE, 8, -4095);
	add_arg("n", TT_AS_ERR_VALUE, 8, -4096);
	expect("hit pid=42 e=(pe fffffffffffff001) n=18446744073709547520");

	begin_hit(TT_ENTRY_STACK, 0);
	end += sprintf(end, "hit pid=42 stack=");
	for (int i = 0; i < TT_HIT_FRAMES; i++) {
		add_word(i);
		end += sprintf(end, "%s(pS %x)", i ? "<" : "", i);
	}
	expect(wanted);
	add_word(1);
	strcpy(end, "<...");
	expect(wanted);
}

static void packed(void)
{
	begin_hit(0, 0xfffe0553);
	entry->is_packed = true;
	add_arg("c", TT_AS_CHAR, 1, 0x00000007fffffff9);
	add_arg("s", TT_AS_STRING, 1, 0);
	add_arg("short", TT_AS_SIGNED, 2, 0);
	add_arg("three", TT_AS_SIGNED, 3, 0);
	add_arg("whole", TT_AS_HEX, 8, 0);
	event->id -= 4;
	add_word(0x8000000000000001);
	add_bytes("disk0###", 8);
	expect("hit pid=42 c='S' s=\"disk0\" short=-2 three=-7 whole=0x8000000000000001");
	event->id--;
	expect_damage();
	event->id--;
	expect_damage();
}

static void unloaded(void)
{
	struct tt_unloaded *range = &schema->unloaded[TT_SCHEMA_UNLOADED - 1];

	*range = (struct tt_unloaded){ 0x1000, 0x2000, NOW + 1 };
	format("%pS %ps", 0xfff, 0x1000);
	expect("(pS fff) 0x1000");
	format("%-8pB| %pS", 0x1fff, 0x2000);
	expect("0x1fff  | (pS 2000)");
	format("%p %px", 0x1000, 0x1000);
	expect("(p 1000) (px 1000)");
	begin_hit(TT_ENTRY_STACK, 0);
	add_word(0x1800);
	add_word(0x3000);
	expect("hit pid=42 stack=0x1800<(pS 3000)");

	/* The address in this event is that of the module that came next. */
	event->word[0] = NOW + 2;
	expect("hit pid=42 stack=(pS 1800)<(pS 3000)");
}

static char any_byte(void)
{
	static const char pieces[] = "%%%%%ppSBxdcs*lh019.-# \n\"\0\0\1\2\3\4\10";

	return one_in(8) ? (char)random() : pieces[below(sizeof(pieces))];
}

/* Returns the type of an entry that is nearly right, or that is only noise. */
static unsigned int garbage_entry(void)
{
	unsigned int type = one_in(3) ? TT_SCHEMA_WORDS - 1 - below(12) : below(2000);
	size_t room = (TT_SCHEMA_WORDS - type) * sizeof(u64), len = min_t(size_t, room, below(300));
	char *bytes = (char *)&schema->word[type];

	for (size_t i = 0; i < len; i++)
		bytes[i] = any_byte();
	if (room >= sizeof(*entry) && !one_in(4)) {
		entry = (struct tt_entry *)bytes;
		entry->len = one_in(8) ? (u16)random() : len;
		entry->flags = (one_in(2) ? TT_ENTRY_FORMAT : TT_ENTRY_PROBE) | below(8) << 2;
		entry->is_packed = one_in(4);
		entry->nargs = one_in(8) ? below(256) : below(3);
	}
	return type;
}

static size_t decode_line(char *line, size_t size)
{
	size_t len = tt_decode_event(&decoder, event, line, size);

	check(len && len <= size && line[len - 1] == '\n', "%zu of %zu bytes", len, size);
	for (size_t i = 0; i < len - 1; i++)
		check((u8)line[i] >= ' ' && line[i] != 0x7f, "byte %d at %zu", line[i], i);
	return len;
}

/* Whatever the input, the result is one line, made from no word past the event's end. */
static void garbage(void)
{
	unsigned int damaged = 0, cut = 0, rounds = 40000;

	for (unsigned int round = 0; round < rounds; round++) {
		unsigned int type = one_in(5) ? below(TT_TYPE_SCHEMA) : garbage_entry();
		unsigned int nwords = one_in(20) ? 1 + below(TT_ID_WORDS) : 1 + below(12);
		size_t len, size = one_in(2) ? TT_LINE_MAX : 64 + below(100), small = 4 + below(60);
		char *line = malloc(size), *again = malloc(size), *text = malloc(small);

		event->cpu = any_number();
		event->id = one_in(20) ? (u32)any_number() | 1 : TT_ID(type, nwords);
		for (unsigned int i = 0; i < min_t(u32, nwords, TT_MAX_WORDS); i++)
			event->word[i] = one_in(3) ? below(20) : any_number();
		for (unsigned int i = 8 + below(100); i < 100 && i < nwords * sizeof(u64); i++)
			((char *)event->word)[i] = any_byte();
		schema->unloaded[below(TT_SCHEMA_UNLOADED)] =
			(struct tt_unloaded){ any_number(), any_number(), any_number() };

		len = decode_line(line, size);
		damaged += !!memmem(line, len, DAMAGED, strlen(DAMAGED));
		cut += len == size;
		for (unsigned int i = tt_id_words(event->id); i < 20; i++)
			event->word[i] = ~event->word[i];
		check(decode_line(again, size) == len && !memcmp(line, again, len), "%.*s%.*s",
		      (int)len, line, (int)len, again);

		len = tt_decode_message(&decoder, event, text, small);
		check(len == strlen(text), "%zu bytes in %s", len, text);
		free(line);
		free(again);
		free(text);
	}
	check(damaged > rounds / 10 && damaged < rounds / 10 * 9 && cut > rounds / 100,
	      "the inputs are one-sided: %u damaged, %u cut", damaged, cut);
}

int main(int argc, char **argv)
{
	srandom(atoi(argv[1]));
	schema = calloc(1, sizeof(*schema));
	event = calloc(1, sizeof(*event));
	decoder = (struct tt_decoder){ schema, print_pointer };
	formats();
	integers();
	strings();
	returns_and_chains();
	packed();
	unloaded();
	garbage();
	puts("done");
	return 0;
}
