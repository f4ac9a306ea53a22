// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "added/stream.h"
#include "common/decode/decode.h"
#include "common/decode/note.h"
#include "process.h"

/* A sample's time is marked as backdated, since it says nothing about the ring of its CPU. */
static char *pack_event(char *to, const struct added_event *event)
{
	size_t size = (event->len / sizeof(u64) + 1) * sizeof(u64);
	u32 id = TT_ID(TT_TYPE_TEXT, 1 + size / sizeof(u64));

	id |= event->cpu == TT_PROGRAM_CPU ? 0 : TT_ID_BACKDATED;
	to = mempcpy(mempcpy(to, &id, sizeof(id)), &event->ticks, sizeof(u64));
	return strncpy(to, event->message, size) + size;
}

/* Make a record of the start of @list, and free that. No event starts after @limit. */
static char *pack(char *record, const char *limit, struct added_event **list, u64 until)
{
	struct tt_record_head *head = (struct tt_record_head *)record;
	struct added_event *e = *list;
	u32 *count = (u32 *)(head + 1), cpu = e->cpu;
	char *to = (char *)(count + 1);

	if (e->kind == TT_RECORD_TASK) {
		to = tt_note_pack(record, &(struct tt_note){
			e->kind, .task.pid = e->number, .text = { e->message },
		});
	} else if (e->kind == TT_RECORD_LOST) {
		to = tt_record_seal(head, mempcpy(count, &e->number, sizeof(u64)), e->kind, cpu);
	} else {
		for (*count = 1; to = pack_event(to, e), e->next && to < limit; ++*count) {
			if (e->next->kind != e->kind || e->next->cpu != cpu || e->next->ticks > until)
				break;
			e = added_event_free(e);
		}
		to = tt_record_seal(head, to, TT_RECORD_EVENTS, cpu);
	}
	*list = added_event_free(e);
	return to;
}

static void write_list(struct added_stream *s, struct added_event *list)
{
	static u64 buffer[TT_RECORD_MAX / sizeof(u64)];
	char *start = (char *)buffer, *end = start, *limit = start + sizeof(buffer) - 2 * TT_LINE_MAX;
	/* Asked after the events were taken, so it tells of any freeze before them. */
	u64 until = list ? recording_until(s->added->recording) : 0;

	while (list) {
		if (list->ticks > until)
			list = added_event_free(list);
		else
			end = pack(end, limit, &list, until);
		if (end > start && (end >= limit || !list)) {
			s->write(s, start, end - start);
			end = start;
		}
	}
}

static void *run(void *stream)
{
	struct added_stream *s = stream;
	struct added *a = s->added;
	bool is_over;

	do {
		u64 least = NEVER;

		is_over = a->is_over;
		for (struct source *each = a->source; each < a->source + SOURCES; each++) {
			u64 horizon = is_over || !each->run ? NEVER : each->horizon;

			write_list(s, store_take(&each->store, horizon));
			least = min(least, horizon);
		}
		s->horizon = least;
	} while (!is_over && !TEMP_FAILURE_RETRY(sem_wait(&a->ready)));
	return NULL;
}

int added_stream_start(struct added_stream *s, struct added *added)
{
	s->added = added;
	if (!added_has_source(added))
		return 0;
	if (thread_start(&s->thread, run, s))
		return -1;
	s->is_running = true;
	return 0;
}

void added_stream_end(struct added_stream *s)
{
	if (!s->is_running)
		return;
	added_flush(s->added, true);
	pthread_join(s->thread, NULL);
	s->is_running = false;
}

void added_stream_before(struct added_stream *s, char *records, size_t size)
{
	struct tt_record_head *head;
	u64 limit = s->horizon;

	for (; s->is_running && size; size -= head->size, records += head->size) {
		u64 *horizon;

		head = (struct tt_record_head *)records;
		horizon = (u64 *)(head + 1);
		if (head->kind == TT_RECORD_HORIZON && *horizon > limit) {
			*horizon = limit;
			head->sum = tt_record_sum(head, head->size, false);
		} else if (head->kind == TT_RECORD_END) {
			added_stream_end(s);
		}
	}
}
