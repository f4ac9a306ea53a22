/* SPDX-License-Identifier: GPL-2.0 */
/* What a probe on a program needs to know of the task that has hit it. All this may sleep. */
#ifndef _TT_PROBE_USER_TASK_H
#define _TT_PROBE_USER_TASK_H

#include <linux/hash.h>
#include <linux/mm_types.h>
#include <linux/sched.h>

#include "common/parse/def.h"

#define TT_UNWINDER_BITS	8

/* Each word is a hash of a process and of how much code it has, with the answer in bit 0. */
extern u64 tt_unwinder_cache[BIT(TT_UNWINDER_BITS)];

bool tt_find_unwinder(struct mm_struct *mm);

/* Has the process loaded a library that throws exceptions? */
static __always_inline bool tt_has_unwinder(void)
{
	struct mm_struct *mm = current->mm;
	u64 key = ((u64)current->tgid << 32 ^ mm->start_stack ^ mm->exec_vm << 1) * GOLDEN_RATIO_64;
	u64 *word = &tt_unwinder_cache[key >> (64 - TT_UNWINDER_BITS)];
	u64 answer = READ_ONCE(*word) ^ key;

	if (unlikely(answer > 1)) {
		answer = tt_find_unwinder(mm);
		WRITE_ONCE(*word, key ^ answer);
	}
	return answer;
}

/* At a function's entry: is its return address that of the kernel's hook already? */
bool tt_returns_to_hook(struct pt_regs *regs);

/*
 * A hit takes no page fault, but a program often passes a constant that it has not touched yet.
 * So map what the arguments of @def will read, as far as that needs no server or
 * other process. @saved is as in &struct tt_fetch.
 */
void tt_map_arguments(const struct tt_def *def, struct pt_regs *regs, const u64 *saved);

#endif /* _TT_PROBE_USER_TASK_H */
