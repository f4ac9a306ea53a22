// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <string.h>
#include <sys/stat.h>

#include "record/tasks.h"

#define INITIAL_PID_NAMESPACE	0xeffffffcU	/* the kernel's PROC_PID_INIT_INO */

struct pids {
	pid_t *all;
	size_t count;
};

/* A kernel without pid namespaces has no such file. */
bool tasks_are_visible(void)
{
	struct stat status;

	return stat("/proc/self/ns/pid", &status) || status.st_ino == INITIAL_PID_NAMESPACE;
}

/* This frees @path. A task may end at any moment, so a folder that is gone is merely empty. */
static struct pids list_pids(char *path)
{
	DIR *folder = opendir(path);
	const struct dirent *entry;
	struct pids pids = {};

	free(path);
	if (!folder)
		return pids;
	while ((entry = readdir(folder))) {
		if (atoi(entry->d_name) > 0)
			APPEND(pids.all, pids.count) = atoi(entry->d_name);
	}
	closedir(folder);
	return pids;
}

static char *read_about(pid_t process, pid_t thread, const char *file)
{
	char *path = format("/proc/%d/task/%d/%s", process, thread, file), *text = read_file(path);

	free(path);
	return text;
}

/* PID (COMM) STATE PARENT ... */
static pid_t parent_of(pid_t pid)
{
	char *stat = read_about(pid, pid, "stat"), *end = stat ? strrchr(stat, ')') : NULL;
	pid_t parent;

	if (!end || sscanf(end, ") %*c %d", &parent) != 1)
		parent = 0;
	free(stat);
	return parent;
}

static bool descends_from(pid_t pid, pid_t root)
{
	while (pid && pid != root)
		pid = parent_of(pid);
	return pid;
}

static int compare_tasks(const void *a, const void *b)
{
	return ((const struct task *)a)->pid - ((const struct task *)b)->pid;
}

/* @comm is the text of a comm file, or NULL. */
static void add_task(struct tasks *tasks, pid_t pid, char *comm)
{
	if (!comm || !*comm)
		return;
	/* The file is read into a large buffer, and ends in a newline. */
	APPEND(tasks->all, tasks->count) = (struct task){
		pid, format("%.*s", (int)strlen(comm) - 1, comm)
	};
	free(comm);
}

static bool is_known(const struct tasks *tasks, size_t sorted, pid_t pid)
{
	return sorted && bsearch(&(struct task){ .pid = pid }, tasks->all, sorted,
				 sizeof(*tasks->all), compare_tasks);
}

static void sort(struct tasks *tasks)
{
	if (tasks->count)
		qsort(tasks->all, tasks->count, sizeof(*tasks->all), compare_tasks);
}

void tasks_scan(struct tasks *tasks, pid_t root)
{
	struct pids processes = list_pids(format("/proc"));
	size_t sorted = tasks->count, i, j;

	/* /proc does not list the idle tasks, which all have pid 0. */
	if (!root && !is_known(tasks, sorted, 0))
		add_task(tasks, 0, format("swapper\n"));

	for (i = 0; i < processes.count; i++) {
		pid_t process = processes.all[i];
		struct pids threads;

		if (root && !descends_from(process, root))
			continue;
		threads = list_pids(format("/proc/%d/task", process));
		for (j = 0; j < threads.count; j++) {
			if (!is_known(tasks, sorted, threads.all[j]))
				add_task(tasks, threads.all[j], read_about(process, threads.all[j], "comm"));
		}
		free(threads.all);
	}
	free(processes.all);
	sort(tasks);
}

void tasks_add_child(struct tasks *tasks, pid_t pid)
{
	add_task(tasks, pid, read_file("/proc/self/comm"));
	sort(tasks);
}

void tasks_forget(struct tasks *tasks)
{
	while (tasks->count)
		free(tasks->all[--tasks->count].comm);
}

/* A name is quoted as the strings of a hit are. */
char *tasks_lines(const struct tasks *tasks)
{
	char *text, *safe;
	size_t len, i;
	FILE *lines = allocated(open_memstream(&text, &len));

	for (i = 0; i < tasks->count; i++) {
		const unsigned char *c;

		fprintf(lines, "# task: pid=%d comm=\"", tasks->all[i].pid);
		for (c = (unsigned char *)tasks->all[i].comm; *c; c++) {
			if (*c < ' ' || *c == 0x7f)
				fprintf(lines, "\\x%02x", *c);
			else
				fprintf(lines, "%s%c", strchr("\"\\", *c) ? "\\" : "", *c);
		}
		fputs("\"\n", lines);
	}
	safe = escaped(allocated(fclose(lines) ? NULL : text), "\n");
	free(text);
	return safe;
}
