// SPDX-License-Identifier: GPL-2.0
#include <linux/minmax.h>
#include <linux/string.h>

#include "cost/shape.h"

/* A pointer that can be followed any number of times, and that is a short string too. */
static const void * const loop[2] = { loop };

static struct tt_arg shape_of_arg(const struct tt_arg *arg)
{
	struct tt_arg shape = { .size = sizeof(u64), .origin = arg->origin, .nderefs = arg->nderefs };

	shape.field.style = arg->field.style == TT_AS_STRING ? TT_AS_STRING : TT_AS_HEX;
	if (arg->nderefs) {
		shape.origin = TT_FROM_ADDRESS;
		shape.operand = (unsigned long)loop;
	} else if (arg->origin == TT_FROM_REGISTER) {
		shape.operand = arg->operand;
	}
	return shape;
}

void tt_shape_of(struct tt_def *shape, const struct tt_def *def)
{
	static const struct tt_arg word = { .size = sizeof(u64), .origin = TT_FROM_ARGUMENT };

	memset(shape, 0, tt_def_size(TT_PROBE_MAX_ARGS));
	shape->kind = def->kind;
	shape->is_return = def->is_return;
	shape->actions = def->actions & TT_DO_STACK;

	/* Only a tracepoint's own handler can fetch $fields. As many words take about as long. */
	shape->nargs = def->has_fields ? min(def->nargs + 2 * def->nstrings, TT_QUICK_ARGS) :
					 def->nargs;
	shape->nstrings = def->has_fields ? 0 : def->nstrings;
	for (unsigned int i = 0; i < shape->nargs; i++)
		shape->args[i] = def->has_fields ? word : shape_of_arg(&def->args[i]);

	shape->nterms = def->nterms;
	for (unsigned int i = 0; i < def->nterms; i++)
		shape->terms[i] = (struct tt_term) {
			.subject = def->has_fields ? TT_TERM_PID : def->terms[i].subject,
			.is_string = !def->has_fields && def->terms[i].is_string,
			.outcomes = TT_LESS | TT_EQUAL | TT_GREATER,
			.ends_group = def->terms[i].ends_group,
		};
}

unsigned int tt_shape_plan(struct tt_plan *plan, const struct tt_def *shape,
			   const struct tt_probe *probe)
{
	unsigned int nwords = tt_plan_make(plan, shape);

	if (probe->plan.slots)
		return nwords;
	plan->slots = 0;
	plan->nloads = TT_NOT_QUICK;
	return 0;
}

void tt_shape_reject_all(struct tt_def *shape)
{
	for (unsigned int i = 0; i < shape->nterms; i++)
		shape->terms[i].outcomes = 0;
}
