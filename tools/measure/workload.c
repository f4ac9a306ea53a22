// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "measure/workload.h"

#define GRACE_SECONDS	5

/* For the runner's signal handler: its parent, and the command that it is waiting for. */
static volatile sig_atomic_t tt_pid, command_pid;

/* End the group with SIGTERM, and with SIGKILL when the alarm rings. */
static void on_runner_signal(int number, siginfo_t *info, void *context)
{
	int fatal = number == SIGALRM ? SIGKILL : SIGTERM;
	bool runner = getpid() == getpgrp();	/* and not a command that has yet to exec */

	if (number == SIGCONT && (!runner || getppid() == tt_pid))
		return;
	if (!runner)
		_exit(1);
	if (stop_signal && number != SIGALRM)
		return;
	stop_signal = fatal;
	/* A command such as timeout leaves the group. */
	if (command_pid)
		kill(command_pid, fatal);
	kill(0, fatal);
	kill(0, SIGCONT);
	alarm(GRACE_SECONDS);
}

static _Noreturn void run(char **argv)
{
	struct command command = {};

	setpgid(0, 0);
	signal(SIGCHLD, SIG_DFL);
	set_handler(SIGTERM, on_runner_signal);
	set_handler(SIGHUP, on_runner_signal);
	set_handler(SIGCONT, on_runner_signal);
	set_handler(SIGALRM, on_runner_signal);
	signal(SIGTTOU, SIG_IGN);
	prctl(PR_SET_NAME, "tt-workload");
	prctl(PR_SET_PDEATHSIG, SIGCONT);	/* the one signal that a stopped process heeds */
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);

	while (!command.status && !stop_signal && getppid() == tt_pid) {
		if (command_start(&command, argv, true))
			break;
		command_pid = command.pid;
		command_reap(&command, 0);
		command_pid = 0;
	}
	if (command.status && !stop_signal)
		note("%s ended with status %d", argv[0], command.status);
	_exit(0);
}

int workload_start(struct command *runner, char **argv, int private)
{
	pid_t pid;

	tt_pid = getpid();
	fflush(NULL);
	pid = fork();
	if (pid < 0)
		return fail("cannot start a process: %m");
	if (!pid) {
		close(private);
		run(argv);
	}
	setpgid(pid, pid);
	runner->pid = pid;
	return 0;
}

int workload_check(struct command *runner)
{
	pid_t group = runner->pid;

	if (!command_reap(runner, WNOHANG))
		return 0;
	kill(-group, SIGKILL);	/* whatever the command has left behind */
	return fail("the workload has failed, so nothing was measured");
}

void workload_stop(struct command *runner)
{
	if (!runner->pid)
		return;
	kill(runner->pid, SIGTERM);
	kill(runner->pid, SIGCONT);
	command_reap(runner, 0);
}
