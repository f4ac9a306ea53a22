// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "lib/error.h"
#include "lib/tracepoint.h"
#include "probe/scope.h"

/*
 * This runs in the parent, before the child can. It decides for every new process,
 * so one that gets the id of a dead member does not inherit its place.
 */
static void on_new_task(void *data, struct task_struct *task, tt_clone_flags_t flags)
{
	struct tt_scope *scope = data;

	if (task->tgid == task->pid)
		assign_bit(task->tgid, scope->tgids,
			   current->tgid == scope->parent || tt_scope_has_current(scope));
}

static bool descends_from(struct task_struct *task, const struct task_struct *ancestor)
{
	for (; task->tgid; task = rcu_dereference(task->real_parent))
		if (task->tgid == ancestor->tgid)
			return true;
	return false;
}

/*
 * on_new_task() is at work already. The list has parents before their children,
 * so a child that is forked meanwhile is either met here or has a parent in the set.
 */
static bool add_family(struct tt_scope *scope, pid_t pid)
{
	struct task_struct *ancestor, *task;

	rcu_read_lock();
	ancestor = pid_task(find_vpid(pid), PIDTYPE_PID);
	for_each_process(task)
		if (ancestor && task->tgid != current->tgid && descends_from(task, ancestor))
			set_bit(task->tgid, scope->tgids);
	rcu_read_unlock();
	return ancestor;
}

struct tt_scope *tt_scope_create(pid_t pid)
{
	struct tt_scope *scope = kvzalloc(sizeof(*scope), GFP_KERNEL);
	int err;

	if (!scope)
		return ERR_PTR(tt_refuse(-ENOMEM, "out of memory"));
	scope->parent = pid ? -1 : current->tgid;

	err = tt_tracepoint_hook(task_newtask, on_new_task, scope);
	if (err) {
		kvfree(scope);
		return ERR_PTR(tt_refuse(err, "cannot follow forks without the tracepoint task_newtask"));
	}
	if (pid && !add_family(scope, pid)) {
		tt_scope_destroy(scope);
		return ERR_PTR(tt_refuse(-ESRCH, "there is no process %d", pid));
	}
	return scope;
}

void tt_scope_destroy(struct tt_scope *scope)
{
	if (!scope)
		return;
	tt_tracepoint_unhook(task_newtask, on_new_task, scope);
	kvfree(scope);
}
