// SPDX-License-Identifier: GPL-2.0
/*
 * The probes' parser, natively. As a program it answers each line of its input
 * with the line's canonical form, or with its refusal. With -DFUZZ it is a
 * libFuzzer target: whatever is accepted must be within the limits and mean the
 * same as its canonical form. Each input is parsed as a pattern of tt too.
 */
#include <assert.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "arch/regs.h"
#include "common/parse/parse.h"

/* A machine whose registers are %r0 to %r9. */
int tt_register_offset(const char *name)
{
	return name[0] == 'r' && isdigit(name[1]) && !name[2] ? 8 * (name[1] - '0') : -1;
}

static void print_type(FILE *out, const struct tt_arg *arg)
{
	static const char * const named[] = {
		[TT_AS_ANY_ERRNO] = "errno", [TT_AS_SYMBOL] = "symbol", [TT_AS_CHAR] = "char",
		[TT_AS_ERR_PTR] = "errptr", [TT_AS_ERR_VALUE] = "errval",
	};
	static const char * const signs[] = { "", "s", "x" };
	u8 style = arg->field.style;

	assert(arg->length << (arg->conversion == TT_SPELL_BYTES) <= TT_HIT_STRING_LEN);
	assert(arg->width + arg->shift <= 8 * arg->size);
	if (arg->length)
		fprintf(out, ":%s[%d]", arg->conversion ? "x8" : "char", arg->length);
	else if (arg->width)
		fprintf(out, ":%sb%d@%d/%d", signs[style], arg->width, arg->shift, 8 * arg->size);
	else if (style == TT_AS_ERRNO)
		fprintf(out, ":errno%d", 8 * arg->size);
	else if (style > TT_AS_STRING)
		fprintf(out, ":%s", named[style]);
	else if (style != TT_AS_STRING)
		fprintf(out, ":%c%d%s", "usx"[style], 8 * arg->size, arg->conversion ? "be" : "");
	else
		fputs(arg->nderefs && arg->user >> (arg->nderefs - 1) ? ":ustring" : ":string", out);
}

static void print_arg(FILE *out, const struct tt_arg *arg)
{
	int innermost = arg->origin == TT_FROM_ADDRESS;
	const char *name = arg->field.name;

	assert(arg->nderefs >= innermost && arg->nderefs <= TT_PROBE_MAX_DEREFS);
	fprintf(out, " %s=", name);
	for (int i = arg->nderefs - 1; i >= innermost; i--)
		fprintf(out, "%c%s%llu(", arg->offset[i] < 0 ? '-' : '+',
			arg->user & BIT(i) ? "u" : "",
			arg->offset[i] < 0 ? -(u64)arg->offset[i] : arg->offset[i]);

	switch (arg->origin) {
	case TT_FROM_REGISTER:
		fprintf(out, "%%r%llu", arg->operand / 8);
		break;
	case TT_FROM_ARGUMENT:
		assert(arg->operand < max_t(int, TT_MAX_PARAMETERS, TT_TRACEPOINT_MAX_PARAMETERS));
		fprintf(out, "$arg%llu", arg->operand + 1);
		break;
	case TT_FROM_STACK_SLOT:
		fprintf(out, "$stack%llu", arg->operand);
		break;
	case TT_FROM_ADDRESS:
		fprintf(out, "@0x%llx", arg->operand);
		break;
	case TT_FROM_STACK_POINTER:
		fputs("$stack", out);
		break;
	case TT_FROM_RETURN_VALUE:
		fputs("$retval", out);
		break;
	default:
		assert(arg->origin == TT_FROM_COMM);
		fputs("$comm", out);
	}

	for (int i = innermost; i < arg->nderefs; i++)
		fputc(')', out);
	print_type(out, arg);
}

static void print_string(FILE *out, const char *text)
{
	fputc('"', out);
	for (; *text; text++)
		fprintf(out, "%s%c", strchr("\"\\", *text) ? "\\" : "", *text);
	fputc('"', out);
}

static void print_condition(FILE *out, const struct tt_def *def)
{
	static const char * const operators[] = { NULL, "<", "==", "<=", ">", "!=", ">=", 0, "~" };
	static const char * const subjects[] = { "$pid", "$tgid", "$cpu", "$comm", "$duration" };
	const char *joint = " if ";

	for (const struct tt_term *term = def->terms; term < def->terms + def->nterms; term++) {
		assert(term->subject < def->nargs || term->subject >= TT_TERM_PID);
		fprintf(out, "%s%s %s ", joint,
			term->subject < def->nargs ? def->args[term->subject].field.name :
						     subjects[term->subject - TT_TERM_PID],
			operators[term->outcomes]);
		if (term->is_string)
			print_string(out, def->texts + term->number);
		else
			fprintf(out, term->least && term->number >= (u64)term->least ? "%lld" : "%llu",
				term->number);
		fputs(term->subject == TT_TERM_DURATION ? "ns" : "", out);
		joint = term->ends_group ? " || " : " && ";
	}
	assert(!def->nterms || def->terms[def->nterms - 1].ends_group);
}

static void print_actions(FILE *out, const struct tt_def *def)
{
	static const char * const names[] = {
		"freeze", "freeze_after=", "stack", "printk", "dump=",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!(def->actions & BIT(i)))
			continue;
		fprintf(out, "%s%s", def->actions & (BIT(i) - 1) ? "," : " do ", names[i]);
		if (BIT(i) == TT_DO_FREEZE_AFTER)
			fprintf(out, "%lluns", def->freeze_after);
		if (BIT(i) == TT_DO_DUMP)
			fputs(def->path, out);
	}
}

static void print_def(FILE *out, const struct tt_def *def)
{
	if (def->verb == TT_VERB_REMOVE)
		fprintf(out, "-:%s%s%s", def->group, def->group[0] ? "/" : "",
			def->name[0] || def->group[0] ? def->name : "*");
	if (def->verb != TT_VERB_ADD)
		return;

	fputc(def->kind == TT_KIND_TRACEPOINT ? 't' : def->is_return ? 'r' : 'p', out);
	if (def->maxactive)
		fprintf(out, "%u", def->maxactive);
	fprintf(out, ":%s/%s %s", def->group, def->name, def->symbol);
	if (def->kind == TT_KIND_CODE)
		fprintf(out, "%s%llu", def->symbol[0] ? "+" : "", def->offset);
	if (def->kind == TT_KIND_PROGRAM)
		fprintf(out, "%s%%file=%llu,%llu,%llu,%llu", def->is_nothrow ? "%nothrow" : "",
			def->in_file.fd, def->in_file.offset, def->in_file.trap_ps,
			def->in_file.inside_ps);
	for (int i = 0; i < def->nargs; i++)
		print_arg(out, &def->args[i]);
	print_condition(out, def);
	print_actions(out, def);
}

#ifdef FUZZ

static void check_round_trip(const struct tt_def *def)
{
	struct tt_def *again = malloc(tt_def_size(TT_PROBE_MAX_ARGS));
	struct tt_parser p;
	char *text;
	size_t len;
	FILE *out = open_memstream(&text, &len);

	print_def(out, def);
	fclose(out);
	assert(!tt_parse_line(&p, text, again, NULL));
	assert(!memcmp(def, again, tt_def_size(TT_PROBE_MAX_ARGS)));
	free(text);
	free(again);
}

static void check_pattern(const char *line, struct tt_def *def)
{
	struct tt_parser p = { .scan.pos = line, .def = def, .is_pattern = true };

	memset(def, 0, sizeof(*def));
	if (!tt_parse_head(&p))
		assert(line < p.kind_end && p.kind_end < p.target && p.target <= p.function &&
		       p.function < p.tail && p.tail <= p.scan.pos);
	assert(p.scan.pos <= line + strlen(line));
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct tt_def *def = malloc(tt_def_size(TT_PROBE_MAX_ARGS));
	char *line = strndup((const char *)data, size);
	struct tt_parser p;

	check_pattern(line, def);
	if (tt_parse_line(&p, line, def, NULL)) {
		assert(p.scan.pos >= line && p.scan.pos <= line + strlen(line));
		assert(p.scan.reason[0] && strlen(p.scan.reason) < sizeof(p.scan.reason) - 1);
	} else {
		assert(def->nargs <= TT_PROBE_MAX_ARGS && def->nterms <= TT_PROBE_MAX_TERMS);
		assert(def->verb == TT_VERB_NONE || p.target);
		check_round_trip(def);
	}
	free(line);
	free(def);
	return 0;
}

#else

int main(void)
{
	struct tt_def *def = malloc(tt_def_size(TT_PROBE_MAX_ARGS));
	struct tt_parser p;
	char *line = NULL;
	size_t size = 0;
	int err;

	while (getline(&line, &size, stdin) > 0) {
		line[strcspn(line, "\n")] = '\0';
		err = tt_parse_line(&p, line, def, NULL);
		if (err)
			printf("%d %td %s", -err, p.scan.pos - line + 1, p.scan.reason);
		else
			print_def(stdout, def);
		putchar('\n');
	}
	free(line);
	free(def);
	return 0;
}

#endif
