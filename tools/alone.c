// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "added/clocks.h"
#include "alone.h"
#include "common/decode/note.h"

#define TIMING_MS	20	/* over which the counter's rate is measured, at least */
#define NEWS_MS		100	/* between two horizons of a stream */
#define SLACK_MS	250	/* for an event to reach its ring, as in the module's streams */
#define NOTE_LINE_MAX	(2 * TT_NOTE_TEXT_SIZE)

/**
 * struct alone - the recording
 * @mutex: guards the rest
 * @finishing: signalled when @is_finished is set
 * @frozen: an eventfd
 * @opened: the clocks at the first open
 * @began: the counter at the start, or 0
 * @report: as it is asked for
 * @gaps: the reasons why the trace is incomplete, each with a NUL
 * @gaps_size: their size
 * @is_stream: what is open is a stream, and no text
 * @is_finished: that is to end
 * @reads: of what is open; -1 once it has ended
 */
static struct alone {
	pthread_mutex_t mutex;
	pthread_cond_t finishing;
	int frozen;
	struct tt_clocks opened;
	u64 began;
	struct tt_report report;
	char *gaps;
	size_t gaps_size;
	bool is_stream;
	bool is_finished;
	long reads;
} alone = { .report.until = UINT64_MAX };

#define for_each_gap(gap) \
	for (const char *gap = alone.gaps; gap != alone.gaps + alone.gaps_size; gap += strlen(gap) + 1)

int alone_open(void)
{
	if (!alone.opened.real) {
		alone.opened = read_clocks();
		alone.frozen = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	}
	return fcntl(alone.frozen, F_DUPFD_CLOEXEC, 0);
}

static u64 counter_hz(void)
{
	struct tt_clocks now;

	while ((now = read_clocks()).mono_raw - alone.opened.mono_raw < TIMING_MS * NSEC_PER_MSEC)
		usleep(TIMING_MS * 1000 / 4);
	return (double)(now.ticks - alone.opened.ticks) * NSEC_PER_SEC /
	       (now.mono_raw - alone.opened.mono_raw);
}

static struct tt_note machine_note(void)
{
	static struct utsname names;
	static char *boot;

	uname(&names);
	boot = boot ?: read_file("/proc/sys/kernel/random/boot_id");
	return (struct tt_note){
		TT_RECORD_MACHINE, .machine = { counter_hz(), sysconf(_SC_NPROCESSORS_CONF) },
		.text = { names.nodename, names.machine, names.release, boot ? strtok(boot, "\n") : "" },
	};
}

static struct tt_note clocks_note(struct tt_clocks clocks)
{
	return (struct tt_note){ TT_RECORD_CLOCKS, .clocks = clocks };
}

static struct tt_note recording_note(void)
{
	return (struct tt_note){ TT_RECORD_RECORDING, .recording.began = alone.began };
}

static void give(struct tt_request *request, u64 room, const void *from, size_t size)
{
	if (size && request->out_size + size <= room)
		memcpy((char *)(uintptr_t)request->out + request->out_size, from, size);
	request->out_size += size;
}

static void give_line(struct tt_request *request, u64 room, struct tt_note note)
{
	char line[NOTE_LINE_MAX];

	give(request, room, line, tt_note_line(line, sizeof(line), &note));
}

static void freeze(enum tt_frozen_by by)
{
	if (alone.report.until != UINT64_MAX)
		return;
	alone.report.until = read_counter();
	alone.report.frozen_by = by;
	eventfd_write(alone.frozen, 1);
}

static void resume(bool saved)
{
	eventfd_read(alone.frozen, &(eventfd_t){ 0 });
	alone.report.until = UINT64_MAX;
	alone.report.frozen_by = TT_FROZEN_BY_NOTHING;
	if (saved)
		alone.gaps_size = 0;
}

static void note_gap(const char *why, size_t len)
{
	len = min(len, TT_NOTE_TEXT_SIZE - 1);
	alone.gaps = allocated(realloc(alone.gaps, alone.gaps_size + len + 1));
	*(char *)mempcpy(alone.gaps + alone.gaps_size, why, len) = '\0';
	alone.gaps_size += len + 1;
}

static void name_recording(const struct tt_claim *claim)
{
	if (*claim->name)
		strcpy(alone.report.name, claim->name);
	else
		sprintf(alone.report.name, "tt-%d", getpid());
}

/* The other requests have nothing to do, or an empty answer. */
void alone_answer(struct tt_request *request)
{
	const void *in = (const void *)(uintptr_t)request->in;
	u64 room = request->out_size;

	request->out_size = 0;
	pthread_mutex_lock(&alone.mutex);
	switch (request->kind) {
	case TT_ASK_STATUS:
		give(request, room, &(struct tt_status){ .is_on = true }, sizeof(struct tt_status));
		break;
	case TT_ASK_REPORT:
		give(request, room, &alone.report, sizeof(alone.report));
		break;
	case TT_ASK_GAPS:
		give(request, room, alone.gaps, alone.gaps_size);
		break;
	case TT_ASK_NOTES:
		if (alone.began)
			give_line(request, room, recording_note());
		for_each_gap(gap)
			give_line(request, room, (struct tt_note){ TT_RECORD_INCOMPLETE, .text = { gap } });
		break;
	case TT_CLAIM:
		name_recording(in);
		break;
	case TT_START:
		alone.began = read_counter();
		break;
	case TT_STOP:
		if (request->arg)
			freeze(TT_FROZEN_BY_NOTHING);
		break;
	case TT_FREEZE:
		freeze(TT_FROZEN_BY_ITSELF);
		break;
	case TT_RESUME:
		resume(request->arg);
		break;
	case TT_NOTE_GAP:
		note_gap(in, request->in_size);
		break;
	case TT_OPEN_TEXT:
	case TT_OPEN_STREAM:
		alone.is_stream = request->kind == TT_OPEN_STREAM;
		alone.reads = 0;
		break;
	case TT_FINISH_STREAM:
		alone.is_finished = true;
		pthread_cond_signal(&alone.finishing);
	}
	pthread_mutex_unlock(&alone.mutex);
}

static char *put_text(char *to)
{
	const struct tt_note notes[] = {
		machine_note(), clocks_note(alone.opened), clocks_note(read_clocks()), { TT_RECORD_COUNTS },
	};

	to += tt_rate_line(to, notes->machine.hz);
	for (size_t i = 0; i < ARRAY_SIZE(notes); i++)
		to += tt_note_line(to, NOTE_LINE_MAX, &notes[i]);
	alone.reads = -1;
	return to;
}

static char *put_note(char *to, struct tt_note note)
{
	return tt_note_pack(to, &note);
}

static char *put_start(char *to)
{
	const struct tt_binary_head head = { TT_BINARY_MAGIC, TT_BINARY_ORDER, TT_BINARY_VERSION };

	to = put_note(mempcpy(to, &head, sizeof(head)), machine_note());
	return put_note(put_note(to, clocks_note(alone.opened)), recording_note());
}

static char *put_news(char *to)
{
	u64 horizon = read_counter() - counter_hz() * SLACK_MS / 1000;
	struct tt_record_head *head;

	if (!(alone.reads % (1000 / NEWS_MS)))
		to = put_note(to, clocks_note(read_clocks()));
	head = (struct tt_record_head *)to;
	return tt_record_seal(head, mempcpy(head + 1, &horizon, sizeof(horizon)), TT_RECORD_HORIZON, 0);
}

static char *put_end(char *to)
{
	to = put_note(to, clocks_note(read_clocks()));
	for_each_gap(gap)
		to = put_note(to, (struct tt_note){ TT_RECORD_INCOMPLETE, .text = { gap } });
	alone.reads = -1;
	return tt_record_seal((struct tt_record_head *)to, to + sizeof(struct tt_record_head),
			      TT_RECORD_END, 0);
}

static char *put_stream(char *to)
{
	u64 due = clock_ns(CLOCK_REALTIME) + NEWS_MS * NSEC_PER_MSEC;

	if (!alone.reads++)
		return put_start(to);
	if (!alone.is_finished)
		pthread_cond_timedwait(&alone.finishing, &alone.mutex,
				       &(struct timespec){ due / NSEC_PER_SEC, due % NSEC_PER_SEC });
	return alone.is_finished ? put_end(to) : put_news(to);
}

ssize_t alone_read(char *to)
{
	char *end = to;

	pthread_mutex_lock(&alone.mutex);
	if (alone.reads >= 0)
		end = alone.is_stream ? put_stream(to) : put_text(to);
	pthread_mutex_unlock(&alone.mutex);
	return end - to;
}
