// SPDX-License-Identifier: GPL-2.0
#include "common/parse/parse.h"
#include "names/check.h"
#include "util.h"

struct tt_arg check_type(const char *type)
{
	struct tt_arg arg = { .size = sizeof(u64), .nderefs = 1 };
	struct tt_scan s = { .pos = type ?: "x64" };

	return tt_parse_type(&s, &arg) || *s.pos ? (struct tt_arg){} : arg;
}

/* Only the kernel knows its errors. This one is neither the first nor the last. */
static int any_error(const char *name)
{
	return -ENOENT;
}

char *check_comparison(const struct tt_arg *subject, const char *operator, const char *right)
{
	static const struct tt_lookups lookups = { .error = any_error };
	char *text = format("%s %s", operator, right);
	struct tt_def def = {};
	struct tt_parser p = { .scan.pos = text, .def = &def, .lookups = &lookups };
	int err = tt_parse_comparison(&p, subject, def.terms);

	free(text);
	return err ? format("%s", p.scan.reason) : NULL;
}
