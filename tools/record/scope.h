/* SPDX-License-Identifier: GPL-2.0 */
/* The tasks and CPUs that a recording is about: -F, -P, --cgroup and --cpus. */
#ifndef TT_RECORD_SCOPE_H
#define TT_RECORD_SCOPE_H

#include "process.h"
#include "recording.h"

/* For getopt, beside 'F' and 'P'. */
enum { SCOPE_CGROUP = 512, SCOPE_CPUS };

/**
 * struct scope_options - what the command line asks for
 * @follow: -F
 * @pids: those of -P
 * @pid_count: entries in @pids
 * @cgroup: --cgroup, or NULL
 * @cpus: for each CPU, whether --cpus has it
 * @cpu_count: entries in @cpus, or 0 for all CPUs
 */
struct scope_options {
	bool follow;
	pid_t *pids;
	size_t pid_count;
	const char *cgroup;
	bool *cpus;
	size_t cpu_count;
};

/* Take in one option, and in the end check them all. Each returns what is wrong, or NULL. */
const char *scope_parse(struct scope_options *options, int letter, const char *argument);
const char *scope_check(const struct scope_options *options, bool has_command);

static inline bool scope_limits_tasks(const struct scope_options *options)
{
	return options->follow || options->pid_count || options->cgroup;
}

static inline bool scope_has_cpu(const struct scope_options *options, unsigned int cpu)
{
	return !options->cpu_count || (cpu < options->cpu_count && options->cpus[cpu]);
}

/**
 * struct scope - a recording's scope; it lasts until tt ends
 * @options: what it was made from
 * @news: an epoll descriptor for the ends of the processes and for @removals
 * @running: how many of the processes have not ended
 * @cgroup: its directory, or -1
 * @removals: an inotify descriptor for the directory above
 * @is_removed: the cgroup is gone, and the user has been told
 */
struct scope {
	const struct scope_options *options;
	int news;
	size_t running;
	int cgroup;
	int removals;
	bool is_removed;
};

/* Give @recording, which has not started, the scope that @options ask for. */
int scope_set(struct scope *scope, const struct scope_options *options,
	      struct recording *recording);

/* What scope_wait() waits for, as in "process 7 ends or "; or "". */
const char *scope_end_in_words(const struct scope *scope);

/*
 * As command_wait_or_poll(). Without a running command, this also wakes up, and returns
 * true, once the processes of -P have all ended or the cgroup has been removed.
 */
bool scope_wait(struct scope *scope, struct command *command, struct pollfd *watched, size_t count);

/* Is the task with this pid of the initial namespace in the scope now? For any thread. */
bool scope_has_task(const struct recording *recording, pid_t pid);

#endif
