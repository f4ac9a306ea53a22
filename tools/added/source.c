// SPDX-License-Identifier: GPL-2.0
#include <malloc.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "added/source.h"
#include "process.h"

#define PATIENCE_S	20	/* with a thread that is stuck, as on a dead server */

int source_start(struct source *s)
{
	pthread_t thread;

	if (!s->run)
		return 0;
	/* A thread's own arena would grow by a system call for each page. */
	mallopt(M_ARENA_MAX, 1);
	s->began = read_clocks();
	sem_init(&s->done, 0, 0);
	s->wake = eventfd(0, EFD_CLOEXEC);
	if (s->wake < 0)
		return fail("cannot start a thread: %m");
	if (s->start)
		s->start(s->data);
	if (thread_start(&thread, s->run, s->data))
		return -1;
	pthread_detach(thread);
	return 0;
}

void source_announce(struct source *s)
{
	recording_tell(s->recording, TT_NOTE_ADDED, s->key);
}

void source_flush(struct source *s, bool stop)
{
	if (!s->began.real || s->is_stopping || s->is_stuck)
		return;
	s->is_stopping = stop;
	eventfd_write(s->wake, 1);
	do {
		struct timespec limit = { time(NULL) + PATIENCE_S };
		unsigned long before = s->progress;

		if (!TEMP_FAILURE_RETRY(sem_timedwait(&s->done, &limit)))
			return;
		s->is_stuck = s->progress == before;
	} while (!s->is_stuck);
}

enum errand source_errand(struct source *s)
{
	eventfd_t count;

	return eventfd_read(s->wake, &count) ? ROUTINE : s->is_stopping ? STOP : FLUSH;
}

void source_end_round(struct source *s, enum errand done, u64 horizon)
{
	s->horizon = done == STOP ? NEVER : horizon;
	if (s->ready)
		sem_post(s->ready);
	if (done != ROUTINE)
		sem_post(&s->done);
}
