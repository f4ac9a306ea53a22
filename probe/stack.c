// SPDX-License-Identifier: GPL-2.0
/*
 * stack_trace_save_regs() is not exported, and would not do: it misses the
 * caller of a function that has no frame yet, and on ppc64 it shows the
 * trampoline wherever a return probe has hooked a return address.
 */
#include <linux/kallsyms.h>
#include <linux/sched.h>
#include <linux/stacktrace.h>
#include <linux/uaccess.h>
#ifdef CONFIG_X86_64
#include <asm/unwind.h>
#endif

#include "lib/compat.h"
#include "probe/stack.h"
#include "arch/kprobes.h"

/* The task's hooked returns, innermost first, and what stands in their place. */
#if defined(CONFIG_KRETPROBE_ON_RETHOOK)
#define TRAMPOLINE		"arch_rethook_trampoline"
#define first_hook()		(current->rethooks.first)
#define hooked_address(node)	(container_of(node, struct rethook_node, llist)->ret_addr)
#else
#define TRAMPOLINE		"__kretprobe_trampoline"
#define first_hook()		(current->kretprobe_instances.first)
#define hooked_address(node) \
	((unsigned long)container_of(node, struct kretprobe_instance, llist)->ret_addr)
#endif

static unsigned long trampoline;

/**
 * struct chain - a call chain in the making
 * @frames: its addresses
 * @len: how many there are
 * @hooks: the hooked returns that it has not come to yet
 */
struct chain {
	u64 *frames;
	unsigned int len;
	struct llist_node *hooks;
};

/* Returns false once the chain has ended or is full. */
static bool add(struct chain *chain, unsigned long addr)
{
	if (!addr || chain->len > TT_HIT_FRAMES)
		return false;
	chain->frames[chain->len++] = addr;
	return true;
}

/* The real return address. One return can be hooked several times over. */
static unsigned long unhook(struct llist_node **hooks, unsigned long addr)
{
	for (; addr == trampoline && *hooks; *hooks = (*hooks)->next)
		addr = hooked_address(*hooks);
	return addr;
}

/*
 * In the middle of a function the link register holds the caller, unless a
 * call has changed it; and if the stack has it too, @saved is the same.
 */
static bool __maybe_unused link_is_news(const struct tt_stack_site *site,
					unsigned long link, unsigned long saved)
{
	return site->at_entry || (link != saved && link - site->start >= site->size);
}

/*
 * Each architecture's add_callers() adds the callers of the function that @regs
 * are in. @site is NULL if that is one that a probed function has just returned to.
 */
#if defined(CONFIG_X86_64)

static void add_callers(struct chain *chain, const struct tt_stack_site *site,
			struct pt_regs *regs)
{
	struct unwind_state state;
	struct pt_regs at = *regs;

	if (site) {
		/* A handler sees ip one byte on, which may be past a push. */
		at.ip = site->addr;
		if (site->at_entry && IS_ENABLED(CONFIG_UNWINDER_FRAME_POINTER))
			add(chain, unhook(&chain->hooks, tt_return_address(regs)));
	}
	unwind_start(&state, current, &at, NULL);
	while (!unwind_done(&state) && add(chain, unwind_get_return_address(&state)))
		unwind_next_frame(&state);
}

#elif defined(CONFIG_PPC64)

/* 0 for a bad address, and so for a user's stack, which ends every chain. */
static unsigned long peek(unsigned long addr)
{
	unsigned long word;

	return copy_from_kernel_nofault(&word, (void *)addr, sizeof(word)) ? 0 : word;
}

/* Where the owner of the frame at @sp goes on, when it is done. */
static unsigned long resume_address(unsigned long sp)
{
	unsigned long regs = sp + STACK_INT_FRAME_REGS, outer = peek(sp);

	if (!is_kernel_addr(outer))
		return 0;
	if (peek(sp + STACK_INT_FRAME_MARKER) == STACK_FRAME_REGS_MARKER &&
	    peek(regs + offsetof(struct pt_regs, gpr[1])) == outer)
		return peek(regs + offsetof(struct pt_regs, nip));
	return peek(outer + STACK_FRAME_LR_SAVE * sizeof(long));
}

static void add_callers(struct chain *chain, const struct tt_stack_site *site,
			struct pt_regs *regs)
{
	unsigned long sp = regs->gpr[1];

	if (site && link_is_news(site, regs->link, resume_address(sp)))
		add(chain, unhook(&chain->hooks, regs->link));
	while (add(chain, unhook(&chain->hooks, resume_address(sp))))
		sp = peek(sp);
}

#else /* CONFIG_ARM64 */

/* The kernel's own chain passes through the trap, and has the returns unhooked. */
static void add_callers(struct chain *chain, const struct tt_stack_site *site,
			struct pt_regs *regs)
{
	unsigned long *all = (unsigned long *)chain->frames + chain->len;
	unsigned long link = tt_return_address(regs);
	unsigned int i = 0, len = 0;

#ifdef CONFIG_STACKTRACE
	len = stack_trace_save(all, TT_STACK_ROOM - chain->len, 0);
#endif
	while (i < len && all[i++] != regs->pc)
		;
	/* A hooked callee leaves the trampoline in the link register. */
	if (site && (site->at_entry || link != trampoline) &&
	    link_is_news(site, link, i < len ? all[i] : 0))
		add(chain, unhook(&chain->hooks, link));
	while (i < len && add(chain, all[i]))
		i++;
}

#endif

unsigned int tt_stack_at_hit(const struct tt_stack_site *site, struct pt_regs *regs,
			     u64 *frames)
{
	struct chain chain = { .frames = frames, .hooks = first_hook() };

	add(&chain, site->addr);
	add_callers(&chain, site, regs);
	return chain.len;
}

/* By the time of the return, the kernel may have rewritten the hooks of this call. */
struct llist_node *tt_stack_outer_hooks(struct pt_regs *regs)
{
	struct llist_node *hooks = first_hook();

	unhook(&hooks, tt_return_address(regs));
	return hooks;
}

unsigned int tt_stack_at_return(const struct tt_stack_site *site, struct pt_regs *regs,
				struct llist_node *outer_hooks, u64 *frames)
{
	struct chain chain = { .frames = frames, .hooks = outer_hooks };

	add(&chain, site->addr);
	add(&chain, instruction_pointer(regs));
	add_callers(&chain, NULL, regs);
	return chain.len;
}

/*
 * register_kprobe() looks a symbol up even if it then refuses it. At offset 0,
 * ppc64 would move on to the nearest ftrace site, which is another function's.
 */
static unsigned long find_trampoline(void)
{
	struct kprobe kp = {
		.symbol_name = TRAMPOLINE,
		.offset = sizeof(u32),
		.flags = KPROBE_FLAG_DISABLED,
	};

	if (!register_kprobe(&kp))
		unregister_kprobe(&kp);
	return kp.addr ? (unsigned long)kp.addr - sizeof(u32) : 0;
}

void tt_stack_prepare(struct tt_stack_site *site, const struct kprobe *kp)
{
	static char symbol[KSYM_SYMBOL_LEN];
	unsigned long offset = 0;

	if (!trampoline)
		trampoline = find_trampoline();

	site->addr = (unsigned long)kp->addr;
	sprint_symbol(symbol, site->addr);
	if (sscanf(strchrnul(symbol, '+'), "+%lx/%lx", &offset, &site->size) != 2)
		site->size = 0;
	site->start = site->addr - offset;

	site->at_entry = kp->flags & KPROBE_FLAG_ON_FUNC_ENTRY;
#ifdef CONFIG_PPC64
	/* The flag covers 16 bytes here, in which a prologue can be over. */
	site->at_entry &= kp->flags & KPROBE_FLAG_FTRACE ||
			  site->addr <= ppc_function_entry((void *)site->start);
#endif
}
