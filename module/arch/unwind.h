/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Taking a call chain from the registers at a probe. Each architecture has its
 * tt_arch_add_callers() and tt_arch_add_callers_from() in its regs.c.
 *
 * The kernel's stack_trace_save_regs() is not exported, and would not do. It
 * misses the caller of a function that has no frame yet, and on ppc64 it shows
 * a trampoline wherever a return probe has hooked a return address.
 */
#ifndef _TT_ARCH_UNWIND_H
#define _TT_ARCH_UNWIND_H

#include <linux/kprobes.h>
#include <linux/sched.h>

#include "arch/trampoline.h"

/*
 * A return probe "hooks" a call: it puts a trampoline's address in place of the
 * return address, and keeps the real one on a list in the task, innermost first.
 * The function graph, and so fprobe from 6.14 on, does the same with a trampoline
 * and a shadow stack of its own.
 */
#if defined(CONFIG_RETHOOK)
#define TT_TRAMPOLINE		"arch_rethook_trampoline"
#define tt_first_hook()		(current->rethooks.first)
#define tt_hooked_address(node)	(container_of(node, struct rethook_node, llist)->ret_addr)
#elif defined(CONFIG_KRETPROBES)
#define TT_TRAMPOLINE		"__kretprobe_trampoline"
#define tt_first_hook()		(current->kretprobe_instances.first)
#define tt_hooked_address(node) \
	((unsigned long)container_of(node, struct kretprobe_instance, llist)->ret_addr)
#else
#define TT_TRAMPOLINE		""
#define tt_first_hook()		NULL
#define tt_hooked_address(node)	0
#endif

/**
 * struct tt_place - where a probe is
 * @addr: the probed instruction
 * @start: its function's first byte
 * @size: its function's size
 * @at_entry: the function has done nothing to its stack or return address yet
 */
struct tt_place {
	unsigned long addr;
	unsigned long start;
	unsigned long size;
	bool at_entry;
};

/**
 * struct tt_chain - a call chain in the making
 * @frames: its addresses, innermost first
 * @len: how many there are
 * @max_len: the most that are wanted
 * @room: the words at @frames; an unwinder may use those past @max_len as it likes
 * @hooks: the hooked returns that the chain has not come to yet
 * @trampoline: the address that stands in for each of them
 * @graph_trampoline: the same for the function graph's hooks
 * @graph_passed: how much of its shadow stack the chain has come past
 * @repeats: the next address only repeats a function that our trampoline has called
 */
struct tt_chain {
	u64 *frames;
	unsigned int len;
	unsigned int max_len;
	unsigned int room;
	struct llist_node *hooks;
	unsigned long trampoline;
	unsigned long graph_trampoline;
	int graph_passed;
	bool repeats;
};

/* In our own trampoline, once it is in use. Its frames are left out of a chain. */
extern unsigned long tt_trampoline_return_address;

/* Returns false once the chain has ended or is full. */
static inline bool tt_chain_add(struct tt_chain *chain, unsigned long addr)
{
	if (!addr || chain->len == chain->max_len)
		return false;
	if (addr == tt_trampoline_return_address || chain->repeats)
		chain->repeats = TT_REPEATS_FUNCTION && !chain->repeats;
	else
		chain->frames[chain->len++] = addr;
	return true;
}

/*
 * The real return address for one found on the stack, which may have been hooked
 * many times over. @key is what the architecture gives the function graph to tell
 * that call by. tt_chain_ungraph() undoes only the function graph's hooks.
 */
unsigned long tt_chain_unhook(struct tt_chain *chain, unsigned long addr, unsigned long key);
unsigned long tt_chain_ungraph(struct tt_chain *chain, unsigned long addr, unsigned long key);

/* Few addresses are, so a loop over frames asks this before it calls either of those. */
static inline bool tt_chain_is_hook(const struct tt_chain *chain, unsigned long addr)
{
	return unlikely(addr == chain->trampoline || addr == chain->graph_trampoline);
}

/*
 * Is the link register a caller that the stack does not show? It is not if the
 * function has saved it there, as @saved, or has since made a call of its own.
 */
static inline bool tt_link_is_unsaved(const struct tt_place *place, unsigned long link,
				      unsigned long saved)
{
	return place->at_entry || (link != saved && link - place->start >= place->size);
}

/*
 * Add the callers of a probed function. @regs are from @place in that function or,
 * if @place is NULL, from just after its return.
 */
void tt_arch_add_callers(struct tt_chain *chain, const struct tt_place *place,
			 struct pt_regs *regs);

/* Without registers: add the callers of the function that has the return address @addr. */
void tt_arch_add_callers_from(struct tt_chain *chain, unsigned long addr);

#endif /* _TT_ARCH_UNWIND_H */
