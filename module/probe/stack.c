// SPDX-License-Identifier: GPL-2.0
#include <linux/ptrace.h>

#include "arch/regs.h"
#include "probe/site/symbol.h"
#include "probe/stack.h"

static unsigned long trampoline, graph_trampoline;

void tt_stack_prepare(void)
{
	if (!IS_ENABLED(CONFIG_KPROBES) || trampoline)
		return;
	trampoline = tt_symbol_address(TT_TRAMPOLINE);
	graph_trampoline = tt_symbol_address("return_to_handler");
}

static struct tt_chain new_chain(u64 *frames, struct llist_node *hooks)
{
	return (struct tt_chain) {
		.frames = frames,
		.max_len = TT_HIT_FRAMES + 1,
		.room = TT_STACK_ROOM,
		.hooks = hooks,
		.trampoline = trampoline,
		.graph_trampoline = graph_trampoline,
	};
}

/* An unwinder stops at a hook that it could not undo. */
static unsigned int finish(struct tt_chain *chain)
{
	if (chain->len < chain->max_len && chain->frames[chain->len - 1] == graph_trampoline)
		chain->frames[chain->len++] = TT_HIT_FRAME_CUT;
	return chain->len;
}

unsigned int tt_stack_at_hit(const struct tt_place *place, struct pt_regs *regs, u64 *frames)
{
	struct tt_chain chain = new_chain(frames, tt_first_hook());

	tt_chain_add(&chain, place->addr);
	tt_arch_add_callers(&chain, place, regs);
	return finish(&chain);
}

unsigned int tt_stack_of_handler(unsigned long addr, u64 *frames)
{
	struct tt_chain chain = new_chain(frames, tt_first_hook());

	tt_arch_add_callers_from(&chain, addr);
	if (!chain.len)
		tt_chain_add(&chain, TT_HIT_FRAME_CUT);
	return finish(&chain);
}

/* By the time of the return, the kernel may have rewritten the hooks of this call. */
struct llist_node *tt_stack_outer_hooks(struct pt_regs *regs)
{
	struct tt_chain chain = new_chain(NULL, tt_first_hook());

	tt_chain_unhook(&chain, tt_arch_return_address(regs), 0);
	return chain.hooks;
}

unsigned int tt_stack_at_return(const struct tt_place *place, struct pt_regs *regs,
				struct llist_node *outer_hooks, u64 *frames)
{
	struct tt_chain chain = new_chain(frames, outer_hooks);

	tt_chain_add(&chain, place->addr);
	tt_arch_add_callers(&chain, NULL, regs);
	return finish(&chain);
}
