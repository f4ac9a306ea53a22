// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>
#include <linux/string.h>
#include <linux/uaccess.h>

#include "arch/regs.h"
#include "probe/fetch.h"

/* Strings are read in aligned pieces, so that none reaches into the next page. */
#define STRING_PIECE	64

unsigned int tt_count_parameters(const struct tt_def *def)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < def->nargs; i++)
		count += def->args[i].source == TT_FROM_ARGUMENT;
	return count;
}

static __always_inline u64 parameter(const struct tt_context *context, unsigned int n)
{
	return context->parameters ? context->parameters[n] : tt_arch_parameter(context->regs, n);
}

void tt_fetch_parameters(const struct tt_def *def, const struct tt_context *context, u64 *saved)
{
	for (unsigned int i = 0; i < def->nargs; i++)
		if (def->args[i].source == TT_FROM_ARGUMENT)
			*saved++ = parameter(context, def->args[i].operand);
}

/* As in kprobe_events, a user's address is read as one even without the u. */
static bool read_memory(void *to, unsigned long addr, size_t size, bool user)
{
	if (user || addr < TASK_SIZE)
		return !copy_from_user_nofault(to, (const void __user *)addr, size);
	return !copy_from_kernel_nofault(to, (const void *)addr, size);
}

static bool is_user(const struct tt_arg *arg, unsigned int deref)
{
	return arg->user & BIT(deref);
}

/* For a stack slot, its address. The commonest origins come first. */
static u64 origin_value(struct tt_fetch *fetch, const struct tt_arg *arg)
{
	struct pt_regs *regs = fetch->context->regs;

	if (arg->source == TT_FROM_REGISTER)
		return regs_get_register(regs, arg->operand);
	if (arg->source == TT_FROM_ARGUMENT)
		return fetch->saved ? *fetch->saved++ : parameter(fetch->context, arg->operand);
	if (arg->source == TT_FROM_RETURN_VALUE)
		return fetch->context->result;
	if (arg->source == TT_FROM_ADDRESS || arg->source == TT_FROM_COMM)
		return arg->operand;
	return kernel_stack_pointer(regs) + arg->operand * sizeof(long);
}

/* Follow *@value through memory. For a string, the last read is left out. */
static noinline bool follow(const struct tt_arg *arg, struct pt_regs *regs, u64 *value)
{
	/* Stacks are aligned to their size; what lies beyond is someone else's. */
	if (arg->source == TT_FROM_STACK_SLOT &&
	    ((*value ^ kernel_stack_pointer(regs)) >= THREAD_SIZE ||
	     !read_memory(value, *value, sizeof(*value), false)))
		return false;

	for (unsigned int i = 0; i < arg->nderefs; i++) {
		bool last = i + 1 == arg->nderefs;
		size_t size = last ? arg->size : sizeof(*value);

		*value += arg->offset[i];
		if (last && arg->field.style == TT_AS_STRING)
			break;
		if (!read_memory(value, *value, size, is_user(arg, i)))
			return false;
		if (IS_ENABLED(CONFIG_CPU_BIG_ENDIAN))
			*value >>= BITS_PER_BYTE * (sizeof(*value) - size);
	}
	return true;
}

/* Each integer is extended to 64 bits; each string is only an address so far. */
void tt_fetch_integers(struct tt_fetch *fetch)
{
	const struct tt_arg *arg = fetch->def->args, *end = arg + fetch->def->nargs;

	for (u64 *value = fetch->values; arg < end; arg++, value++) {
		unsigned int unused = BITS_PER_BYTE * (sizeof(*value) - arg->size);

		*value = origin_value(fetch, arg);
		if ((arg->nderefs || arg->source == TT_FROM_STACK_SLOT) &&
		    !follow(arg, fetch->context->regs, value))
			fetch->faults |= BIT(value - fetch->values);
		else if (arg->field.style == TT_AS_SIGNED)
			*value = (s64)(*value << unused) >> unused;
		else
			*value = *value << unused >> unused;
	}
}

/* What could not be read is neither less than, equal to nor greater than anything. */
static bool term_holds(const struct tt_fetch *fetch, const struct tt_term *term)
{
	u64 value;

	switch (term->subject) {
	case TT_TERM_PID:
		value = current->pid;
		break;
	case TT_TERM_CPU:
		value = raw_smp_processor_id();
		break;
	case TT_TERM_DURATION:
		value = fetch->duration;
		break;
	default:
		if (fetch->faults & BIT(term->subject))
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
	return false;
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

/* The task can be renamed meanwhile, so the length is that of the copy. */
static long read_comm(char *to)
{
	memcpy(to, current->comm, TASK_COMM_LEN);
	return strnlen(to, TASK_COMM_LEN);
}

u64 *tt_fetch_strings(struct tt_fetch *fetch)
{
	const struct tt_def *def = fetch->def;
	u64 *end = fetch->values + def->nargs;

	for (unsigned int i = 0; i < def->nargs; i++) {
		const struct tt_arg *arg = &def->args[i];
		long len;

		if (arg->field.style != TT_AS_STRING || fetch->faults & BIT(i))
			continue;
		if (arg->source == TT_FROM_COMM)
			len = read_comm((char *)end);
		else
			len = read_string((char *)end, fetch->values[i],
					  is_user(arg, arg->nderefs - 1));
		if (len < 0) {
			fetch->faults |= BIT(i);
			continue;
		}
		fetch->values[i] = len;
		end += DIV_ROUND_UP(min_t(long, len, TT_HIT_STRING_LEN), sizeof(u64));
	}
	return end;
}
