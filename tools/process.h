/* SPDX-License-Identifier: GPL-2.0 */
/* Signals, and the user's command. */
#ifndef TT_PROCESS_H
#define TT_PROCESS_H

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/types.h>

#include "util.h"

/* The signal that has asked tt to stop, or 0. A function that fails for it prints nothing. */
extern volatile sig_atomic_t stop_signal;

/* From here on, such a signal or a child's end only interrupts a system call. */
void catch_signals(void);
void set_handler(int number, void (*handler)(int, siginfo_t *, void *));

/* Start a thread that leaves all signals to the main one. */
int thread_start(pthread_t *thread, void *(*run)(void *), void *data);

/* The exit status of a verb that has failed, or that a signal has stopped. */
int failure_status(void);

/**
 * struct command - the user's command
 * @pid: its process, or 0 if it is not running
 * @status: once it has ended, its exit status as a shell would give it
 */
struct command {
	pid_t pid;
	int status;
};

/*
 * @aside sends the command's output to standard error, out of the way of tt's own.
 * If the command cannot be executed, this fails, and @c->status is 126 or 127.
 */
int command_start(struct command *c, char **argv, bool aside);

/* Collect the command if it has ended, and tell whether it has. @flags are waitpid()'s. */
bool command_reap(struct command *c, int flags);

/* Sleep until a signal stops tt, a running command ends, or poll() has news of @watched. */
void command_wait_or_poll(struct command *c, struct pollfd *watched, size_t count);

/* A descriptor that becomes readable when the process @pid ends, or -1 after a failure. */
int process_open(pid_t pid);

/* Do processes have other pids for tt than they have in the kernel's events? */
bool is_in_pid_namespace(void);

/* Sleep until the command ends, passing on to it any signal that stops tt. */
void command_finish(struct command *c);

#endif
