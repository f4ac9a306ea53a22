// SPDX-License-Identifier: GPL-2.0
#include <linux/math.h>
#include <linux/minmax.h>
#include <linux/ptrace.h>

#include "arch/regs.h"
#include "probe/plan.h"
#include "probe/source/source.h"
#include "ring/writer.h"

#define FIELD_STRING_WORDS	2

/* The offset in &tt_input.values of the word that @arg starts from, or -1. */
static int offset_of(const struct tt_def *def, const struct tt_arg *arg,
		     const struct tt_source *source)
{
	if (arg->origin == TT_FROM_ARGUMENT && source->parameters_in_row)
		return arg->operand * sizeof(u64);
	if (arg->origin == TT_FROM_ARGUMENT && arg->operand < TT_REGISTER_PARAMETERS)
		return tt_arch_parameter_offset(arg->operand);
	if (arg->origin == TT_FROM_RETURN_VALUE)
		return TT_ARCH_RESULT_OFFSET;
	/* A return probe reads a register at the return, but a quick one loads at the entry. */
	if (arg->origin == TT_FROM_REGISTER && !def->is_return)
		return arg->operand;
	return -1;
}

static bool is_parameter_register(unsigned int offset)
{
	for (unsigned int n = 0; n < TT_REGISTER_PARAMETERS; n++)
		if (offset == tt_arch_parameter_offset(n))
			return true;
	return false;
}

bool tt_needs_only_parameters(const struct tt_def *def)
{
	for (const struct tt_arg *arg = def->args; arg < def->args + def->nargs; arg++) {
		if (arg->origin == TT_FROM_REGISTER ? def->is_return ||
		    !is_parameter_register(arg->operand) : tt_needs_registers(arg))
			return false;
		if (arg->origin == TT_FROM_ARGUMENT && arg->operand >= TT_REGISTER_PARAMETERS)
			return false;
	}
	return !(def->actions & TT_DO_STACK);
}

static enum tt_test_at when_to_test(const struct tt_def *def)
{
	int when = def->nterms ? TT_TEST_FIRST : TT_TEST_NEVER;

	for (const struct tt_term *term = def->terms; term < def->terms + def->nterms; term++)
		if (term->subject < def->nargs)
			when = max_t(int, when, term->is_string ? TT_TEST_AFTER_STRINGS :
								  TT_TEST_AFTER_INTEGERS);
	return when;
}

/* Returns false if some argument takes more than a load. */
static bool plan_loads(struct tt_plan *plan, const struct tt_def *def,
		       const struct tt_source *source)
{
	if (def->nargs > TT_QUICK_ARGS)
		return false;
	for (unsigned int i = 0; i < def->nargs; i++) {
		const struct tt_arg *arg = &def->args[i];
		int offset = offset_of(def, arg, source);

		if (offset < 0 || arg->nderefs || arg->conversion)
			return false;
		plan->load[i] = offset;
		if (arg->origin != TT_FROM_RETURN_VALUE)
			plan->nloads = i + 1;
		else if (plan->result_at == def->nargs * sizeof(u64))
			plan->result_at = i * sizeof(u64);
		else
			return false;
	}
	return true;
}

unsigned int tt_plan_make(struct tt_plan *plan, const struct tt_def *def,
			  const struct tt_source *source)
{
	unsigned int nwords = (def->is_return ? TT_RETURN_HEAD_WORDS : TT_HIT_HEAD_WORDS) +
			      def->nargs + def->nstrings * FIELD_STRING_WORDS;

	*plan = (struct tt_plan){ .test_at = when_to_test(def), .result_at = def->nargs * sizeof(u64) };
	if (def->nterms || def->actions || !(def->has_fields || plan_loads(plan, def, source))) {
		plan->nloads = TT_NOT_QUICK;
		return 0;
	}
	plan->slots = DIV_ROUND_UP(nwords, TT_SLOT_WORDS);
	return nwords;
}
