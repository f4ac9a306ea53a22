// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>
#include <linux/string.h>
#include <linux/uaccess.h>

#include "probe_event.h"
#include "probe_fetch.h"
#include "probe_regs.h"

/* Strings are read in aligned pieces, so that none reaches into the next page. */
#define STRING_PIECE	64

unsigned int tt_count_parameters(const struct tt_def *def)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < def->nargs; i++)
		count += def->args[i].source == TT_FROM_ARGUMENT;
	return count;
}

void tt_fetch_parameters(const struct tt_def *def, struct pt_regs *regs, u64 *parameters)
{
	for (unsigned int i = 0; i < def->nargs; i++)
		if (def->args[i].source == TT_FROM_ARGUMENT)
			*parameters++ = tt_parameter(regs, def->args[i].operand);
}

/* As in kprobe_events, a user's address is read as one even without the u. */
static bool read_memory(void *to, unsigned long addr, size_t size, bool user)
{
	if (user || addr < TASK_SIZE)
		return !copy_from_user_nofault(to, (const void __user *)addr, size);
	return !copy_from_kernel_nofault(to, (const void *)addr, size);
}

static bool read_stack_slot(u64 *value, unsigned long sp, unsigned long slot)
{
	unsigned long addr = sp + slot * sizeof(*value);

	/* Stacks are aligned to their size; what lies beyond is someone else's. */
	return (addr ^ sp) < THREAD_SIZE && read_memory(value, addr, sizeof(*value), false);
}

static bool read_source(struct tt_fetch *fetch, const struct tt_arg *arg, u64 *value)
{
	struct pt_regs *regs = fetch->regs;

	switch (arg->source) {
	case TT_FROM_REGISTER:
		*value = regs_get_register(regs, arg->operand);
		break;
	case TT_FROM_ARGUMENT:
		*value = fetch->parameters ? *fetch->parameters++ : tt_parameter(regs, arg->operand);
		break;
	case TT_FROM_STACK_SLOT:
		return read_stack_slot(value, kernel_stack_pointer(regs), arg->operand);
	case TT_FROM_ADDRESS:
		*value = arg->operand;
		break;
	case TT_FROM_STACK_POINTER:
		*value = kernel_stack_pointer(regs);
		break;
	case TT_FROM_RETURN_VALUE:
		*value = tt_return_value(regs);
		break;
	case TT_FROM_COMM:
		*value = (unsigned long)current->comm;
		break;
	}
	return true;
}

static bool is_user(const struct tt_arg *arg, unsigned int deref)
{
	return arg->user & BIT(deref);
}

/* An integer, extended to 64 bits; for a string, its address. */
static bool read_value(struct tt_fetch *fetch, const struct tt_arg *arg, u64 *value)
{
	unsigned int unused = BITS_PER_BYTE * (sizeof(*value) - arg->size);

	if (!read_source(fetch, arg, value))
		return false;

	for (unsigned int i = 0; i < arg->nderefs; i++) {
		bool last = i + 1 == arg->nderefs;

		*value += arg->offset[i];
		if (last && arg->field.style == TT_AS_STRING)
			return true;
		if (!read_memory(value, *value, last ? arg->size : sizeof(*value), is_user(arg, i)))
			return false;
	}

	if (IS_ENABLED(CONFIG_CPU_BIG_ENDIAN) && arg->nderefs)
		*value >>= unused;
	*value <<= unused;
	*value = arg->field.style == TT_AS_SIGNED ? (s64)*value >> unused : *value >> unused;
	return true;
}

void tt_fetch_integers(struct tt_fetch *fetch)
{
	for (unsigned int i = 0; i < fetch->def->nargs; i++)
		if (!read_value(fetch, &fetch->def->args[i], &fetch->values[i]))
			fetch->faults |= BIT_ULL(i);
}

/* What could not be read is neither less than, equal to nor greater than anything. */
static bool term_holds(const struct tt_fetch *fetch, const struct tt_term *term)
{
	u64 value;

	switch (term->subject) {
	case TT_SUBJECT_PID:
		value = current->pid;
		break;
	case TT_SUBJECT_CPU:
		value = raw_smp_processor_id();
		break;
	case TT_SUBJECT_DURATION:
		value = fetch->duration;
		break;
	default:
		if (fetch->faults & BIT_ULL(term->subject))
			return false;
		value = fetch->values[term->subject];
	}

	if (value == term->number)
		return term->outcomes & TT_EQUAL;
	if (term->is_signed ? (s64)value < (s64)term->number : value < term->number)
		return term->outcomes & TT_LESS;
	return term->outcomes & TT_GREATER;
}

bool tt_fetch_passes(const struct tt_fetch *fetch)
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
	return !def->nterms;
}

/* Returns the length, which is at most TT_HIT_STRING_LEN + 1, or -EFAULT. */
static long read_string(char *to, unsigned long addr, bool user)
{
	size_t len = 0;

	while (len <= TT_HIT_STRING_LEN) {
		size_t piece = min_t(size_t, STRING_PIECE - (addr + len) % STRING_PIECE,
				     TT_HIT_STRING_LEN + 1 - len);
		size_t found;

		if (!read_memory(to + len, addr + len, piece, user))
			return -EFAULT;
		found = strnlen(to + len, piece);
		len += found;
		if (found < piece)
			break;
	}
	return len;
}

u64 *tt_fetch_strings(struct tt_fetch *fetch)
{
	const struct tt_def *def = fetch->def;
	u64 *end = fetch->values + def->nargs;

	for (unsigned int i = 0; i < def->nargs; i++) {
		const struct tt_arg *arg = &def->args[i];
		long len;

		if (arg->field.style != TT_AS_STRING || fetch->faults & BIT_ULL(i))
			continue;
		len = read_string((char *)end, fetch->values[i],
				  arg->nderefs && is_user(arg, arg->nderefs - 1));
		if (len < 0) {
			fetch->faults |= BIT_ULL(i);
			continue;
		}
		fetch->values[i] = len;
		end += DIV_ROUND_UP(min_t(long, len, TT_HIT_STRING_LEN), sizeof(u64));
	}
	return end;
}
