// SPDX-License-Identifier: GPL-2.0
/*
 * Whether a task is in scope is decided when it is born or moved, so a hit only tests a bit.
 * Looking up the task's cgroup at each hit would take more instructions, and RCU.
 */
#include <linux/cgroup.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#ifdef CONFIG_CGROUPS
#include <trace/events/cgroup.h>
#endif
#include <trace/events/sched.h>

#include "lib/error.h"
#include "lib/tracepoint.h"
#include "probe/probe.h"
#include "probe/scope.h"

/**
 * struct tt_scope - the limits of a recording
 * @lock: held from looking at a task until its bits are set, so that the latest look counts
 * @tasks: those that are within both of the next two limits; or NULL if there is neither
 * @families: the leaders of the chosen processes and of their descendants, or NULL
 * @cgroup: or NULL
 * @creator: a process that is never among @tasks
 * @has_children: the creator's new children join @families
 * @cpus: empty for all
 * @on_cpu: two arrays of filters by CPU, the second for the probes that see every task
 */
struct tt_scope {
	raw_spinlock_t lock;
	struct tt_tasks *tasks;
	struct tt_tasks *families;
	struct cgroup *cgroup;
	pid_t creator;
	bool has_children;
	struct cpumask cpus;
	long on_cpu[];
};

static bool is_within_limits(const struct tt_scope *scope, struct task_struct *task)
{
	if (scope->cgroup && !task_under_cgroup_hierarchy(task, scope->cgroup))
		return false;
	return !scope->families || tt_tasks_has(scope->families, task->tgid);
}

static void place(struct tt_scope *scope, struct task_struct *task)
{
	unsigned long flags;

	rcu_read_lock();
	raw_spin_lock_irqsave(&scope->lock, flags);
	assign_bit(task->pid, scope->tasks->pids,
		   task->tgid != scope->creator && is_within_limits(scope, task));
	raw_spin_unlock_irqrestore(&scope->lock, flags);
	rcu_read_unlock();
}

static void place_threads(struct tt_scope *scope, struct task_struct *process)
{
	struct task_struct *thread;

	rcu_read_lock();
	for_each_thread(process, thread)
		place(scope, thread);
	rcu_read_unlock();
}

/*
 * This runs in the parent, before the child can. It decides for every new task,
 * so one that gets the id of a dead member does not inherit its place.
 */
static void on_new_task(void *data, struct task_struct *task, tt_clone_flags_t clone_flags)
{
	struct tt_scope *scope = data;
	unsigned long flags;

	raw_spin_lock_irqsave(&scope->lock, flags);
	if (scope->families && thread_group_leader(task))
		assign_bit(task->pid, scope->families->pids,
			   current->tgid == scope->creator ? scope->has_children :
			   tt_tasks_has(scope->families, current->tgid));
	raw_spin_unlock_irqrestore(&scope->lock, flags);
	place(scope, task);
}

static int follow_forks(struct tt_scope *scope)
{
	int err;

	if (scope->tasks)
		return 0;
	scope->tasks = kvzalloc(sizeof(*scope->tasks), GFP_KERNEL);
	if (!scope->tasks)
		return tt_refuse(-ENOMEM, "out of memory");
	err = tt_tracepoint_hook(task_newtask, on_new_task, scope);
	if (err) {
		kvfree(scope->tasks);
		scope->tasks = NULL;
		return tt_refuse(err, "cannot follow forks without the tracepoint task_newtask");
	}
	return 0;
}

static bool descends_from(struct task_struct *task, const struct task_struct *ancestor)
{
	for (; task->tgid; task = rcu_dereference(task->real_parent))
		if (task->tgid == ancestor->tgid)
			return true;
	return false;
}

/*
 * Place every task anew, with the family of @ancestor added unless that is NULL.
 * on_new_task() is at work already. The list has parents before their children,
 * so a child that is forked meanwhile is either met here or has a parent that was.
 */
static void place_all(struct tt_scope *scope, const struct task_struct *ancestor)
{
	struct task_struct *process;

	rcu_read_lock();
	for_each_process(process) {
		if (ancestor && descends_from(process, ancestor)) {
			raw_spin_lock_irq(&scope->lock);
			set_bit(process->tgid, scope->families->pids);
			raw_spin_unlock_irq(&scope->lock);
		}
		place_threads(scope, process);
	}
	rcu_read_unlock();
}

int tt_scope_add_process(struct tt_scope *scope, pid_t pid)
{
	struct tt_tasks *families;
	struct task_struct *ancestor;
	int err = follow_forks(scope);

	if (err)
		return err;
	families = scope->families ?: kvzalloc(sizeof(*families), GFP_KERNEL);
	if (!families)
		return tt_refuse(-ENOMEM, "out of memory");
	raw_spin_lock_irq(&scope->lock);
	scope->families = families;
	scope->has_children |= !pid;
	raw_spin_unlock_irq(&scope->lock);

	rcu_read_lock();
	ancestor = pid_task(find_vpid(pid), PIDTYPE_PID);
	place_all(scope, ancestor);
	rcu_read_unlock();
	return pid && !ancestor ? tt_refuse(-ESRCH, "there is no process %d", pid) : 0;
}

#if defined(CONFIG_CGROUPS) && defined(CONFIG_TRACEPOINTS)
static void on_move(void *scope, struct cgroup *to, const char *path, struct task_struct *task,
		    bool with_threads)
{
	if (with_threads)
		place_threads(scope, task);
	else
		place(scope, task);
}

/* A thread takes the pid of its leader, which may have been in another cgroup. */
static void on_exec(void *scope, struct task_struct *task, pid_t old_pid, struct linux_binprm *bprm)
{
	if (task->pid != old_pid)
		place(scope, task);
}

static int follow_moves(struct tt_scope *scope)
{
	int err = tt_tracepoint_hook(cgroup_attach_task, on_move, scope);

	if (!err) {
		err = tt_tracepoint_hook(sched_process_exec, on_exec, scope);
		if (err)
			tt_tracepoint_unhook(cgroup_attach_task, on_move, scope);
	}
	return err ? tt_refuse(err, "cannot follow tasks from cgroup to cgroup") : 0;
}

int tt_scope_set_cgroup(struct tt_scope *scope, int fd)
{
	struct cgroup *cgroup;
	int err;

	if (scope->cgroup)
		return tt_refuse(-EINVAL, "a recording has one cgroup");
	cgroup = cgroup_get_from_fd(fd);
	if (IS_ERR(cgroup))
		return tt_refuse(PTR_ERR(cgroup), "it has been removed, or is no cgroup of version 2");
	err = follow_forks(scope) ?: follow_moves(scope);
	if (err) {
		cgroup_put(cgroup);
		return err;
	}
	raw_spin_lock_irq(&scope->lock);
	scope->cgroup = cgroup;
	raw_spin_unlock_irq(&scope->lock);
	place_all(scope, NULL);
	return 0;
}

static void leave_cgroup(struct tt_scope *scope)
{
	tt_tracepoint_unhook(sched_process_exec, on_exec, scope);
	tt_tracepoint_unhook(cgroup_attach_task, on_move, scope);
	cgroup_put(scope->cgroup);
}
#else
int tt_scope_set_cgroup(struct tt_scope *scope, int fd)
{
	return tt_refuse(-EOPNOTSUPP, "this needs a kernel with cgroups and tracepoints");
}

static void leave_cgroup(struct tt_scope *scope)
{
}
#endif

int tt_scope_add_cpu(struct tt_scope *scope, unsigned int cpu)
{
	if (cpu >= nr_cpu_ids || !cpu_present(cpu))
		return tt_refuse(-ENODEV, "there is no CPU %u; this machine has %*pbl", cpu,
				 cpumask_pr_args(cpu_present_mask));
	cpumask_set_cpu(cpu, &scope->cpus);
	return 0;
}

const struct tt_tasks *tt_scope_tasks(const struct tt_scope *scope)
{
	return scope ? scope->tasks : NULL;
}

bool tt_scope_rules_out_current(const struct tt_scope *scope)
{
	return scope && scope->families && !tt_tasks_has(scope->families, current->tgid);
}

const struct cpumask *tt_scope_cpus(const struct tt_scope *scope)
{
	if (!scope || cpumask_empty(&scope->cpus) || cpumask_subset(cpu_present_mask, &scope->cpus))
		return NULL;
	return &scope->cpus;
}

/* What happens to a task on any CPU decides what it is called, and when it is on the others. */
static bool tracks_tasks(const struct tt_probe *probe)
{
	static const char * const tracepoints[] = {
		"task_newtask", "task_rename", "sched_process_exit", "sched_migrate_task",
	};

	return probe->whole &&
	       match_string(tracepoints, ARRAY_SIZE(tracepoints), probe->def->symbol) >= 0;
}

long tt_scope_filter(struct tt_scope *scope, const struct tt_probe *probe, long all_but)
{
	const struct tt_tasks *tasks = probe->whole ? NULL : tt_scope_tasks(scope);
	const struct cpumask *cpus = tt_scope_cpus(scope);
	long *on_cpu, filter = tasks ? tt_filter_of(tasks) : all_but;
	unsigned int cpu;

	if (!cpus || tracks_tasks(probe))
		return filter;
	on_cpu = scope->on_cpu + (filter == TT_ALL) * nr_cpu_ids;
	if (!on_cpu[cpumask_first(cpus)])
		for_each_cpu(cpu, cpus)
			on_cpu[cpu] = filter;
	return (long)on_cpu;
}

struct tt_scope *tt_scope_create(void)
{
	struct tt_scope *scope = kvzalloc(struct_size(scope, on_cpu, 2 * nr_cpu_ids), GFP_KERNEL);

	if (scope) {
		raw_spin_lock_init(&scope->lock);
		scope->creator = current->tgid;
	}
	return scope;
}

void tt_scope_destroy(struct tt_scope *scope)
{
	if (!scope)
		return;
	if (scope->tasks)
		tt_tracepoint_unhook(task_newtask, on_new_task, scope);
	if (scope->cgroup)
		leave_cgroup(scope);
	kvfree(scope->families);
	kvfree(scope->tasks);
	kvfree(scope);
}
