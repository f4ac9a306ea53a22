// SPDX-License-Identifier: GPL-2.0
/* tt sites: the mechanism that each instruction of a function would get. */
#include <inttypes.h>

#include "measure/meter.h"
#include "verbs.h"

/* How the function may end at @insn, or NULL. */
static const char *way_out(const struct function *f, const struct insn *insn)
{
	if (insn->kind == RETURN)
		return "the function returns here";
	if (insn->kind == JUMP && insn->target - f->start >= f->size)
		return "may be a tail call";
	return NULL;
}

/* Returns the mechanism that it has printed. */
static enum mechanism print_site(const struct function *f, const struct insn *insn)
{
	const struct insn *real = insn->offset ? insn : insn_at(f, f->entry) ?: insn;
	char *why;

	if (real != insn)
		why = format("a probe here goes to the %s at +0x%" PRIx64,
			     real->mechanism == FTRACE ? "ftrace site" : "entry", f->entry);
	else
		why = format("%s", why_no_branch(f, insn));
	if (real->offset < f->local_entry)
		extend(&why, "%slocal calls skip this instruction, and enter at +0x%" PRIx64,
		       *why ? "; " : "", f->local_entry);
	if (way_out(f, insn))
		extend(&why, "%s%s", *why ? "; " : "", way_out(f, insn));

	printf("+0x%-6" PRIx64 " %-*s%s\n", insn->offset, *why ? 11 : 0,
	       mechanism_names[real->mechanism], why);
	free(why);
	return real->mechanism;
}

int sites_main(const struct options *options)
{
	size_t counts[MECHANISMS] = {}, i;
	struct function f;
	struct meter m;
	int err;

	catch_signals();
	err = meter_open(&m) ?: meter_survey(&m, &f, options->symbol, options->offset);
	meter_close(&m);
	if (err)
		return failure_status();

	printf("%-9s %-10s %s\n", "offset", "mechanism", "why");
	for (i = 0; i < f.count; i++)
		counts[print_site(&f, &f.insns[i])]++;

	note("%s has %zu instructions: %zu branch, %zu trap, %zu ftrace, %zu refused", f.name,
	     f.count, counts[BRANCH], counts[TRAP], counts[FTRACE], counts[NONE]);
	if (m.optimization == OPTIMIZATION_OFF)
		note("%s is 0, so for now every branch would be a trap", SYSCTL_FILE);
	return 0;
}
