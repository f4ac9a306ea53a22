/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's perf events, which take the samples and tell what each process has mapped. */
#ifndef TT_SAMPLE_PERF_H
#define TT_SAMPLE_PERF_H

#include <linux/perf_event.h>

#include "util.h"

#define PERF_RECORD_ROOM	(1 << 16)

/**
 * struct perf_ring - one event on one CPU, with its buffer; it starts as zeros
 * @page: the start of the buffer, or NULL if the event is not open
 * @fd: the event
 * @cpu: the CPU
 * @start: the tail as perf_collect() found it
 * @latest: the time of the latest record, in ns
 * @lost: the records that perf_lost() has told of
 * @enabled: for how long the event had been enabled when it was last asked
 * @is_busy: the latest sample was not of an idle CPU
 * @throttled: since when the kernel has been holding the event back, or 0
 */
struct perf_ring {
	struct perf_event_mmap_page *page;
	int fd;
	unsigned int cpu;
	u64 start;
	u64 latest;
	u64 lost;
	u64 enabled;
	bool is_busy;
	u64 throttled;
};

/* A record that is still in its @ring, at @place. @ns is its time by CLOCK_MONOTONIC_RAW. */
struct perf_item {
	u64 ns;
	u64 place;
	struct perf_ring *ring;
};

/* @chain has the kernel's @depth addresses. The user's registers and stack follow it. */
struct perf_sample {
	struct perf_event_header header;
	u64 pc;
	u32 pid, tid;
	u64 ns;
	u64 depth;
	u64 chain[];
};

/*
 * Open an event that samples every @period ns, or with 0 one that tells of forks,
 * execs, exits and mappings. @cpus is how many CPUs share the memory. False sets errno.
 */
bool perf_open(struct perf_ring *ring, unsigned int cpu, u64 period, unsigned int cpus);
void perf_close(struct perf_ring *ring);

/* Append the records from before @ns to *@items. */
void perf_collect(struct perf_ring *ring, u64 ns, struct perf_item **items, size_t *count);

/* An item's record, in one piece. It lasts until perf_release(), or the next use of @room. */
const struct perf_event_header *perf_record(const struct perf_item *item, void *room);
void perf_release(const struct perf_item *item, const struct perf_event_header *record);

/* Can the buffer have been full since perf_collect()? And how many more records has it lost? */
bool perf_was_full(const struct perf_ring *ring);
u64 perf_lost(struct perf_ring *ring);

/*
 * The kernel counts samples from tick to tick, and holds back an event that has too many until the
 * next tick. An idle CPU has no ticks, so it would miss the start of its next work.
 */
void perf_unthrottle(struct perf_ring *ring, u64 period);

/* An event stops for good when its CPU goes offline. */
bool perf_has_stopped(struct perf_ring *ring);

#endif
