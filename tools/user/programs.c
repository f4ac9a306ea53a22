// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "process.h"
#include "user/calls.h"
#include "user/programs.h"
#include "user/search.h"

#define DEFAULT_SLOTS	16384
#define STREAM_SLOTS	65536
#define STORE_BYTES	(64 << 20)
#define STORE_PER_SLOT	128
#define KEY_TRIES	16

#define STREAM_MS	10	/* between two reads of the rings, at most */
#define SURVEY_MS	1000	/* between two looks for new and ended programs */
#define IDLE_SURVEY_MS	16000	/* the same, after finding none for a while */

/**
 * struct programs - the collector. Once it has started, only its thread uses it.
 * @options: the command line
 * @watched: the programs
 * @sockets: where they call
 * @lacks_pids: tt's numbers for threads would be other tasks' in the trace
 * @has_announced: a thread has called
 * @read_at: when a stream is to read the rings next, in ms
 * @survey_at: when the next survey is due
 * @survey_ms: the time from the last one until then
 */
struct programs {
	const struct options *options;
	struct watched watched;
	struct sockets sockets;
	bool lacks_pids;
	bool has_announced;
	u64 read_at;
	u64 survey_at;
	u64 survey_ms;
};

static u64 now_ms(void)
{
	return clock_ns(CLOCK_MONOTONIC) / NSEC_PER_MSEC;
}

static void sign_up(struct programs *s, struct program *p)
{
	struct watched *w = &s->watched;

	if (p->is_unreached)
		return;
	if (!sockets_reach(&s->sockets, w->key, p->pid) ||
	    (!watched_check(w, p) && !tt_user_swap_key(p->file.at, 0, w->key))) {
		p->is_unreached = true;
		watched_lack(w, LOST_UNREACHED);
	}
}

static void search_all(struct programs *s, bool is_first)
{
	if (s->options->command && !is_first)
		search(&s->watched, getpid(), false);
	for (size_t i = 0; i < s->options->scope.pid_count; i++)
		search(&s->watched, s->options->scope.pids[i], is_first);
}

/* A program lacks the key if it has another environment, or has given up waiting for tt. */
static void survey(struct programs *s, bool is_first)
{
	struct watched *w = &s->watched;

	watched_prune(w);
	search_all(s, is_first);
	for (size_t i = 0; i < w->program_count; i++) {
		if (is_first)
			w->programs[i]->checked = 0;
		sign_up(s, w->programs[i]);
	}
	s->survey_ms = w->program_count || is_first ? SURVEY_MS : min(2 * s->survey_ms, IDLE_SURVEY_MS);
	s->survey_at = now_ms() + s->survey_ms;
}

/* The first read after a freeze is the last that keeps any events. */
static void read_all(struct watched *w)
{
	u64 until = recording_until(w->source->recording);

	watched_read(w, WAIT_FOR_LAST);
	w->reader.frozen_at = until;
}

static void notice_resumption(struct watched *w)
{
	if (w->reader.frozen_at != NEVER && recording_until(w->source->recording) != w->reader.frozen_at)
		w->reader.frozen_at = NEVER;
}

static void answer(struct programs *s, int fd)
{
	struct watched *w = &s->watched;
	struct call call;

	if (!call_receive(&call, fd, w->key))
		return;
	if (call.said.is_freeze) {
		recording_tell(w->source->recording, TT_FREEZE, 0);
		/* The caller would go on to overwrite what it wants kept. */
		if (w->reader.frozen_at == NEVER)
			read_all(w);
	} else if (s->lacks_pids) {
		watched_lack(w, LOST_NAMESPACE);
	} else {
		if (!s->has_announced)
			source_announce(w->source);
		s->has_announced = true;
		watched_thread(w, call.pid, call_thread(&call), &call.said);
		s->survey_at = min(s->survey_at, now_ms() + SURVEY_MS);
	}
	call_answer(&call);
}

static bool is_streaming(const struct programs *s)
{
	return s->options->stream && s->watched.thread_count;
}

/* Sleep until something is due, and answer a call on each socket. */
static enum errand serve(struct programs *s)
{
	struct source *source = s->watched.source;
	struct pollfd polled[1 + MAX_SOCKETS] = { { source->wake, POLLIN } };
	u64 due = is_streaming(s) ? min(s->read_at, s->survey_at) : s->survey_at;

	for (size_t i = 0; i < s->sockets.count; i++)
		polled[1 + i] = (struct pollfd){ s->sockets.socket[i].fd, POLLIN };
	poll(polled, 1 + s->sockets.count, due - min(due, now_ms()));
	notice_resumption(&s->watched);
	for (size_t i = 1; i <= s->sockets.count; i++)
		if (polled[i].revents)
			answer(s, polled[i].fd);
	return polled->revents ? source_errand(source) : ROUTINE;
}

static void run_round(struct programs *s, enum errand errand)
{
	struct watched *w = &s->watched;
	u64 horizon = read_counter();

	if (errand == STOP) {
		/* The writers stop at once. The search is only to count the programs that were missed. */
		watched_leave(w);
		search_all(s, false);
		watched_leave(w);
		sockets_close(&s->sockets);
	}
	if (errand == ROUTINE) {
		bool is_filling = watched_read(w, WAIT_ONCE) > w->reader.size / 8;

		s->read_at = now_ms() + (is_filling ? 0 : STREAM_MS);
	} else {
		watched_prune(w);
		read_all(w);
	}
	if (errand == FLUSH)
		survey(s, false);
	source_end_round(w->source, errand, horizon);
}

static void *run(void *programs)
{
	struct programs *s = programs;
	struct source *source = s->watched.source;
	enum errand errand;

	do {
		errand = serve(s);
		if (errand == ROUTINE && now_ms() >= s->survey_at)
			survey(s, false);
		if (errand != ROUTINE || (is_streaming(s) && now_ms() >= s->read_at))
			run_round(s, errand);
		/* With no ring to read, a stream has nothing to wait for. */
		if (!s->watched.thread_count && source->ready)
			source_end_round(source, ROUTINE, NEVER);
	} while (errand != STOP);
	return NULL;
}

/* Programs that are running already record from the moment that this returns. */
static void start(void *programs)
{
	struct programs *s = programs;

	s->watched.reader.began = s->watched.source->began.ticks;
	survey(s, true);
}

/* The top of a key is in the socket's address, which anybody can see. The middle is the secret. */
static bool choose_key(struct programs *s, unsigned int order)
{
	u64 *key = &s->watched.key;

	for (int i = 0; i < KEY_TRIES; i++) {
		*key = (random_word() & ~(u64)TT_USER_ORDER) | order;
		if (sockets_reach(&s->sockets, *key, getpid()))
			return true;
	}
	return false;
}

unsigned int programs_slots(const struct options *options)
{
	if (options->slots)
		return 2U << __fls(options->slots - 1);
	return options->stream ? STREAM_SLOTS : DEFAULT_SLOTS;
}

int programs_open(struct source *source, const struct options *options, bool has_kernel)
{
	unsigned int order = __fls(programs_slots(options));
	struct programs *s;

	if (!watches_programs(options))
		return 0;
	s = allocated(calloc(1, sizeof(*s)));
	if (!choose_key(s, order)) {
		/* A kernel can be built without Unix sockets, or without any; then no program can record. */
		if ((errno != EAFNOSUPPORT && errno != ENOSYS) || !has_kernel)
			return fail("cannot make a socket for the events of programs: %m");
		free(s);
		return 0;
	}
	setenv(TT_USER_ENV, draft("%llx,%s", s->watched.key, getenv(TT_USER_ENV) ?: ""), true);

	s->options = options;
	s->lacks_pids = has_kernel && is_in_pid_namespace();
	s->watched.source = source;
	s->watched.reserve = memory_available() / 4;
	s->watched.reader = (struct ring_reader){
		&source->store, .frozen_at = NEVER, .size = sizeof(struct tt_slot) << order,
		.copy = allocated(calloc((1 << order) + 1, sizeof(struct tt_slot))),
	};
	source->store.room = max((u64)STORE_PER_SLOT << order, STORE_BYTES);
	source->store.room = min(source->store.room, s->watched.reserve ?: STORE_BYTES);
	source->store.overflow = LOST_IN_STORE;
	source->horizon = NEVER;
	source->start = start;
	source->run = run;
	source->data = s;
	return 0;
}
