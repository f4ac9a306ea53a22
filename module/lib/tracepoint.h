/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tracepoints of the kernel proper, by name. Few of them are exported, so the
 * kernel's typed register_trace_NAME() does not link; but its check of a type compiles.
 */
#ifndef _TT_LIB_TRACEPOINT_H
#define _TT_LIB_TRACEPOINT_H

#include <linux/tracepoint.h>
#include <trace/events/task.h>

/*
 * Of the handlers given as TT_CHOICE(), the one that has exactly the type of the
 * tracepoint @name, whose header must be included. If none has, the build fails.
 */
#define TT_CHOOSE(name, ...)		_Generic(&check_trace_callback_type_##name, __VA_ARGS__)
#define TT_CHOICE(handler)		void (*)(typeof(handler) *) : handler
#define TT_CHECKED(name, handler)	TT_CHOOSE(name, TT_CHOICE(handler))

/* The last parameter of task_newtask. CFI tells the two types apart. */
#define tt_clone_flags_t typeof(TT_CHOOSE(task_newtask, \
	void (*)(void (*)(void *, struct task_struct *, u64)) : (u64)0, default : 0UL))

struct tracepoint *tt_tracepoint_find(const char *name);

/*
 * Register @handler if that can do the kernel no harm, or else give the reason.
 * @is_typed says that it has been through TT_CHOOSE().
 */
int tt_tracepoint_register(struct tracepoint *tracepoint, void *handler, void *data, bool is_typed,
			   const char **why);

/* For the module's own use of a tracepoint. Unhooking waits for handlers. */
#define tt_tracepoint_hook(name, handler, data) \
	__tt_tracepoint_hook(#name, TT_CHECKED(name, handler), data)
#define tt_tracepoint_unhook(name, handler, data) \
	__tt_tracepoint_unhook(#name, handler, data)

#ifdef CONFIG_TRACEPOINTS
int __tt_tracepoint_hook(const char *name, void *handler, void *data);
void __tt_tracepoint_unhook(const char *name, void *handler, void *data);
#else
static inline int __tt_tracepoint_hook(const char *name, void *handler, void *data)
{
	return -EOPNOTSUPP;
}

static inline void __tt_tracepoint_unhook(const char *name, void *handler, void *data)
{
}
#endif

#endif /* _TT_LIB_TRACEPOINT_H */
