// SPDX-License-Identifier: GPL-2.0
/* What a definition fetches at a hit and when its condition holds, through the real parser. */
#include "check.h"
#include "common/parse/parse.h"
#include "kernel.h"
#include "probe/condition.h"
#include "probe/pretest.h"

/* The machine's memory: a page of a user's, a page of the kernel's, and a stack. */
#define PAGE	4096
#define USER	0x10000UL
#define KERNEL	0xffff000000010000UL
#define STACK	(KERNEL + THREAD_SIZE)

static char user_page[PAGE], kernel_page[PAGE];
static u64 stacks[2 * THREAD_SIZE / sizeof(u64)];
static struct pt_regs regs, at_entry;

struct task_struct *current = &(struct task_struct){ .pid = 42, .tgid = 40,
						     .comm = "fifteen letters" };

static long copy(void *to, unsigned long offset, size_t size, const void *memory, size_t limit)
{
	if (offset >= limit || size > limit - offset)
		return -EFAULT;
	memcpy(to, memory + offset, size);
	return 0;
}

long copy_from_user_nofault(void *to, const void *from, size_t size)
{
	return copy(to, (unsigned long)from - USER, size, user_page, PAGE);
}

long copy_from_kernel_nofault(void *to, const void *from, size_t size)
{
	return copy(to, (unsigned long)from - KERNEL, size, kernel_page, PAGE) &&
	       copy(to, (unsigned long)from - STACK, size, stacks, sizeof(stacks)) ? -EFAULT : 0;
}

/* The machine's registers are %x0 to %x7. */
int tt_register_offset(const char *name)
{
	return name[0] == 'x' && name[1] >= '0' && name[1] < '8' ? 8 * (name[1] - '0') : -1;
}

/* Whether the last hit has failed its pretests. */
static bool ended_early;

static bool fails_pretests(const struct tt_fetch *fetch)
{
	struct tt_pretest tests[TT_PRETESTS] = { };
	const struct tt_def *def = fetch->def;
	int offsets[TT_PROBE_MAX_ARGS];

	for (int i = 0; i < def->nargs; i++) {
		const struct tt_arg *arg = &def->args[i];

		offsets[i] = arg->origin == TT_FROM_REGISTER ? arg->operand :
			     arg->origin == TT_FROM_ARGUMENT ? arg->operand * sizeof(u64) :
			     arg->origin == TT_FROM_RETURN_VALUE ? 0 : -1;
	}
	tt_pretests_make(tests, def, offsets);
	return tests->base && tt_pretests_fail(tests, &regs, fetch->saved, fetch->duration);
}

/*
 * The values of one hit, joined by blanks; or "no" if its condition fails.
 * This is the only function that knows the steps of a hit.
 */
static const char *hit(const char *definition)
{
	static char shown[4096];
	struct tt_def *def = malloc(tt_def_size(TT_PROBE_MAX_ARGS));
	u64 values[TT_MAX_WORDS], saved[TT_PROBE_MAX_ARGS], *text, *end;
	struct tt_fetch fetch = { def, &regs, .values = values };
	char *line = strdup(definition), *pos = shown;
	struct tt_parser parser = { };

	check(!tt_parse_line(&parser, line, def, NULL), "%s", definition);
	if (def->is_return) {
		tt_fetch_parameters(def, &at_entry, saved);
		fetch.saved = saved;
		fetch.duration = 3000;
	}
	ended_early = fails_pretests(&fetch);
	tt_fetch_integers(&fetch);
	end = tt_fetch_strings(&fetch);
	if (def->nterms && !tt_condition_holds(&fetch)) {
		strcpy(shown, " no");
		goto out;
	}

	check(!ended_early, "%s holds, but fails its pretests", definition);
	text = values + def->nargs;
	shown[1] = '\0';
	for (int i = 0; i < def->nargs; i++) {
		int len = min_t(u64, values[i], TT_HIT_STRING_LEN);
		u8 style = def->args[i].field.style;

		if (fetch.faults & BIT(i)) {
			pos += sprintf(pos, " fault");
		} else if (style == TT_AS_STRING) {
			pos += sprintf(pos, " '%.*s'%s", len, (char *)text, values[i] > len ? "+" : "");
			text += DIV_ROUND_UP(len, sizeof(u64));
		} else {
			pos += sprintf(pos, style == TT_AS_HEX ? " %llx" : " %lld",
				       tt_value_of(style, def->args[i].size, values[i]));
		}
	}
	check(text == end, "%s ends %td words off", definition, end - text);
out:
	free(line);
	free(def);
	return shown + 1;
}

#define expect(definition, wanted) \
	check(!strcmp(hit(definition), wanted), "\"%s\", not \"%s\"", hit(definition), wanted)

static void integers(void)
{
	regs = (struct pt_regs){ { 0x80000000c4d3e2f1, KERNEL + 16, USER, [7] = 7 } };
	at_entry = (struct pt_regs){ { 10, 11, KERNEL } };
	memcpy(kernel_page, (u64[]){ 0x1122334455667788, USER + 8, KERNEL + 8 }, 24);
	memcpy(user_page, (u64[]){ 5, -6 }, 16);
	kernel_page[PAGE - 1] = 9;

	expect("p f %x0 %x0:x32 %x0:u16 %x0:s8 $arg8", "80000000c4d3e2f1 c4d3e2f1 58097 -15 7");
	expect("r f $arg2 %x7 $retval:s8 $arg1 +0($arg3):x8", "b 7 -15 a 88");
	expect("p f -16(%x1):x16 -15(%x1):x32 @0xffff000000010004:x32", "7788 44556677 11223344");
	expect("p f +0(+0(+0(%x1))):s64 +u0(%x2) +0(%x2) +u0(%x1)", "-6 5 5 fault");
	expect("p f +0(%x7) %x7 +0(+0(%x2))", "fault 7 fault");

	/* No more is read than the type needs. */
	expect("p f +4079(%x1):u8 +4079(%x1):u16", "9 fault");

	/* The word after the stack's last can be read, but is another task's. */
	regs.sp = STACK + THREAD_SIZE - 16;
	stacks[THREAD_SIZE / sizeof(u64) - 1] = USER;
	expect("p f $stack:x16 $stack1 +0($stack1) $stack2", "7ff0 10000 5 fault");
}

static void strings(void)
{
	char wanted[TT_HIT_STRING_LEN + 16], *page_end = kernel_page + PAGE;

	regs = (struct pt_regs){ { USER } };
	strcpy(user_page, "12345678");
	expect("p f +0(%x0):ustring +8(%x0):string +0(%x1):string $comm %x0",
	       "'12345678' '' fault 'fifteen letters' 10000");

	/* Strings of every length that end with their page, with a NUL and without one. */
	for (int len = 0; len < TT_HIT_STRING_LEN + 70; len++) {
		memset(kernel_page, 'a', PAGE);
		regs.regs[1] = KERNEL + PAGE - len;
		sprintf(wanted, "'%.*s'%s '8'", min(len, TT_HIT_STRING_LEN), kernel_page,
			len > TT_HIT_STRING_LEN ? "+" : "");
		expect("p f +0(%x1):string +7(%x0):string",
		       len > TT_HIT_STRING_LEN ? wanted : "fault '8'");
		page_end[-1] = '\0';
		expect("p f -1(%x1):string +7(%x0):string", wanted);
	}
}

static void conversions(void)
{
	regs = (struct pt_regs){ { 0xdeadbeef8000901f, KERNEL } };
	memcpy(kernel_page, "\x80\x01\x02\x03\x04\x05\x06\x07", 8);
	expect("p f a=%x0:u16be %x0:x32be %x0:x16le if a == 8080", "8080 1f900080 901f");
	expect("p f +0(%x1):s16be +1(%x1):x32be +0(%x1):x64be", "-32767 1020304 8001020304050607");
	expect("p f %x0:b4@2/8 %x0:sb4@12/16 %x0:xb32@32/64 %x0:sb1@31/32", "7 -7 deadbeef -1");
	expect("p f a=+0(%x1):sb2@7/16 if a == -1", "-1");

	/* An array may end with its page, and need have no NUL. */
	memcpy(kernel_page + PAGE - 5, "a\0cd\xfe", 5);
	regs.regs[1] = KERNEL + PAGE;
	expect("p f -5(%x1):char[5] s=-3(%x1):char[2] -5(%x1):x8[5] -5(%x1):x8[6] if s == \"cd\"",
	       "'a' 'cd' '61006364fe' fault");
}

/* Errors come before 0, and what is no error after it, even with its top bit set. */
static void errors(void)
{
	regs.regs[0] = -4095;
	expect("r f $retval:errval p=$retval:errptr if ret < 0 && p < -12", "-4095 -4095");
	regs.regs[0] = -4096;
	expect("r f $retval:errval p=$retval:errptr if ret < 0 || p <= 5", "no");
	expect("r f $retval:errptr if ret > 0 && ret == 0xfffffffffffff000", "-4096");
}

/* Exactly those comparisons are refused that all values of the type answer alike. */
static void decided_comparisons(void)
{
	static const char *const operators[] = { "<", "<=", "==", "!=", ">=", ">" };
	static const struct {
		const char *name;
		int least, most;
	} types[] = { { "u8", 0, 255 }, { "s8", -128, 127 }, { "b3@2/8", 0, 7 }, { "sb1@0/8", -1, 0 } };
	struct tt_def *def = malloc(tt_def_size(TT_PROBE_MAX_ARGS));
	struct tt_parser parser;
	char line[64];

	for (int i = 0; i < 4 * 6; i++) {
		for (int b = -300, t = i / 6, op = i % 6; b <= 300; b++) {
			int seen = 0;

			for (int a = types[t].least; a <= types[t].most; a++)
				seen |= BIT(((bool []){ a < b, a <= b, a == b, a != b, a >= b, a > b })[op]);
			sprintf(line, "p f a=%%x0:%s if a %s %d", types[t].name, operators[op], b);
			check(!tt_parse_line(&parser, line, def, NULL) == (seen == 3), "%s", line);
		}
	}
	free(def);
}

static void conditions(void)
{
	regs = (struct pt_regs){ { -1, 5 } };
	native_cpu = 3;
	expect("p f a=%x0:s32 if a < 0", "-1");
	expect("p f a=%x0:u32 if a < 1", "no");
	expect("p f a=%x0:x64 if a > 1", "ffffffffffffffff");
	expect("p f if $pid == 42 && $cpu == 3", "");
	expect("p f if $pid == 42 && $cpu == 2", "no");
	expect("r f if $duration >= 3us", "");
	expect("r f if $duration > 3us", "no");
	expect("p f if $tgid == 40", "");

	/* An int's error is one, though the register is not sign-extended; a larger long is not. */
	regs.regs[0] = (u32)-2;
	expect("p f a=%x0:errno b=%x0:errno32 c=%x0:errno64 if a < 0", "-2 -2 4294967294");
	regs.regs[0] = 3000000000;
	expect("p f a=%x0:errno if a < 0", "no");

	regs.regs[0] = USER;
	strcpy(user_page, "a \"b\" # 8");
	expect("p f if $comm == \"fifteen letters\"", "");
	expect("p f if $comm == \"fifteen\" || $comm != \"fifteen letters\"", "no");
	expect("p f $comm +0(%x1):string s=+0(%x0):string if s == \"a \\\"b\\\" # 8\"",
	       "'fifteen letters' fault 'a \"b\" # 8'");
	expect("p f s=+0(%x1):string if s == \"\" || s != \"\"", "no");

	/* What could not be read compares with nothing. */
	expect("p f a=+0(%x1) if a == 0 || a != 0", "no");
	expect("p f a=+0(%x1) b=%x1 if a == 0 || b == 5", "fault 5");
}

/* Every operator, and every way of joining them, against C's own. */
static void seeded_conditions(void)
{
	static const char *const operators[] = { "<", "<=", "==", "!=", ">=", ">" };

	for (int round = 0; round < 3000; round++) {
		char line[512], *pos = line + sprintf(line, "p f a=%%x0:s16 if ");
		bool any = false, all = true;
		int a = (int)below(5) - 2;

		regs.regs[0] = any_number() << 16 | (u16)a;
		for (int left = below(TT_PROBE_MAX_TERMS / 2); left >= 0; left--) {
			int op = below(6), b = (int)below(5) - 2;
			const bool holds[] = { a < b, a <= b, a == b, a != b, a >= b, a > b };
			bool ends = !left || one_in(3);

			pos += sprintf(pos, "a %s %d%s", operators[op], b,
				       !left ? "" : ends ? " || " : " && ");
			all &= holds[op];
			any |= ends && all;
			all |= ends;
		}
		check(any == !!strcmp(hit(line), "no"), "%s, with a=%d", line, a);
	}
}

/* A condition that fits the pretests is decided by them, at the ends of each type too. */
static void pretests(void)
{
	static const char *const operators[] = { "<", "<=", "==", "!=", ">=", ">" };
	static const char *const types[] = { "u8", "s8", "x16", "s32", "u32", "s64", "u64", "errptr" };
	static const long long numbers[] = {
		0, 1, -1, 127, 128, -128, 255, -4095, -4096, INT_MIN, UINT_MAX, LLONG_MAX, LLONG_MIN + 1,
	};
	static const char *const failing[] = {
		"p f if $pid != 42", "p f if $tgid > 40", "r f if $duration > 3us",
		"r f a=$arg2 if a == 5", "p f if $comm == \"fifteen\"", "p f if $comm == \"sixteen letters\"",
		"p f a=+0(%x0) if a == 1 && $cpu == 1 && $pid == 1",
	};
	struct tt_def *def = malloc(tt_def_size(TT_PROBE_MAX_ARGS));
	struct tt_parser parser;
	int decided = 0;

	for (int round = 0; round < 20000; round++) {
		char line[256], *pos = line + sprintf(line, "p f a=%%x0:%s if", types[below(8)]);

		for (int left = below(TT_PRETESTS); left >= 0; left--)
			pos += sprintf(pos, " a %s %lld%s", operators[below(6)],
				       numbers[below(ARRAY_SIZE(numbers))],
				       !left ? "" : one_in(2) ? " ||" : " &&");
		if (tt_parse_line(&parser, line, def, NULL))
			continue;
		regs.regs[0] = numbers[below(ARRAY_SIZE(numbers))] - 1ULL + below(3);
		if (!strcmp(hit(line), "no"))
			check(ended_early, "%s, with %%x0=%llx", line, regs.regs[0]);
		decided++;
	}
	check(decided > 2000, "only %d conditions were accepted", decided);
	free(def);

	at_entry.regs[1] = 6;
	regs.regs[1] = 5;
	for (size_t i = 0; i < ARRAY_SIZE(failing); i++)
		check(!strcmp(hit(failing[i]), "no") && ended_early, "%s", failing[i]);
	expect("r f if $duration >= 0s", "");
}

int main(int argc, char **argv)
{
	srandom(atoi(argv[1]));
	integers();
	strings();
	conversions();
	errors();
	decided_comparisons();
	conditions();
	seeded_conditions();
	pretests();
	puts("done");
	return 0;
}
