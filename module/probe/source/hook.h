/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel's return hook, for an ftrace callback that decides call by call whether to use it.
 * It serves any prototype, takes no stack, and the kernel's unwinders see through it.
 */
#ifndef _TT_PROBE_HOOK_H
#define _TT_PROBE_HOOK_H

#include <linux/kprobes.h>

#include "arch/regs.h"
#include "lib/compat.h"

/**
 * struct tt_hook - a pool of calls, and their handler
 * @rp: has the pool, and is never armed
 * @running: where the kernel has the kprobe that a CPU is handling, if that matters
 * @weight: what it has taken from the budget
 */
struct tt_hook {
	struct kretprobe rp;
	struct kprobe * __percpu *running;
	size_t weight;
};

/* Why hooking would not be safe at present; or NULL. Ask again after registering the callback. */
const char *tt_hook_objection(void);

/* Each call gets @size bytes. @handler runs with preemption off. On an error, see *@why. */
int tt_hook_init(struct tt_hook *hook, size_t size, rethook_handler_t handler, const char **why);

/* When this returns, the handler has run for the last time. Hooked calls still return safely. */
void tt_hook_exit(struct tt_hook *hook);

static __always_inline void *tt_hook_data(struct rethook_node *node)
{
	return container_of(node, struct kretprobe_instance, node)->data;
}

#define tt_hook_node(link)	container_of(link, struct rethook_node, llist)

/*
 * Hook the call that ftrace has handed @regs for, with preemption off. Returns its data; or NULL
 * if the pool is empty, or if its return would skip the kernel's kprobe and loop for ever.
 */
static __always_inline void *tt_hook_call(struct tt_hook *hook, struct pt_regs *regs)
{
	struct llist_node *outer = current->rethooks.first;

	if (__is_defined(TT_ARCH_RETURN_IS_KPROBE) && *raw_cpu_ptr(hook->running))
		return NULL;
	hook->rp.kp.pre_handler(&hook->rp.kp, regs);
	if (unlikely(current->rethooks.first == outer))
		return NULL;
	return tt_hook_data(tt_hook_node(current->rethooks.first));
}

/* The data of the innermost call of this task that @hook has hooked; or NULL. */
static __always_inline void *tt_hook_innermost(const struct tt_hook *hook)
{
	for (struct llist_node *link = current->rethooks.first; link; link = link->next)
		if (likely(tt_hook_node(link)->rethook == hook->rp.rh))
			return tt_hook_data(tt_hook_node(link));
	return NULL;
}

#endif /* _TT_PROBE_HOOK_H */
