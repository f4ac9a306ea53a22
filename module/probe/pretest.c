// SPDX-License-Identifier: GPL-2.0
#include <linux/minmax.h>
#include <linux/string.h>

#include "probe/pretest.h"

/* How far before @size bytes a word must be loaded, to have them as its low bytes. */
static unsigned int lead_of(unsigned int size)
{
	return IS_ENABLED(CONFIG_CPU_BIG_ENDIAN) ? sizeof(u64) - size : 0;
}

static unsigned int find_in_task(struct tt_pretest *test, size_t offset, unsigned int size)
{
	test->base = TT_OF_TASK;
	test->offset = offset - lead_of(size);
	return size;
}

/* Names are equal only if their first bytes are, with the NUL of a short one. */
static unsigned int find_in_comm(struct tt_pretest *test, const char *wanted, u64 *number)
{
	unsigned int size = min(strlen(wanted) + 1, sizeof(u64));

	*number = 0;
	memcpy((char *)number + lead_of(size), wanted, size);
	return find_in_task(test, offsetof(struct task_struct, comm), size);
}

static unsigned int find_in_input(struct tt_pretest *test, const struct tt_def *def, unsigned int i,
				  int offset)
{
	const struct tt_arg *arg = &def->args[i];
	bool is_saved = def->is_return && arg->origin == TT_FROM_ARGUMENT;

	/* An error of either size is two ranges. */
	if (offset < 0 || arg->nderefs || arg->conversion || arg->field.style == TT_AS_ANY_ERRNO)
		return 0;
	test->base = is_saved ? TT_OF_ENTRY : TT_OF_VALUES;
	test->offset = is_saved ? i * sizeof(u64) : offset;
	return arg->size;
}

/* Say where the subject of @term is. Returns its size; or 0 if it takes more than a load. */
static unsigned int find_subject(struct tt_pretest *test, const struct tt_def *def,
				 struct tt_term *term, const int *offsets)
{
	switch (term->subject) {
	case TT_TERM_PID:
		return find_in_task(test, offsetof(struct task_struct, pid), sizeof(current->pid));
	case TT_TERM_TGID:
		return find_in_task(test, offsetof(struct task_struct, tgid), sizeof(current->tgid));
	case TT_TERM_CPU:
		return 0;
	case TT_TERM_COMM:
		if (term->outcomes == TT_MATCHES || term->outcomes == (TT_LESS | TT_GREATER))
			return 0;
		return find_in_comm(test, def->texts + term->number, &term->number);
	case TT_TERM_DURATION:
		test->base = TT_OF_DURATION;
		return sizeof(u64);
	}
	return term->is_string ? 0 : find_in_input(test, def, term->subject, offsets[term->subject]);
}

static bool compile(struct tt_pretest *test, const struct tt_def *def, struct tt_term term,
		    const int *offsets)
{
	unsigned int size = find_subject(test, def, &term, offsets);
	u64 below = term.number - term.least, others;

	if (!size)
		return false;
	test->shift = BITS_PER_BYTE * (sizeof(u64) - size);
	others = U64_MAX >> test->shift;
	if (below > others)
		return false;

	if ((term.outcomes & (TT_LESS | TT_GREATER)) == TT_LESS)
		test->low = term.least;
	else
		test->low = term.number + !(term.outcomes & TT_EQUAL);
	test->limit = ((term.outcomes & TT_LESS ? below : 0) + !!(term.outcomes & TT_EQUAL) +
		       (term.outcomes & TT_GREATER ? others - below : 0)) << test->shift;

	/* A range of all values has overflowed. Every even number is below this limit. */
	if (term.outcomes & TT_EQUAL && !test->limit) {
		test->shift = 1;
		test->limit = U64_MAX;
	}
	return true;
}

/* Leaving a comparison out of a group only lets more hits pass. But each group needs one. */
void tt_pretests_make(struct tt_pretest tests[TT_PRETESTS], const struct tt_def *def,
		      const int *offsets)
{
	const struct tt_term *term, *end = def->terms + def->nterms;
	unsigned int count = 0, first = 0, groups = 0;

	for (term = def->terms; term < end; term++)
		groups += term->ends_group;

	for (term = def->terms; term < end; term++) {
		if (count + groups <= TT_PRETESTS && compile(&tests[count], def, *term, offsets))
			count++;
		if (!term->ends_group)
			continue;
		if (count == first) {
			tests->base = TT_NO_PRETEST;
			return;
		}
		tests[count - 1].ends_group = true;
		for (groups--; first < count; first++)
			tests[first].to_next_group = groups ? count - first : 0;
	}
}
