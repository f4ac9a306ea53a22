/* SPDX-License-Identifier: GPL-2.0 */
/* The processes that a recording is about. */
#ifndef _TT_PROBE_SCOPE_H
#define _TT_PROBE_SCOPE_H

#include <linux/sched.h>
#include <linux/threads.h>

/**
 * struct tt_scope - a set of processes, which follows their forks
 * @tgids: a bit for each process id, as the initial namespace has them
 * @parent: a process that is outside the set, but whose new children join it; or -1
 */
struct tt_scope {
	DECLARE_BITMAP(tgids, PID_MAX_LIMIT);
	pid_t parent;
};

static __always_inline bool tt_scope_has_current(const struct tt_scope *scope)
{
	unsigned int tgid = current->tgid;

	return READ_ONCE(scope->tgids[tgid / BITS_PER_LONG]) >> tgid % BITS_PER_LONG & 1;
}

/*
 * The process @pid, as the caller sees it, with its descendants but without the
 * caller. Or if @pid is 0, the caller's future children with theirs. Returns an
 * error that has been through tt_refuse().
 */
struct tt_scope *tt_scope_create(pid_t pid);

/* No probe may have it any more. */
void tt_scope_destroy(struct tt_scope *scope);

#endif /* _TT_PROBE_SCOPE_H */
