// SPDX-License-Identifier: GPL-2.0
/*
 * Prints the median ns of a counter read, of our event, of LTTng-UST's and of a thread's first
 * event, which take turns.
 */
#define LTTNG_UST_TRACEPOINT_DEFINE
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#include "user_lttng.h"

#include <pthread.h>
#include <stdio.h>
#include <time.h>

#include <timetrace_user.h>

#define ROUNDS	101
#define EVENTS	20000

static volatile uint64_t sink;

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

static int ascending(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

#define TIME(statement) ({				\
	double start = now_ns();			\
							\
	for (unsigned int i = 0; i < EVENTS; i++)	\
		statement;				\
	(now_ns() - start) / EVENTS;			\
})

static void *time_first_event(void *ns)
{
	double start = now_ns();

	tt_record("first");
	*(double *)ns = now_ns() - start;
	return NULL;
}

int main(void)
{
	static double ns[4][ROUNDS];
	pthread_t thread;

	if (!lttng_ust_tracepoint_enabled(bench, event))
		return 1;
	for (int round = 0; round < ROUNDS; round++) {
		ns[0][round] = TIME(sink = tt_clock());
		ns[1][round] = TIME(tt_record("%u %u %u %u", i, i + 1, i + 2, i + 3));
		ns[2][round] = TIME(lttng_ust_tracepoint(bench, event, i, i + 1, i + 2, i + 3));
		if (pthread_create(&thread, NULL, time_first_event, &ns[3][round]))
			return 1;
		pthread_join(thread, NULL);
	}
	for (int i = 0; i < 4; i++) {
		qsort(ns[i], ROUNDS, sizeof(double), ascending);
		printf("%f\n", ns[i][ROUNDS / 2]);
	}
	return 0;
}
