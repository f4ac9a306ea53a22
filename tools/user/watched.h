/* SPDX-License-Identifier: GPL-2.0 */
/* The boards and the rings that a recording has mapped, each for as long as its owner lives. */
#ifndef TT_USER_WATCHED_H
#define TT_USER_WATCHED_H

#include "added/source.h"
#include "user/memfd.h"
#include "user/ring.h"

/**
 * struct program - a board; a process has several if it loads libraries that do not share one
 * @file: the board
 * @pid: its process
 * @checked: when it was last known to have the recording's key, or to have had no need of it
 * @is_unreached: it cannot be signed up, which has been counted
 */
struct program {
	struct memfd file;
	pid_t pid;
	u64 checked;
	bool is_unreached;
};

struct thread;

/**
 * struct watched - all of them
 * @source: where events and losses go
 * @key: the recording's
 * @reader: of the rings
 * @held: the bytes that are mapped. tt pays for any page that it is the first to touch.
 * @reserve: the memory that is to stay free even then
 * @programs: oldest first
 * @program_count: entries in @programs
 * @threads: in no order
 * @thread_count: entries in @threads
 * @survivors: how many threads the last watched_prune() has left
 */
struct watched {
	struct source *source;
	u64 key;
	struct ring_reader reader;
	u64 held;
	u64 reserve;
	struct program **programs;
	size_t program_count;
	struct thread *threads;
	size_t thread_count;
	size_t survivors;
};

/* The program with the board @file, which is used up. NULL if that is no board, or for lack of room. */
struct program *watched_program(struct watched *w, struct memfd *file, pid_t pid);

/* Take the ring of a thread that has called. @tid is tt's name for it, and @call has its own. */
void watched_thread(struct watched *w, pid_t pid, pid_t tid, const struct tt_user_call *call);

/* Does the board have the key? If it has not, count the time since it had as a gap. */
bool watched_check(struct watched *w, struct program *p);

/* Count something whose events will be missing from now on. */
void watched_lack(struct watched *w, enum loss_kind kind);

/* Read every ring. Returns how many bytes were new in the fullest. */
u64 watched_read(struct watched *w, enum patience patience);

/* Keep the last events of the threads that have ended, and let go of their memory. */
void watched_prune(struct watched *w);

/* Have the programs stop recording for this recording. */
void watched_leave(struct watched *w);

#endif
