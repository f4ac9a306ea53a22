// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "record/scope.h"

#define CGROUPS		"/sys/fs/cgroup"
#define HYBRID_CGROUPS	CGROUPS "/unified"	/* version 2, where systemd also mounts version 1 */
#define MAX_CPU		UINT16_MAX

/* Take a decimal number of at most @most off *@text. */
static bool take_number(const char **text, unsigned long most, unsigned long *number)
{
	if (!isdigit((unsigned char)**text))
		return false;
	*number = strtoul(*text, (char **)text, 10);
	return *number <= most;
}

static bool parse_pids(struct scope_options *options, const char *text)
{
	unsigned long pid;

	do {
		text += *text == '+';
		if (!take_number(&text, INT32_MAX, &pid) || !pid)
			return false;
		APPEND(options->pids, options->pid_count) = pid;
	} while (*text++ == ',');
	return !text[-1];
}

static bool parse_cpus(struct scope_options *options, const char *text)
{
	unsigned long first, last;

	do {
		if (!take_number(&text, MAX_CPU, &first))
			return false;
		last = first;
		if (*text == '-') {
			text++;
			if (!take_number(&text, MAX_CPU, &last) || last < first)
				return false;
		}
		while (options->cpu_count <= last)
			APPEND(options->cpus, options->cpu_count) = false;
		while (first <= last)
			options->cpus[first++] = true;
	} while (*text++ == ',');
	return !text[-1];
}

const char *scope_parse(struct scope_options *options, int letter, const char *argument)
{
	switch (letter) {
	case 'F':
		options->follow = true;
		return NULL;
	case 'P':
		if (parse_pids(options, argument))
			return NULL;
		return draft("-P needs the number of a process, or several with commas between them, not \"%s\"",
			     argument);
	case SCOPE_CPUS:
		if (parse_cpus(options, argument))
			return NULL;
		return draft("--cpus needs a list such as 0,2-5, not \"%s\"", argument);
	}
	if (options->cgroup)
		return "--cgroup can be given only once; it includes the cgroups below";
	options->cgroup = argument;
	return *argument ? NULL : "--cgroup needs a path";
}

const char *scope_check(const struct scope_options *options, bool has_command)
{
	if (options->follow && options->pid_count)
		return "give -F or -P, not both";
	if (options->follow && !has_command)
		return "-F needs a command after \"--\"; for a running process, use -P";
	return NULL;
}

static bool is_on(const char *path, long file_system)
{
	struct statfs found;

	return !statfs(path, &found) && found.f_type == file_system;
}

/* A path that is not a cgroup's directory as it stands is one as in /proc/PID/cgroup. */
static int open_cgroup(const char *line)
{
	const char *given = line + (starts_with(line, "0::/") ? strlen("0::") : 0);
	const char *root = is_on(CGROUPS, CGROUP2_SUPER_MAGIC) ? CGROUPS : HYBRID_CGROUPS;
	bool is_complete = starts_with(given, CGROUPS "/") ||
			   (strchr("/.", *given) && is_on(given, CGROUP2_SUPER_MAGIC));
	const char *path = is_complete ? given : draft("%s/%s", root, given + (*given == '/'));
	int fd;

	if (is_on(given, CGROUP_SUPER_MAGIC))
		return fail("--cgroup %s: that is a cgroup of version 1, and tt needs version 2", given);
	if (!is_on(path, CGROUP2_SUPER_MAGIC) && !is_on(root, CGROUP2_SUPER_MAGIC))
		return fail("--cgroup %s: tt needs cgroups of version 2, and none are mounted on %s",
			    given, CGROUPS);
	fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd >= 0)
		return fd;
	if (errno != ENOENT)
		return fail("--cgroup %s: cannot open %s: %m", given, path);
	return fail("there is no cgroup %s; /proc/PID/cgroup has that of a process, and \"systemctl status\" that of a running unit",
		    path);
}

static int watch(struct scope *scope, int fd, u32 flags)
{
	struct epoll_event event = { EPOLLIN | flags, .data.fd = fd };

	if (epoll_ctl(scope->news, EPOLL_CTL_ADD, fd, &event))
		return fail("cannot wait for processes or cgroups: %m");
	return 0;
}

/* An open directory gets no event for its own removal, but the one above does. */
static int watch_cgroup(struct scope *scope)
{
	const char *above = draft("/proc/self/fd/%d/..", scope->cgroup);

	scope->removals = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	if (scope->removals < 0 || inotify_add_watch(scope->removals, above, IN_DELETE) < 0)
		return fail("cannot watch the cgroup %s with inotify: %m", scope->options->cgroup);
	return watch(scope, scope->removals, 0);
}

static int ask(struct recording *recording, enum tt_request_kind kind, u64 arg, const char *option)
{
	if (recording_try_with(recording, kind, arg))
		return 0;
	return fail("%s: %s", option, recording->refusal.reason);
}

int scope_set(struct scope *scope, const struct scope_options *options,
	      struct recording *recording)
{
	*scope = (struct scope){ options, epoll_create1(EPOLL_CLOEXEC), options->pid_count, -1, -1 };

	for (size_t cpu = 0; cpu < options->cpu_count; cpu++)
		if (options->cpus[cpu] && ask(recording, TT_SCOPE_CPU, cpu, "--cpus"))
			return -1;
	for (size_t i = 0; i < options->pid_count; i++) {
		pid_t pid = options->pids[i];
		int fd = process_open(pid);

		if (fd < 0 || watch(scope, fd, EPOLLONESHOT) ||
		    ask(recording, TT_SCOPE, pid, draft("-P %d", pid)))
			return -1;
	}
	if (options->cgroup) {
		scope->cgroup = open_cgroup(options->cgroup);
		if (scope->cgroup < 0 || watch_cgroup(scope) ||
		    ask(recording, TT_SCOPE_CGROUP, scope->cgroup, draft("--cgroup %s", options->cgroup)))
			return -1;
	}
	return options->follow ? recording_do(recording, TT_SCOPE, 0, NULL) : 0;
}

const char *scope_end_in_words(const struct scope *scope)
{
	const struct scope_options *options = scope->options;
	const char *cgroup = options->cgroup ? "the cgroup is removed or " : "";

	if (options->pid_count > 1)
		return draft("the %zu processes have ended or %s", options->pid_count, cgroup);
	return options->pid_count ? draft("process %d ends or %s", *options->pids, cgroup) : cgroup;
}

static void check_cgroup(struct scope *scope)
{
	char events[4096];

	while (read(scope->removals, events, sizeof(events)) > 0)
		;
	if (scope->is_removed || !faccessat(scope->cgroup, "cgroup.procs", F_OK, 0))
		return;
	scope->is_removed = true;
	note("the cgroup %s has been removed; a new one of that name will not be recorded",
	     scope->options->cgroup);
}

/* Returns true if nothing is left to wait for. */
static bool read_news(struct scope *scope)
{
	struct epoll_event event;

	while (epoll_wait(scope->news, &event, 1, 0) == 1) {
		if (event.data.fd == scope->removals)
			check_cgroup(scope);
		else
			scope->running--;
	}
	return scope->is_removed || (scope->options->pid_count && !scope->running);
}

bool scope_wait(struct scope *scope, struct command *command, struct pollfd *watched, size_t count)
{
	bool has_command = command->pid, is_over, has_other_news = false;
	struct pollfd polled[count + 1];

	memcpy(polled, watched, count * sizeof(*watched));
	do {
		polled[count] = (struct pollfd){ scope->news, POLLIN };
		command_wait_or_poll(command, polled, count + 1);
		is_over = read_news(scope) && !has_command;
		for (size_t i = 0; i < count; i++)
			has_other_news |= polled[i].revents;
	} while (polled[count].revents && !is_over && !has_other_news);
	memcpy(watched, polled, count * sizeof(*watched));
	return is_over;
}

bool scope_has_task(const struct recording *recording, pid_t pid)
{
	struct recording own = { recording->fd };	/* for a refusal of its own */
	bool has = false;

	recording_try(&own, &(struct tt_request){
		.kind = TT_ASK_SCOPE, .arg = pid, .out = (uintptr_t)&has, .out_size = sizeof(has),
	});
	return has;
}
