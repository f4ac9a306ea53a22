// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "process.h"

#define FIRST_PID_NS	0xeffffffc	/* the inode of the initial pid namespace */

volatile sig_atomic_t stop_signal;

/* The signal came from the terminal, and so has reached the user's command too. */
static volatile sig_atomic_t stop_from_terminal;

void set_handler(int number, void (*handler)(int, siginfo_t *, void *))
{
	struct sigaction action = { .sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_NOCLDSTOP };

	sigaction(number, &action, NULL);
}

static void on_stop(int number, siginfo_t *info, void *context)
{
	stop_signal = number;
	stop_from_terminal = info->si_code == SI_KERNEL;
}

static void only_interrupt(int number, siginfo_t *info, void *context)
{
}

void catch_signals(void)
{
	struct sigaction hang_up;

	set_handler(SIGINT, on_stop);
	set_handler(SIGTERM, on_stop);
	set_handler(SIGQUIT, on_stop);
	/* Under nohup, a hang-up is no reason to stop. */
	sigaction(SIGHUP, NULL, &hang_up);
	if (hang_up.sa_handler != SIG_IGN)
		set_handler(SIGHUP, on_stop);

	set_handler(SIGCHLD, only_interrupt);
	/* Not SIG_IGN, which the user's command would inherit. */
	set_handler(SIGPIPE, only_interrupt);
	set_handler(SIGXFSZ, only_interrupt);
}

int thread_start(pthread_t *thread, void *(*run)(void *), void *data)
{
	sigset_t all, old;
	int error;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &old);
	error = pthread_create(thread, NULL, run, data);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return error ? fail("cannot start a thread: %s", strerror(error)) : 0;
}

int failure_status(void)
{
	return stop_signal ? 128 + stop_signal : 1;
}

/* A failure's errno goes to @report, which a successful exec closes. */
static _Noreturn void execute(char **argv, bool aside, int report)
{
	int error;

	if (aside)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	execvp(argv[0], argv);
	error = errno;
	write_all(report, (char *)&error, sizeof(error));
	_exit(error == ENOENT ? 127 : 126);
}

int command_start(struct command *c, char **argv, bool aside)
{
	int report[2], error, err = 0;
	pid_t pid;

	if (pipe2(report, O_CLOEXEC))
		return fail("cannot start a process: %m");
	fflush(NULL);
	pid = fork();
	if (!pid)
		execute(argv, aside, report[1]);
	if (pid < 0)
		err = fail("cannot start a process: %m");
	else
		*c = (struct command){ .pid = pid };
	close(report[1]);

	if (TEMP_FAILURE_RETRY(read(report[0], &error, sizeof(error))) == sizeof(error)) {
		command_reap(c, 0);
		err = fail("cannot run %s: %s", argv[0], strerror(error));
	}
	close(report[0]);
	return err;
}

bool command_reap(struct command *c, int flags)
{
	int status;

	if (!c->pid || TEMP_FAILURE_RETRY(waitpid(c->pid, &status, flags)) != c->pid)
		return false;
	c->pid = 0;
	c->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	return true;
}

/*
 * Block signals, so that none can come between a test and the sleep that
 * follows it. The sleep lets them in again by using @asleep as its mask.
 */
static void block_signals(sigset_t *old, sigset_t *asleep)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, old);
	*asleep = *old;
	sigdelset(asleep, SIGCHLD);
}

void command_wait_or_poll(struct command *c, struct pollfd *watched, size_t count)
{
	sigset_t old, asleep;

	block_signals(&old, &asleep);
	while (!stop_signal && !command_reap(c, WNOHANG)) {
		if (ppoll(watched, count, NULL, &asleep) >= 0 || errno != EINTR)
			break;
	}
	sigprocmask(SIG_SETMASK, &old, NULL);
}

int process_open(pid_t pid)
{
	int fd = syscall(SYS_pidfd_open, pid, 0);

	if (fd >= 0)
		return fd;
	if (errno == ESRCH)
		return fail("there is no process %d", pid);
	if (errno == EINVAL || errno == ENOENT)
		return fail("%d is a thread; give its process, which is the Tgid in /proc/%d/status",
			    pid, pid);
	return fail("cannot watch process %d: %m", pid);
}

bool is_in_pid_namespace(void)
{
	struct stat space;

	return !stat("/proc/self/ns/pid", &space) && space.st_ino != FIRST_PID_NS;
}

void command_finish(struct command *c)
{
	sigset_t old, asleep;

	block_signals(&old, &asleep);
	while (c->pid && !command_reap(c, WNOHANG)) {
		/* A shell has its background jobs ignore SIGINT. */
		if (stop_signal && !stop_from_terminal)
			kill(c->pid, stop_signal == SIGINT ? SIGTERM : stop_signal);
		sigsuspend(&asleep);
	}
	sigprocmask(SIG_SETMASK, &old, NULL);
}
