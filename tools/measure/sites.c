// SPDX-License-Identifier: GPL-2.0
/* tt sites: the mechanism that each instruction of a function would get. */
#include "measure/measurement.h"
#include "verbs.h"

/* Returns the mechanism that it has printed. */
static enum tt_mechanism print_site(const struct tt_survey *f, const struct tt_insn *insn)
{
	const struct tt_insn *real = insn->offset ? insn : insn_at(f, f->entry) ?: insn;
	char *why;

	if (real != insn)
		why = format("a probe here goes to the %s at +0x%llx",
			     real->mechanism == TT_MECH_FTRACE ? "ftrace site" : "entry", f->entry);
	else
		why = format("%s", why_no_branch(f, insn));
	if (real->offset < f->local_entry)
		extend(&why, "%slocal calls skip this instruction, and enter at +0x%llx",
		       *why ? "; " : "", f->local_entry);
	if (insn->kind == TT_INSN_RETURN)
		extend(&why, "%sthe function returns here", *why ? "; " : "");
	if (jumps_out(f, insn))
		extend(&why, "%smay be a tail call", *why ? "; " : "");

	printf("+0x%-6x %-*s%s\n", insn->offset, *why ? 11 : 0,
	       tt_mechanism_name(real->mechanism), why);
	free(why);
	return real->mechanism;
}

int sites_main(const struct options *options)
{
	size_t counts[TT_MECHANISMS] = {};
	struct tt_survey *f;
	struct measurement m;
	int err;

	catch_signals();
	err = measurement_open(&m) ?: measurement_survey(&m, &f, options->symbol, options->offset);
	measurement_close(&m);
	if (err)
		return failure_status();

	printf("%-9s %-10s %s\n", "offset", "mechanism", "why");
	for (size_t i = 0; i < f->count; i++)
		counts[print_site(f, &f->insns[i])]++;

	note("%s has %llu instructions: %zu branch, %zu trap, %zu ftrace, %zu refused", f->name,
	     f->count, counts[TT_MECH_BRANCH], counts[TT_MECH_TRAP], counts[TT_MECH_FTRACE],
	     counts[TT_MECH_NONE]);
	if (m.optimization == OPTIMIZATION_OFF)
		note("%s is 0, so for now every branch would be a trap", SYSCTL_FILE);
	return 0;
}
