// SPDX-License-Identifier: GPL-2.0
/* The real addresses behind hooked returns. The kernel exports neither of its own look-ups. */
#include <linux/ftrace.h>

#include "arch/unwind.h"

unsigned long tt_trampoline_return_address __read_mostly;

#ifdef CONFIG_FUNCTION_GRAPH_TRACER

/* In the topmost word of a call's record: how far below that word the record begins. */
#define RECORD_DISTANCE		GENMASK(9, 0)

/*
 * The next older call on the function graph's shadow stack, or NULL. *@passed is
 * how much of that stack has been seen. It was an array of records until 6.11, and
 * since then is one of words, so that each record can have data on top of it.
 */
static const struct ftrace_ret_stack *older_call(int *passed)
{
	bool in_words = sizeof(*current->ret_stack) == sizeof(long);
	const unsigned long *words = (void *)current->ret_stack;
	int top = current->curr_ret_stack - *passed - in_words, distance;

	if (!words || top < 0)
		return NULL;
	distance = in_words ? words[top] & RECORD_DISTANCE : 0;
	if (distance > top)
		return NULL;
	*passed += distance + 1;
	return (void *)&current->ret_stack[top - distance];
}

unsigned long tt_chain_ungraph(struct tt_chain *chain, unsigned long addr, unsigned long key)
{
	const struct ftrace_ret_stack *call;
	int passed = chain->graph_passed;

	while (addr == chain->graph_trampoline && (call = older_call(&passed))) {
		if ((unsigned long)call->retp == key) {
			addr = call->ret;
			chain->graph_passed = passed;
		}
	}
	return addr;
}

#else

unsigned long tt_chain_ungraph(struct tt_chain *chain, unsigned long addr, unsigned long key)
{
	return addr;
}

#endif

unsigned long tt_chain_unhook(struct tt_chain *chain, unsigned long addr, unsigned long key)
{
	for (;; chain->hooks = chain->hooks->next) {
		addr = tt_chain_ungraph(chain, addr, key);
		if (addr != chain->trampoline || !chain->hooks)
			return addr;
		addr = tt_hooked_address(chain->hooks);
	}
}
