// SPDX-License-Identifier: GPL-2.0
/* An argument of a probe definition: [NAME=]FETCH[:TYPE]. */
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "arch/regs.h"
#include "common/parse/parse.h"

/* A hit has fields of its own by these names. */
static bool is_reserved(const char *name)
{
	return !strcmp(name, "pid") || !strcmp(name, "dur") || !strcmp(name, "sp");
}

static void name_field(struct tt_field *field, const char *name)
{
	snprintf(field->name, sizeof(field->name), "%s%s",
		 is_reserved(name) ? TT_ARG_PREFIX : "", name);
}

int tt_find_arg(const struct tt_def *def, const char *name)
{
	struct tt_field field;

	name_field(&field, name);
	for (int i = 0; i < def->nargs; i++)
		if (!strcmp(def->args[i].field.name, field.name))
			return i;
	return -1;
}

static int check_name(struct tt_parser *p, const char *at, const char *name)
{
	int i = tt_find_arg(p->def, name);

	return i < 0 ? 0 : tt_scan_refuse(&p->scan, at, -EINVAL, "two arguments are named %s",
					  p->def->args[i].field.name);
}

static int name_by_place(struct tt_parser *p, const char *at, struct tt_arg *arg)
{
	char name[TT_PROBE_ARG_NAME_LEN + 1];
	int err;

	snprintf(name, sizeof(name), "arg%d", (int)(arg - p->def->args) + 1);
	err = check_name(p, at, name);
	name_field(&arg->field, name);
	return err;
}

/* The first bare $retval is called ret, unless the line gives that name to another argument. */
static int parse_arg_name(struct tt_parser *p, struct tt_arg *arg)
{
	char name[TT_PROBE_ARG_NAME_LEN + 1] = TT_RESULT_NAME;
	struct tt_scan *s = &p->scan;
	const char *start = s->pos;
	int err = 0;

	if (start[tt_name_length(start)] == '=') {
		err = tt_scan_name(s, "an argument's name", name, TT_PROBE_ARG_NAME_LEN);
		if (err)
			return err;
		s->pos++;
		if (p->result && !strcmp(name, TT_RESULT_NAME)) {
			err = name_by_place(p, start, p->result);
			p->result = NULL;
		}
	} else if (str_has_prefix(start, "$retval") && tt_find_arg(p->def, name) < 0) {
		p->result = arg;
	} else {
		return name_by_place(p, start, arg);
	}
	name_field(&arg->field, name);
	return err ?: check_name(p, start, name);
}

/* The N of $argN or $stackN, which starts at @start. */
static int parse_index(struct tt_scan *s, const char *start, u64 first, u64 last, u64 *index)
{
	int prefix = s->pos - start;
	int err;

	/* As in kprobe_events, a leading zero does not make this number octal. */
	while (*s->pos == '0' && isdigit(s->pos[1]))
		s->pos++;
	err = tt_scan_number(s, "a number", index);
	if (!err && (*index < first || *index > last))
		return tt_scan_refuse(s, start, -ERANGE, "%.*sN needs an N from %llu to %llu",
				      prefix, start, first, last);
	return err;
}

static bool scan_indexed(struct tt_scan *s, const char *prefix)
{
	size_t len = str_has_prefix(s->pos, prefix);

	return len && isdigit(s->pos[len]) && tt_scan_text(s, prefix);
}

static int parse_variable(struct tt_parser *p, struct tt_arg *arg)
{
	struct tt_scan *s = &p->scan;
	const char *start = s->pos;
	int err = 0;

	if (tt_scan_word(s, "$retval")) {
		if (!p->def->is_return)
			return tt_scan_refuse(s, start, -EINVAL, "only a return probe has $retval");
		arg->origin = TT_FROM_RETURN_VALUE;
	} else if (tt_scan_word(s, "$comm") || tt_scan_word(s, "$COMM")) {
		if (arg->nderefs)
			return tt_scan_refuse(s, start, -EINVAL, "$comm is not an address");
		arg->origin = TT_FROM_COMM;
	} else if (tt_scan_word(s, "$stack")) {
		arg->origin = TT_FROM_STACK_POINTER;
	} else if (scan_indexed(s, "$stack")) {
		arg->origin = TT_FROM_STACK_SLOT;
		err = parse_index(s, start, 0, TT_PROBE_MAX_STACK_SLOT, &arg->operand);
	} else if (scan_indexed(s, "$arg")) {
		arg->origin = TT_FROM_ARGUMENT;
		err = parse_index(s, start, 1, p->def->kind == TT_KIND_TRACEPOINT ?
				  TT_TRACEPOINT_MAX_PARAMETERS : TT_MAX_PARAMETERS, &arg->operand);
		arg->operand--;
		p->entry_arg = p->entry_arg ?: start;
	} else if (tt_scan_text(s, "$arg*")) {
		err = tt_scan_refuse(s, start, -EINVAL,
				     "$arg* needs BTF, which is not supported here; tt resolve expands it");
	} else {
		err = tt_scan_refuse(s, start, -EINVAL,
				     "$%.*s is none of $argN, $retval, $stack, $stackN and $comm",
				     tt_quote_length(start + 1), start + 1);
	}
	return err;
}

static int parse_register(struct tt_scan *s, struct tt_arg *arg)
{
	const char *start = s->pos++;
	char name[TT_PROBE_ARG_NAME_LEN + 1];
	int err, offset;

	err = tt_scan_name(s, "a register", name, TT_PROBE_ARG_NAME_LEN);
	if (err)
		return err;
	offset = tt_register_offset(name);
	if (offset < 0)
		return tt_scan_refuse(s, start, -EINVAL, "no register %%%s; names here are like %s",
				      name, TT_REGISTER_EXAMPLES);
	arg->origin = TT_FROM_REGISTER;
	arg->operand = offset;
	return 0;
}

/* Dereferences are written outermost first, so each new one goes in front. */
static int add_deref(struct tt_scan *s, const char *start, struct tt_arg *arg,
		     s64 offset, bool user)
{
	if (arg->nderefs == TT_PROBE_MAX_DEREFS)
		return tt_scan_refuse(s, start, -E2BIG, "an argument has at most %d dereferences",
				      TT_PROBE_MAX_DEREFS);
	memmove(arg->offset + 1, arg->offset, arg->nderefs++ * sizeof(offset));
	arg->offset[0] = offset;
	arg->user = arg->user << 1 | user;
	return 0;
}

/* SYMBOL[+OFFSET], which is looked up now and never again. */
static int parse_global(struct tt_parser *p, u64 *address)
{
	char name[TT_PROBE_NAME_LEN + 1];
	struct tt_scan *s = &p->scan;
	const char *start = s->pos;
	s64 offset = 0;
	int err;

	err = tt_scan_name(s, "a variable's name", name, TT_PROBE_NAME_LEN);
	if (!err && (*s->pos == '+' || *s->pos == '-'))
		err = tt_scan_signed(s, "an offset", *s->pos++ == '-', &offset);
	if (err)
		return err;
	*address = p->lookups ? p->lookups->variable(name) : 0;
	if (!*address)
		return tt_scan_refuse(s, start, -ENOENT,
				      "no variable %.40s; the kernel knows their names only with CONFIG_KALLSYMS_ALL",
				      name);
	*address += offset;
	return 0;
}

static int parse_address(struct tt_parser *p, struct tt_arg *arg)
{
	struct tt_scan *s = &p->scan;
	const char *start = s->pos++;

	if (*s->pos == '+')
		return tt_scan_refuse(s, start, -EINVAL,
				      "a file offset (@+OFFSET) is not supported");
	if (p->def->kind == TT_KIND_PROGRAM && !isdigit(*s->pos))
		return tt_scan_refuse(s, start, -EINVAL,
				      "a program's variable cannot be read by its name; follow a pointer, as in +8($arg1)");
	arg->origin = TT_FROM_ADDRESS;
	if (tt_name_length(s->pos) && !isdigit(*s->pos))
		return parse_global(p, &arg->operand) ?: add_deref(s, start, arg, 0, false);
	return tt_scan_number(s, "an address", &arg->operand) ?:
	       add_deref(s, start, arg, 0, false);
}

static int parse_origin(struct tt_parser *p, struct tt_arg *arg)
{
	struct tt_scan *s = &p->scan;

	switch (*s->pos) {
	case '$':
		return parse_variable(p, arg);
	case '%':
		return parse_register(s, arg);
	case '@':
		return parse_address(p, arg);
	case '\\':
		return tt_scan_refuse(s, s->pos, -EINVAL, "an immediate (\\IMM) is not supported");
	}
	if (tt_name_length(s->pos) && !isdigit(*s->pos))
		return tt_scan_refuse(s, s->pos, -EINVAL,
				      "a variable by name (%.*s) needs BTF, which is not supported here; use $argN or tt resolve",
				      tt_quote_length(s->pos), s->pos);
	return tt_scan_expected(s, "%REGISTER, $VARIABLE, @ADDRESS or +OFFSET(...)");
}

/* The "+OFFSET(" or "-uOFFSET(" that opens a dereference. After a +, OFFSET may have a sign. */
static int parse_deref(struct tt_scan *s, struct tt_arg *arg)
{
	const char *start = s->pos++;
	bool user = tt_scan_text(s, "u");
	bool negative = *start == '-' || tt_scan_text(s, "-");
	s64 offset;
	int err;

	if (!negative)
		tt_scan_text(s, "+");
	err = tt_scan_signed(s, "an offset", negative, &offset);
	if (err)
		return err;
	if (!tt_scan_text(s, "("))
		return tt_scan_expected(s, "a (");
	return add_deref(s, start, arg, offset, user);
}

/* Whatever address a program passes, only its own memory is read. Its stack is such memory. */
static int confine_to_program(struct tt_scan *s, const char *origin, struct tt_arg *arg)
{
	int err = 0;

	if (arg->origin == TT_FROM_ARGUMENT && arg->operand >= TT_REGISTER_PARAMETERS)
		return tt_scan_refuse(s, origin, -ERANGE,
				      "in a program, $argN needs an N from 1 to %d; p: reads the others as $stackN",
				      TT_REGISTER_PARAMETERS);
	if (arg->origin == TT_FROM_STACK_SLOT) {
		err = add_deref(s, origin, arg, arg->operand * sizeof(u64), true);
		arg->origin = TT_FROM_STACK_POINTER;
		arg->operand = 0;
	}
	arg->user = BIT(arg->nderefs) - 1;
	return err;
}

int tt_parse_fetch(struct tt_parser *p, struct tt_arg *arg)
{
	struct tt_scan *s = &p->scan;
	unsigned int depth = 0;
	const char *origin;
	int err;

	for (; *s->pos == '+' || *s->pos == '-'; depth++) {
		err = parse_deref(s, arg);
		if (err)
			return err;
	}
	origin = s->pos;
	err = parse_origin(p, arg);
	if (!err && p->def->kind == TT_KIND_TRACEPOINT && tt_needs_registers(arg))
		return tt_scan_refuse(s, origin, -EINVAL,
				      "a tracepoint has no registers and no stack; use $argN");
	if (!err && p->def->kind == TT_KIND_PROGRAM)
		err = confine_to_program(s, origin, arg);
	for (; !err && depth; depth--)
		if (!tt_scan_text(s, ")"))
			err = tt_scan_expected(s, "a )");
	return err;
}

static int parse_fields(struct tt_parser *p, const char *start, bool brief)
{
	const struct tt_known_field *field = NULL;
	struct tt_def *def = p->def;

	if (p->lookups && def->kind == TT_KIND_TRACEPOINT)
		field = p->lookups->fields(tt_unqualified(def->symbol), brief);
	if (!field)
		return tt_scan_refuse(&p->scan, start, -EINVAL, brief ?
				      "$brief is only for the busy tracepoints of tt record -e flight" :
				      "$fields is only for the tracepoints of tt record's sets; use $argN");
	for (; field->name; field++) {
		struct tt_arg *arg = &def->args[def->nargs++];

		name_field(&arg->field, field->name);
		arg->field.style = field->style;
		arg->size = field->size ?: sizeof(u64);
		arg->origin = TT_FROM_FIELDS;
		arg->length = field->style == TT_AS_STRING ? TT_KNOWN_STRING_LEN : 0;
		def->nstrings += field->style == TT_AS_STRING;
	}
	def->has_fields = true;
	def->is_brief = brief;
	if (brief && tt_scan_more(&p->scan))
		return tt_scan_refuse(&p->scan, p->scan.pos, -EINVAL,
				      "$brief allows no other argument, condition or action; use $fields");
	return tt_scan_gap(&p->scan);
}

int tt_parse_arg(struct tt_parser *p)
{
	struct tt_scan *s = &p->scan;
	struct tt_def *def = p->def;
	struct tt_arg *arg = &def->args[def->nargs];
	const char *start = s->pos;
	int err;

	if (def->has_fields || (def->nargs && tt_scan_word(s, "$fields")))
		return tt_scan_refuse(s, start, -EINVAL, "$fields allows no other argument");
	if (tt_scan_word(s, "$fields"))
		return parse_fields(p, start, false);
	if (!def->nargs && tt_scan_word(s, "$brief"))
		return parse_fields(p, start, true);
	if (def->nargs == TT_PROBE_MAX_ARGS)
		return tt_scan_refuse(s, start, -E2BIG, "a probe has at most %d arguments",
				      TT_PROBE_MAX_ARGS);
	err = parse_arg_name(p, arg) ?: tt_parse_fetch(p, arg);
	if (err)
		return err;

	arg->size = sizeof(u64);
	arg->field.style = arg->origin == TT_FROM_COMM ? TT_AS_STRING : TT_AS_HEX;
	if (tt_scan_text(s, ":")) {
		err = tt_parse_type(s, arg);
		if (err)
			return err;
	}

	def->nargs++;
	def->nstrings += arg->field.style == TT_AS_STRING;
	if (def->nstrings > TT_PROBE_MAX_STRINGS)
		return tt_scan_refuse(s, start, -E2BIG, "a probe has at most %d strings",
				      TT_PROBE_MAX_STRINGS);
	return tt_scan_gap(s);
}
