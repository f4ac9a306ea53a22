/* SPDX-License-Identifier: GPL-2.0 */
/* The tasks and CPUs that a recording is about. */
#ifndef _TT_PROBE_SCOPE_H
#define _TT_PROBE_SCOPE_H

#include <linux/sched.h>
#include <linux/threads.h>

struct tt_probe;
struct tt_scope;

/* A bit for each task, by its pid in the initial namespace. */
struct tt_tasks {
	DECLARE_BITMAP(pids, PID_MAX_LIMIT);
};

/* Through a pointer, since UBSAN's call for a bad index would make every hit save registers. */
static __always_inline bool tt_tasks_has(const struct tt_tasks *tasks, unsigned int pid)
{
	const unsigned long *words = tasks->pids;

	return READ_ONCE(words[pid / BITS_PER_LONG]) >> pid % BITS_PER_LONG & 1;
}

/*
 * A probe's negative filter is an address. With this bit it is that of a &struct tt_tasks.
 * Without, it is that of an array which has another filter for each CPU.
 */
#define TT_BY_TASK	1

static inline long tt_filter_of(const struct tt_tasks *tasks)
{
	return (long)tasks + TT_BY_TASK;
}

static __always_inline bool tt_filter_has_current(long filter)
{
	return tt_tasks_has((const struct tt_tasks *)(filter - TT_BY_TASK), current->pid);
}

static __always_inline long tt_filter_on_this_cpu(long filter)
{
	return ((const long *)filter)[raw_smp_processor_id()];
}

/* A scope starts with everything. Its limits narrow each other, and leave out its creator. */
struct tt_scope *tt_scope_create(void);

/* No probe may have it any more. */
void tt_scope_destroy(struct tt_scope *scope);

/*
 * These set its limits, before any probe has it. An error has been through tt_refuse().
 * @pid is as the caller sees it, and stands for the descendants too; 0 is for the caller's
 * future children. @fd is the directory of a cgroup, which stands for those below it too.
 */
int tt_scope_add_process(struct tt_scope *scope, pid_t pid);
int tt_scope_set_cgroup(struct tt_scope *scope, int fd);
int tt_scope_add_cpu(struct tt_scope *scope, unsigned int cpu);

/* In the rest, a NULL @scope has everything. */

/* The filter for @probe, which would have @all_but without a scope. Callers take turns. */
long tt_scope_filter(struct tt_scope *scope, const struct tt_probe *probe, long all_but);

/* Its tasks at this moment, and its CPUs; NULL for all. */
const struct tt_tasks *tt_scope_tasks(const struct tt_scope *scope);
const struct cpumask *tt_scope_cpus(const struct tt_scope *scope);

/* Is the current process outside it for as long as it lives? A cgroup or a CPU can change. */
bool tt_scope_rules_out_current(const struct tt_scope *scope);

static inline bool tt_scope_has_task(const struct tt_scope *scope, unsigned int pid)
{
	const struct tt_tasks *tasks = tt_scope_tasks(scope);

	return !tasks || (pid < PID_MAX_LIMIT && tt_tasks_has(tasks, pid));
}

#endif /* _TT_PROBE_SCOPE_H */
