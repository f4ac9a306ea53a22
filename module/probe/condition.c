// SPDX-License-Identifier: GPL-2.0
#include <linux/glob.h>
#include <linux/sched.h>
#include <linux/string.h>

#include "probe/condition.h"

/* A string that was cut is compared as far as it was kept, and equals nothing. */
static noinline bool string_holds(const struct tt_fetch *fetch, const struct tt_term *term)
{
	const char *wanted = fetch->def->texts + term->number, *text = current->comm;
	char copy[TT_HIT_STRING_LEN + 1];
	size_t len = TASK_COMM_LEN;

	if (term->subject != TT_TERM_COMM)
		text = tt_fetched_string(fetch, term->subject, &len);
	memcpy(copy, text, len);
	copy[len] = '\0';

	if (term->outcomes == TT_MATCHES)
		return IS_ENABLED(CONFIG_GLOB) && glob_match(wanted, copy);
	return term->outcomes & (strcmp(copy, wanted) ? TT_LESS : TT_EQUAL);
}

static u64 number_of(const struct tt_fetch *fetch, u8 subject)
{
	const struct tt_arg *arg;

	switch (subject) {
	case TT_TERM_PID:
		return current->pid;
	case TT_TERM_TGID:
		return current->tgid;
	case TT_TERM_CPU:
		return raw_smp_processor_id();
	case TT_TERM_DURATION:
		return fetch->duration;
	}
	arg = &fetch->def->args[subject];
	return tt_value_of(arg->field.style, arg->size, fetch->values[subject]);
}

/* What could not be read is neither less than, equal to nor greater than anything. */
static bool term_holds(const struct tt_fetch *fetch, const struct tt_term *term)
{
	u64 value;

	if (term->subject < TT_PROBE_MAX_ARGS && fetch->faults & BIT(term->subject))
		return false;
	if (term->is_string)
		return string_holds(fetch, term);

	value = number_of(fetch, term->subject);
	if (value == term->number)
		return term->outcomes & TT_EQUAL;
	if (value - term->least < term->number - term->least)
		return term->outcomes & TT_LESS;
	return term->outcomes & TT_GREATER;
}

bool tt_condition_holds(const struct tt_fetch *fetch)
{
	const struct tt_def *def = fetch->def;
	bool holds = true;

	for (unsigned int i = 0; i < def->nterms; i++) {
		holds = holds && term_holds(fetch, &def->terms[i]);
		if (def->terms[i].ends_group) {
			if (holds)
				return true;
			holds = true;
		}
	}
	return false;
}
