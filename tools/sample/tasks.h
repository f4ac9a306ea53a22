/* SPDX-License-Identifier: GPL-2.0 */
/* Which code each process has where, as of the record that is being looked at. */
#ifndef TT_SAMPLE_TASKS_H
#define TT_SAMPLE_TASKS_H

#include "sample/files.h"
#include "sample/perf.h"

/* @offset: of @start in the file. */
struct mapping {
	u64 start;
	u64 end;
	u64 offset;
	struct backing *backing;
};

/**
 * struct process - a process
 * @pid: its id
 * @parent: the id of the one that forked it
 * @has_exited: its first thread has
 * @is_gone: all its threads were at the last tasks_prune()
 * @next: in its hash bucket
 * @mappings: those of code, by address
 * @count: entries in @mappings
 */
struct process {
	pid_t pid;
	pid_t parent;
	bool has_exited;
	bool is_gone;
	struct process *next;
	struct mapping *mappings;
	size_t count;
};

/* Learn from /proc, in place of what was known. */
void tasks_scan(void);

/* Learn of a fork, an exec, an exit or a mapping, which came at @real by CLOCK_REALTIME. */
void tasks_update(const struct perf_event_header *record, u64 real);

/* Forget the processes that were gone at the call before, so that no sample of them is to come. */
void tasks_prune(void);

/* NULL if it is not known. A mapping's backing has been looked for. */
struct process *tasks_find(pid_t pid);
const struct mapping *tasks_mapping(const struct process *process, u64 address);

#endif
