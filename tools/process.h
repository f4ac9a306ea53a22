/* SPDX-License-Identifier: GPL-2.0 */
/* Signals, the user's command, and leaving the machine as it was found. */
#ifndef TT_PROCESS_H
#define TT_PROCESS_H

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

/* The signal that has asked tt to stop, or 0. */
extern volatile sig_atomic_t stop_signal;

/* It came from the terminal, and so reached the user's command too. */
extern volatile sig_atomic_t stop_from_terminal;

/* From here on, such a signal or a child's end only interrupts system calls. */
void catch_signals(void);

/* Clean up and exit if a signal has come, or the workload has failed. */
void exit_if_stopped(void);

/* Have @undo called, in another process, when tt ends, however it ends; or by undo_now(). */
void undo_later(void (*undo)(void));
void undo_now(void);

/* Start a command; @aside sends its output to standard error, out of the way of tt's. */
pid_t command_start(char **argv, bool aside);

/* Turn a wait status into one such as a shell gives. */
int command_status(int wait_status);

/*
 * Run a command over and over, with its output on standard error, until tt
 * ends. Its process group, which is 0 if there is none, may be stopped.
 */
void workload_start(char **argv);
pid_t workload_group(void);
void workload_stop(void);

#endif
