// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "process.h"
#include "util.h"

#define MAX_UNDOS		2	/* the sysctl, and a group of probes */
#define WORKLOAD_GRACE_SECONDS	5

volatile sig_atomic_t stop_signal, stop_from_terminal;

static const int stop_signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };

/* A process that undoes one thing when its pipe closes. */
static struct undo {
	pid_t pid;
	int pipe;
} undos[MAX_UNDOS];
static size_t undo_count;

/* The process that repeats the workload's command; and in it, tt and that command. */
static pid_t workload, tt_pid;
static volatile sig_atomic_t workload_command;

static void handle(int number, void (*handler)(int, siginfo_t *, void *))
{
	struct sigaction action = { .sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_NOCLDSTOP };

	sigaction(number, &action, NULL);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	if (number == SIGALRM || number == SIGPIPE || number == SIGXFSZ)
		return;
	if (number != SIGCHLD) {
		stop_signal = number;
		stop_from_terminal = info->si_code == SI_KERNEL;
	}
	/* This one may have come just before a long system call. The alarm ends that too. */
	alarm(1);
}

static void clean_up(void)
{
	workload_stop();
	undo_now();
}

void catch_signals(void)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(stop_signals); i++) {
		struct sigaction old;

		/* Under nohup, a hang-up is no reason to stop. */
		sigaction(stop_signals[i], NULL, &old);
		if (stop_signals[i] != SIGHUP || old.sa_handler != SIG_IGN)
			handle(stop_signals[i], on_signal);
	}
	/* Not SIG_IGN, which the user's command would inherit. */
	handle(SIGPIPE, on_signal);
	handle(SIGXFSZ, on_signal);
	handle(SIGCHLD, on_signal);
	handle(SIGALRM, on_signal);
	atexit(clean_up);
}

void exit_if_stopped(void)
{
	if (stop_signal)
		exit(128 + stop_signal);
	if (workload && waitpid(workload, NULL, WNOHANG) == workload) {
		kill(-workload, SIGKILL);	/* whatever it has left behind */
		workload = 0;
		die("the workload has failed, so nothing was measured");
	}
}

static void exit_at_once(void)
{
	_exit(1);
}

static pid_t start_process(void)
{
	pid_t pid;

	fflush(NULL);
	pid = fork();
	if (pid < 0)
		die("cannot start a process: %m");
	/* A child that dies must not do its parent's cleaning up. */
	if (!pid)
		atexit(exit_at_once);
	return pid;
}

static int wait_for(pid_t pid)
{
	int status = 0;

	TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
	return status;
}

/* A process of tt's own has no business keeping an undo waiting. */
static void close_undo_pipes(void)
{
	while (undo_count)
		close(undos[--undo_count].pipe);
}

/*
 * Another process does the undoing, so that a normal exit, a crash and a
 * SIGKILL all take the one path: the kernel closes the pipe.
 */
void undo_later(void (*undo)(void))
{
	int ends[2];
	pid_t pid;
	char byte;

	if (undo_count == MAX_UNDOS || pipe2(ends, O_CLOEXEC))
		die("cannot prepare to clean up: %m");
	pid = start_process();
	if (pid) {
		close(ends[0]);
		/* Out of reach of the terminal, before anything needs undoing. */
		setpgid(pid, pid);
		undos[undo_count++] = (struct undo){ pid, ends[1] };
		return;
	}

	prctl(PR_SET_NAME, "tt-undo");
	signal(SIGTTOU, SIG_IGN);
	close_undo_pipes();
	close(ends[1]);
	TEMP_FAILURE_RETRY(read(ends[0], &byte, 1));
	undo();
	_exit(0);
}

void undo_now(void)
{
	while (undo_count) {
		close(undos[--undo_count].pipe);
		wait_for(undos[undo_count].pid);
	}
}

pid_t command_start(char **argv, bool aside)
{
	pid_t pid = start_process();

	if (pid)
		return pid;
	if (aside)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	execvp(argv[0], argv);
	note("cannot run %s: %m", argv[0]);
	_exit(errno == ENOENT ? 127 : 126);
}

int command_status(int wait_status)
{
	return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

static void on_workload_signal(int number, siginfo_t *info, void *context)
{
	int fatal = number == SIGALRM ? SIGKILL : SIGTERM;
	bool leader = getpid() == getpgrp();	/* and not a command that has yet to exec */

	if (number == SIGCONT && (!leader || getppid() == tt_pid))
		return;
	if (!leader)
		_exit(1);
	if (stop_signal && number != SIGALRM)
		return;
	stop_signal = fatal;
	/* A command such as timeout leaves the group. */
	if (workload_command)
		kill(workload_command, fatal);
	kill(0, fatal);
	kill(0, SIGCONT);
	alarm(WORKLOAD_GRACE_SECONDS);
}

/* In a process group of its own, so that all that the command starts can be ended. */
static _Noreturn void run_workload(char **argv)
{
	int status = 0;

	setpgid(0, 0);
	close_undo_pipes();
	signal(SIGCHLD, SIG_DFL);
	handle(SIGTERM, on_workload_signal);
	handle(SIGHUP, on_workload_signal);
	handle(SIGCONT, on_workload_signal);
	handle(SIGALRM, on_workload_signal);
	signal(SIGTTOU, SIG_IGN);
	prctl(PR_SET_NAME, "tt-workload");
	prctl(PR_SET_PDEATHSIG, SIGCONT);	/* the one signal that a stopped process heeds */
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);

	while (!status && !stop_signal && getppid() == tt_pid) {
		workload_command = command_start(argv, true);
		status = command_status(wait_for(workload_command));
		workload_command = 0;
	}
	if (status && !stop_signal)
		note("%s ended with status %d", argv[0], status);
	_exit(0);
}

void workload_start(char **argv)
{
	tt_pid = getpid();
	workload = start_process();
	if (!workload)
		run_workload(argv);
	setpgid(workload, workload);
}

pid_t workload_group(void)
{
	return workload;
}

void workload_stop(void)
{
	if (!workload)
		return;
	kill(workload, SIGTERM);
	kill(workload, SIGCONT);
	wait_for(workload);
	workload = 0;
}
