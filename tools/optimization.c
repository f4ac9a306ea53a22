// SPDX-License-Identifier: GPL-2.0
/*
 * On some kernels a write of 0 to the sysctl hangs; see module/proc/measure.c. The writer
 * cannot be killed, and nor can any later reader. So a child does the reading.
 */
#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "optimization.h"

#define PATIENCE_SECONDS	5

/* The child may be stuck for good, so it keeps none of tt's files open. */
static _Noreturn void relay(int from, int to)
{
	char digit;

	dup2(from, STDIN_FILENO);
	dup2(to, STDOUT_FILENO);
	syscall(SYS_close_range, STDERR_FILENO, ~0U, 0);
	_exit(read(STDIN_FILENO, &digit, 1) != 1 || write(STDOUT_FILENO, &digit, 1) != 1);
}

static int read_in_child(int fd, char *digit)
{
	struct pollfd answer = { .events = POLLIN };
	int ends[2], err = 0;
	pid_t child;

	if (pipe(ends))
		return fail("cannot make a pipe: %m");
	child = fork();
	if (!child)
		relay(fd, ends[1]);
	close(ends[1]);
	answer.fd = ends[0];

	if (child < 0)
		err = fail("cannot start a process: %m");
	else if (!TEMP_FAILURE_RETRY(poll(&answer, 1, PATIENCE_SECONDS * 1000)))
		err = fail("%s has not answered in %d seconds. If a write of 0 to it hangs, that is %s; only a reboot ends it",
			   SYSCTL_FILE, PATIENCE_SECONDS, OPTIMIZER_BUG);
	else if (read(answer.fd, digit, 1) != 1)
		err = fail("cannot read %s", SYSCTL_FILE);
	else
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	close(answer.fd);
	return err;
}

int optimization_read(enum optimization *setting)
{
	int fd = open(SYSCTL_FILE, O_RDONLY | O_CLOEXEC), err;
	char digit = 0;

	*setting = OPTIMIZATION_ABSENT;
	if (fd < 0)
		return errno == ENOENT ? 0 : fail("cannot read %s: %m", SYSCTL_FILE);
	err = read_in_child(fd, &digit);
	close(fd);
	*setting = digit == '0' ? OPTIMIZATION_OFF : OPTIMIZATION_ON;
	return err;
}
