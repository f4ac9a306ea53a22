// SPDX-License-Identifier: GPL-2.0
#include <linux/ptrace.h>
#include <linux/sched.h>
#include <linux/string.h>
#include <linux/swab.h>
#include <linux/uaccess.h>

#include "arch/regs.h"
#include "probe/fetch.h"

/* Strings are read in aligned pieces, so that none reaches into the next page. */
#define STRING_PIECE	64

static __always_inline u64 parameter(const struct tt_fetch *fetch, unsigned int n)
{
	return fetch->in_row ? ((const u64 *)fetch->from)[n] :
			       tt_arch_parameter((struct pt_regs *)fetch->from, n);
}

void tt_fetch_parameters(const struct tt_def *def, const void *from, u64 *saved)
{
	for (unsigned int i = 0; i < def->nargs; i++)
		if (def->args[i].origin == TT_FROM_ARGUMENT)
			saved[i] = tt_arch_parameter((struct pt_regs *)from, def->args[i].operand);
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

/* What argument @i starts from; for a stack slot, its address. The commonest origins come first. */
static __always_inline u64 origin_value(const struct tt_fetch *fetch, const struct tt_arg *arg,
					unsigned int i)
{
	if (arg->origin == TT_FROM_ARGUMENT)
		return fetch->saved ? fetch->saved[i] : parameter(fetch, arg->operand);
	if (arg->origin == TT_FROM_REGISTER)
		return *(const u64 *)(fetch->from + arg->operand);
	if (arg->origin == TT_FROM_RETURN_VALUE)
		return *(const u64 *)(fetch->from + TT_ARCH_RESULT_OFFSET);
	if (arg->origin == TT_FROM_FIELDS)
		return ((const u64 *)fetch->from)[i];
	if (arg->origin == TT_FROM_ADDRESS || arg->origin == TT_FROM_COMM)
		return arg->operand;
	return kernel_stack_pointer((struct pt_regs *)fetch->from) + arg->operand * sizeof(long);
}

u64 tt_fetch_origin(const struct tt_fetch *fetch, unsigned int index)
{
	return origin_value(fetch, &fetch->def->args[index], index);
}

/* Follow *@value through memory. For a string, the last read is left out. */
static noinline bool follow(const struct tt_arg *arg, struct pt_regs *regs, u64 *value)
{
	/* Stacks are aligned to their size; what lies beyond is someone else's. */
	if (arg->origin == TT_FROM_STACK_SLOT &&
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

bool tt_fetch_follow(const struct tt_arg *arg, struct pt_regs *regs, u64 *value)
{
	unsigned int unused = 64 - (arg->width ?: BITS_PER_BYTE * arg->size);

	if (!follow(arg, regs, value))
		return false;
	if (arg->conversion == TT_SWAP_BYTES) {
		*value = swab64(*value) >> unused;
	} else if (arg->conversion == TT_TAKE_BITS) {
		*value <<= unused - arg->shift;
		*value = arg->field.style == TT_AS_SIGNED ? (s64)*value >> unused : *value >> unused;
	}
	return true;
}

/* An integer keeps whatever lies above its size. A string is only an address so far. */
void tt_fetch_integers(struct tt_fetch *fetch)
{
	const struct tt_arg *arg = fetch->def->args;
	unsigned int nargs = fetch->def->nargs;
	u64 *value = fetch->values;

	for (unsigned int i = 0; i < nargs; i++, arg++, value++) {
		struct pt_regs *regs = (struct pt_regs *)fetch->from;

		*value = origin_value(fetch, arg, i);
		if (!arg->nderefs && !arg->conversion && arg->origin != TT_FROM_STACK_SLOT)
			continue;
		if (!(arg->conversion ? tt_fetch_follow(arg, regs, value) : follow(arg, regs, value)))
			fetch->faults |= BIT(i);
	}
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

/* Not a byte is read beyond the array. Returns the length of its string, or -EFAULT. */
static noinline long read_array(char *to, unsigned long addr, const struct tt_arg *arg)
{
	if (!read_memory(to, addr, arg->length, is_user(arg, arg->nderefs - 1)))
		return -EFAULT;
	if (arg->conversion != TT_SPELL_BYTES)
		return strnlen(to, arg->length);
	for (unsigned int i = 2 * arg->length; i--; )
		to[i] = "0123456789abcdef"[to[i / 2] >> (i % 2 ? 0 : 4) & 15];
	return 2 * arg->length;
}

/* The task can be renamed meanwhile, so the length is that of the copy. */
static long read_comm(char *to)
{
	memcpy(to, current->comm, TASK_COMM_LEN);
	return strnlen(to, TASK_COMM_LEN);
}

static size_t kept_length(u64 len)
{
	return min_t(u64, len, TT_HIT_STRING_LEN);
}

static bool has_string(const struct tt_fetch *fetch, const struct tt_arg *arg, unsigned int i)
{
	return arg->field.style == TT_AS_STRING && !(fetch->faults & BIT(i));
}

const char *tt_fetched_string(const struct tt_fetch *fetch, unsigned int index, size_t *len)
{
	const u64 *word = fetch->values + fetch->def->nargs;

	for (unsigned int i = 0; i < index; i++)
		if (has_string(fetch, &fetch->def->args[i], i))
			word += DIV_ROUND_UP(kept_length(fetch->values[i]), sizeof(u64));
	*len = kept_length(fetch->values[index]);
	return (const char *)word;
}

/* The source has laid the strings of $fields out as they are to be, with their lengths. */
static long copy_field(const struct tt_fetch *fetch, unsigned int i, u64 *to)
{
	memcpy(to, (const u64 *)fetch->from + (to - fetch->values), fetch->values[i]);
	return fetch->values[i];
}

u64 *tt_fetch_strings(struct tt_fetch *fetch)
{
	const struct tt_arg *arg = fetch->def->args;
	unsigned int nargs = fetch->def->nargs;
	u64 *end = fetch->values + nargs;

	for (unsigned int i = 0; i < nargs; i++, arg++) {
		long len;

		if (!has_string(fetch, arg, i))
			continue;
		if (arg->origin == TT_FROM_COMM)
			len = read_comm((char *)end);
		else if (arg->origin == TT_FROM_FIELDS)
			len = copy_field(fetch, i, end);
		else if (unlikely(arg->length))
			len = read_array((char *)end, fetch->values[i], arg);
		else
			len = read_string((char *)end, fetch->values[i],
					  is_user(arg, arg->nderefs - 1));
		if (len < 0) {
			fetch->faults |= BIT(i);
			continue;
		}
		fetch->values[i] = len;
		end += DIV_ROUND_UP(kept_length(len), sizeof(u64));
	}
	return end;
}
