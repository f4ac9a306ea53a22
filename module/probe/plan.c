// SPDX-License-Identifier: GPL-2.0
#include <linux/math.h>
#include <linux/minmax.h>
#include <linux/ptrace.h>

#include "arch/regs.h"
#include "probe/plan.h"
#include "probe/source/source.h"
#include "ring/writer.h"

/* Of $comm, and of a string in $fields. */
#define STRING_WORDS	2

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

/* Returns false if some argument starts from a word that takes more than a load. */
static bool plan_loads(struct tt_plan *plan, const struct tt_def *def, const int *offsets)
{
	if (def->nargs > TT_QUICK_ARGS)
		return false;
	for (unsigned int i = 0; i < def->nargs; i++) {
		u8 origin = def->args[i].origin;

		if (origin == TT_FROM_COMM || origin == TT_FROM_ADDRESS)
			continue;
		if (offsets[i] < 0)
			return false;
		plan->load[i] = offsets[i];
		if (origin != TT_FROM_RETURN_VALUE)
			plan->nloads = i + 1;
	}
	return true;
}

static enum tt_step step_for(const struct tt_arg *arg)
{
	if (arg->origin == TT_FROM_COMM)
		return TT_STEP_COMM;
	if (arg->conversion || arg->nderefs > 1 || arg->user)
		return TT_STEP_FOLLOW;
	return arg->nderefs ? arg->size : TT_STEP_NONE;
}

/* Returns where the hit's number of slots belongs, or NULL if its length can vary. */
static u8 *plan_steps(struct tt_plan *plan, const struct tt_def *def)
{
	unsigned int steps = 0, results = 0;

	for (unsigned int i = 0; i < def->nargs; i++) {
		const struct tt_arg *arg = &def->args[i];

		if (arg->field.style == TT_AS_STRING && arg->origin != TT_FROM_COMM)
			return NULL;
		plan->step[i] = step_for(arg);
		steps |= plan->step[i];
		if (arg->origin == TT_FROM_RETURN_VALUE && !results++)
			plan->result_at = i * sizeof(u64);
	}
	return steps || results > 1 ? &plan->gathered_slots : &plan->slots;
}

unsigned int tt_plan_make(struct tt_plan *plan, const struct tt_def *def,
			  const struct tt_source *source)
{
	unsigned int nwords = (def->is_return ? TT_RETURN_HEAD_WORDS : TT_HIT_HEAD_WORDS) +
			      def->nargs + def->nstrings * STRING_WORDS;
	int offsets[TT_PROBE_MAX_ARGS];
	u8 *slots = &plan->slots;

	*plan = (struct tt_plan){ .test_at = when_to_test(def), .result_at = def->nargs * sizeof(u64) };
	if (!def->has_fields) {
		for (unsigned int i = 0; i < def->nargs; i++)
			offsets[i] = offset_of(def, &def->args[i], source);
		tt_pretests_make(plan->pretests, def, offsets);
		if (def->actions & TT_DO_STACK || !plan_loads(plan, def, offsets)) {
			plan->nloads = TT_NOT_QUICK;
			return 0;
		}
		slots = nwords <= TT_GATHERED_WORDS ? plan_steps(plan, def) : NULL;
	}
	if (!slots || def->nterms || def->actions)
		return 0;
	*slots = DIV_ROUND_UP(nwords, TT_SLOT_WORDS);
	plan->has_two_loads = plan->slots && def->nargs == 2;
	return nwords;
}

void tt_plan_slow_to(struct tt_plan *plan, const struct tt_plan *other)
{
	if (!other->slots) {
		plan->gathered_slots = other->gathered_slots ? plan->gathered_slots ?: plan->slots : 0;
		plan->slots = 0;
		plan->has_two_loads = false;
	}
	if (other->nloads == TT_NOT_QUICK)
		plan->nloads = TT_NOT_QUICK;
	if (!other->pretests->base)
		plan->pretests->base = TT_NO_PRETEST;
}
