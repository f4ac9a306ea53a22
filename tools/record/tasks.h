/* SPDX-License-Identifier: GPL-2.0 */
/* The names of the tasks that are older than a recording. Its events name the later ones. */
#ifndef TT_TASKS_H
#define TT_TASKS_H

#include <sys/types.h>

#include "util.h"

struct task {
	pid_t pid;
	char *comm;
};

/* They are sorted by pid. */
struct tasks {
	struct task *all;
	size_t count;
};

/* Events have the pids of the initial namespace. Does /proc have them too? */
bool tasks_are_visible(void);

/* Add every task that @tasks lacks; with a @root, only that process's and its descendants'. */
void tasks_scan(struct tasks *tasks, pid_t root);

/* Add a child that has tt's own name until it runs its program. */
void tasks_add_child(struct tasks *tasks, pid_t pid);

void tasks_forget(struct tasks *tasks);

/* A new string with a "# task:" line for each. */
char *tasks_lines(const struct tasks *tasks);

#endif
