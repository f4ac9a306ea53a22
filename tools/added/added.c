// SPDX-License-Identifier: GPL-2.0
#include "added/added.h"
#include "sample/sampler.h"
#include "user/programs.h"

int added_open(struct added *a, const struct options *options, const struct recording *recording,
	       const struct tt_status *status)
{
	bool has_module = status->cpus;
	u64 key = has_module ? random_word() : 0;

	a->recording = recording;
	sem_init(&a->ready, 0, 0);
	for (int i = 0; i < SOURCES; i++) {
		a->source[i].recording = recording;
		a->source[i].key = key;
		a->source[i].ready = options->stream ? &a->ready : NULL;
	}
	return programs_open(&a->source[PROGRAMS], options, has_module) ?:
	       sampler_open(&a->source[SAMPLES], options, status);
}

int added_start(struct added *a)
{
	return source_start(&a->source[SAMPLES]) ?: source_start(&a->source[PROGRAMS]);
}

/* The programs come first, since they go on overwriting their events. */
void added_flush(struct added *a, bool stop)
{
	pthread_mutex_lock(&a->mutex);
	for (int i = 0; i < SOURCES; i++)
		source_flush(&a->source[i], stop);
	pthread_mutex_unlock(&a->mutex);
	if (stop) {
		a->is_over = true;
		sem_post(&a->ready);
	}
}

void added_gaps(struct added *a, u64 since, u64 until, char **gaps)
{
	for (int i = 0; i < SOURCES; i++)
		store_gaps(&a->source[i].store, since, until, gaps);
	if (a->source[PROGRAMS].is_stuck)
		extend(gaps, "programs' events are missing, because tt was stuck in dealing with a program\n");
	if (a->source[SAMPLES].is_stuck)
		extend(gaps, "the last samples are missing, because tt was stuck in reading a program's file\n");
}

static struct added_event *merge(struct added_event *a, struct added_event *b)
{
	struct added_event *list, **end = &list;

	for (; a && b; end = &(*end)->next) {
		struct added_event **older = b->ticks < a->ticks ? &b : &a;

		*end = *older;
		*older = (*older)->next;
	}
	*end = a ?: b;
	return list;
}

struct added_event *added_copy(struct added *a, u64 since, u64 until, struct tt_counts *counts)
{
	struct added_event *list, *event;

	pthread_mutex_lock(&a->mutex);
	list = merge(store_copy(&a->source[SAMPLES].store, until),
		     store_copy(&a->source[PROGRAMS].store, until));
	store_count(&a->source[PROGRAMS].store, until, counts);
	pthread_mutex_unlock(&a->mutex);

	for (struct added_event **link = &list; (event = *link);) {
		bool is_event = event->kind == TT_RECORD_EVENTS;

		if (event->ticks < since && event->kind != TT_RECORD_TASK) {
			counts->trimmed += is_event && event->cpu == TT_PROGRAM_CPU;
			*link = added_event_free(event);
		} else {
			counts->shown += is_event;
			link = &event->next;
		}
	}
	return list;
}

void added_resume(struct added *a, bool saved)
{
	added_flush(a, false);
	pthread_mutex_lock(&a->mutex);
	for (int i = 0; i < SOURCES && saved; i++)
		store_forget(&a->source[i].store);
	pthread_mutex_unlock(&a->mutex);
}
