/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The events of programs that use timetrace_user.h; docs/programs.md has the protocol.
 *
 * A thread of tt answers their calls and maps their rings. It reads a ring only when its thread has
 * ended or the trace is saved, or all the time for a stream. No program is trusted: it can lose or
 * spoil its own events, and freeze the recording, but do nothing else to the trace.
 */
#ifndef TT_USER_PROGRAMS_H
#define TT_USER_PROGRAMS_H

#include "added/source.h"
#include "verbs.h"

/* The size of each thread's ring. */
unsigned int programs_slots(const struct options *options);

/*
 * Prepare to collect from the command and the processes of @options, if there are any. This changes
 * the environment, so it comes before any thread. @has_kernel: the trace has the kernel's pids.
 */
int programs_open(struct source *source, const struct options *options, bool has_kernel);

#endif
