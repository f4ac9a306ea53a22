// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "user/watched.h"

/* Together they stay well within the kernel's limit on mappings. */
#define MAX_PROGRAMS	16384
#define MAX_THREADS	16384
#define MAX_BOARDS	64	/* of one process, which leaves one behind at each exec */
#define PRUNE_AFTER	32	/* new threads, at least */

struct thread {
	struct memfd file;
	struct user_ring ring;
	pid_t pid;
};

static bool has_ended(pid_t pid, pid_t tid)
{
	return syscall(SYS_tgkill, pid, tid, 0) && errno == ESRCH;
}

void watched_lack(struct watched *w, enum loss_kind kind)
{
	store_lose(&w->source->store, kind, (struct loss){ 1, read_counter(), NEVER });
}

/* A program may keep the pages that tt has paid for, so this asks the machine each time. */
static bool take_room(struct watched *w, u64 size)
{
	if (w->reserve && w->reserve + w->held + size > memory_available())
		return false;
	w->held += size;
	return true;
}

static bool has_key(const struct watched *w, const struct program *p)
{
	const struct tt_user_board *board = p->file.at;

	for (int i = 0; i < TT_USER_KEYS; i++)
		if (tt_user_load(board->key[i]) == w->key)
			return true;
	return false;
}

bool watched_check(struct watched *w, struct program *p)
{
	u64 now = read_counter();
	bool is_signed_up = has_key(w, p);

	if (!is_signed_up && p->checked && !p->is_unreached)
		store_lose(&w->source->store, LOST_UNWATCHED, (struct loss){ 1, p->checked, now });
	p->checked = now;
	return is_signed_up;
}

static void leave(struct watched *w, struct program *p)
{
	watched_check(w, p);
	p->is_unreached = true;
	for (int i = 0; i < TT_USER_KEYS && tt_user_swap_key(p->file.at, w->key, 0); i++)
		continue;
}

static u64 read_ring(struct watched *w, struct thread *t, enum patience patience)
{
	w->source->progress++;
	return user_ring_read(&t->ring, &w->reader, patience);
}

/* The last thread takes its place. */
static void drop_thread(struct watched *w, struct thread *t)
{
	read_ring(w, t, WAIT_FOR_NONE);
	w->held -= t->ring.size;
	memfd_unmap(&t->file);
	*t = w->threads[--w->thread_count];
}

static void drop_program(struct watched *w, size_t index)
{
	struct program *p = w->programs[index];

	for (size_t i = w->thread_count; i--;)
		if (w->threads[i].ring.board == p->file.at)
			drop_thread(w, &w->threads[i]);
	leave(w, p);
	w->held -= p->file.size;
	memfd_unmap(&p->file);
	free(p);
	memmove(&w->programs[index], &w->programs[index + 1], (--w->program_count - index) * sizeof(p));
}

/* Does the process still map the board? It does not after an exec. */
static bool is_mapped(const struct program *p)
{
	char *path = format("/proc/%d/maps", p->pid), *maps = read_file(path), *rest = maps, *line;
	unsigned long inode;
	bool found = false;

	while (!found && (line = next_line(&rest)))
		found = strstr(line, MEMFD_PATH) && sscanf(line, "%*s %*s %*s %*s %lu", &inode) == 1 &&
			inode == p->file.inode;
	free(maps);
	free(path);
	return found;
}

struct program *watched_program(struct watched *w, struct memfd *file, pid_t pid)
{
	size_t own = 0, oldest = 0;
	struct program *p = NULL;

	for (size_t i = w->program_count; i-- && !p;) {
		if (w->programs[i]->file.inode == file->inode)
			p = w->programs[i];
		if (w->programs[i]->pid == pid) {
			own++;
			oldest = i;
		}
	}
	if (!p && own == MAX_BOARDS && !is_mapped(w->programs[oldest])) {
		drop_program(w, oldest);
		own--;
	}
	if (p || file->size != sizeof(struct tt_user_board) || own == MAX_BOARDS ||
	    w->program_count == MAX_PROGRAMS || !take_room(w, file->size)) {
		memfd_unmap(file);
		return p;
	}
	p = allocated(malloc(sizeof(*p)));
	*p = (struct program){ *file, pid, w->reader.began };
	return APPEND(w->programs, w->program_count) = p;
}

static bool map_ring(struct thread *t, const struct tt_user_call *call)
{
	struct user_ring *r = &t->ring;
	char *path, *name;

	if (!memfd_map(&t->file, "/proc/%d/task/%d/fd/%d", t->pid, r->tid, call->ring))
		return false;
	r->shared = t->file.at;
	r->size = t->file.size - sizeof(*r->shared);
	/* If the caller has given up waiting, the descriptor may be another thread's by now. */
	if (t->file.size < sizeof(*r->shared) + TT_MIN_SLOTS * sizeof(struct tt_slot) ||
	    r->size & (r->size - 1) || tt_user_load(r->shared->tid) != (u64)call->tid)
		return false;
	path = format("/proc/%d/task/%d/comm", t->pid, r->tid);
	name = read_file(path);
	if (name)
		snprintf(r->name, sizeof(r->name), "%.*s", (int)strlen(name) - 1, name);
	free(name);
	free(path);
	return true;
}

/* A thread has one ring for each board, and makes a new one when another recording signs up. */
static bool add_thread(struct watched *w, struct thread *new)
{
	for (size_t i = w->thread_count; i--;) {
		struct thread *t = &w->threads[i];

		if (t->ring.tid != new->ring.tid || t->ring.board != new->ring.board)
			continue;
		if (t->file.inode == new->file.inode) {
			memfd_unmap(&new->file);
			return true;
		}
		new->ring.in_trace = t->ring.in_trace;
		drop_thread(w, t);
	}
	if (w->thread_count == MAX_THREADS || !take_room(w, new->ring.size))
		return false;
	APPEND(w->threads, w->thread_count) = *new;
	return true;
}

void watched_thread(struct watched *w, pid_t pid, pid_t tid, const struct tt_user_call *call)
{
	struct thread new = { .ring.tid = tid, .pid = pid };
	struct program *p = NULL;
	struct memfd board;

	if (w->thread_count >= 2 * w->survivors + PRUNE_AFTER)
		watched_prune(w);
	if (map_ring(&new, call)) {
		/* Even without room for this thread, the program's others are to go on. */
		tt_user_store(new.ring.shared->taker, w->key);
		if (memfd_map(&board, "/proc/%d/task/%d/fd/%d", pid, tid, call->board))
			p = watched_program(w, &board, pid);
	}
	new.ring.board = p ? p->file.at : NULL;
	if (!p || !add_thread(w, &new)) {
		memfd_unmap(&new.file);
		watched_lack(w, LOST_THREADS);
	}
}

u64 watched_read(struct watched *w, enum patience patience)
{
	u64 most = 0;

	for (size_t i = 0; i < w->thread_count; i++)
		most = max(most, read_ring(w, &w->threads[i], patience));
	return most;
}

void watched_prune(struct watched *w)
{
	for (size_t i = w->thread_count; i--;)
		if (has_ended(w->threads[i].pid, w->threads[i].ring.tid))
			drop_thread(w, &w->threads[i]);
	for (size_t i = w->program_count; i--;)
		if (has_ended(w->programs[i]->pid, w->programs[i]->pid))
			drop_program(w, i);
	w->survivors = w->thread_count;
}

void watched_leave(struct watched *w)
{
	for (size_t i = 0; i < w->program_count; i++)
		leave(w, w->programs[i]);
}
