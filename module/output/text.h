/* SPDX-License-Identifier: GPL-2.0 */
/* A snapshot as lines of text, for /proc/timetrace, files, the log and crash RAM alike. */
#ifndef _TT_OUTPUT_TEXT_H
#define _TT_OUTPUT_TEXT_H

#include "common/decode/decode.h"
#include "common/read/merge.h"
#include "read/trace.h"

/* Room for all the lines of a trace that are not events. */
#define TT_TEXT_OVERHEAD	1728

/**
 * struct tt_text - a snapshot as a stream of lines, in trace format version 1
 * @snapshot: the snapshot
 * @decoder: turns the events into lines
 * @machine: the one that recorded, if that was another boot; otherwise NULL
 * @merge: the place among the events
 * @counts: for the header; events that the output has no room for count as trimmed
 * @complete: the time from which no CPU has lost events; 0 if no line is to say so
 * @header: how many lines of the header have been produced
 * @printed: how many events have been produced
 * @ended: the closing comment has been produced
 * @event: the event at hand
 */
struct tt_text {
	const struct tt_snapshot *snapshot;
	struct tt_decoder decoder;
	const struct tt_note *machine;
	struct tt_merge *merge;
	struct tt_counts counts;
	u64 complete;
	unsigned int header;
	u64 printed;
	bool ended;
	struct tt_event event;
};

/**
 * struct tt_room - how many of the newest events an output can take
 * @total: the room that is left, in units
 * @unit: the bytes in a unit; every line takes a whole number of them
 * @line_max: the size that tt_text_line() will be given
 * @cpu: a CPU whose newest events must be among them, or %TT_ALL_CPUS
 */
struct tt_room {
	size_t total;
	size_t unit;
	size_t line_max;
	int cpu;
};

/* Parts of a trace's header, which other outputs need too. */
#define TT_STUCK_SIZE	256

struct tt_note tt_this_machine(void);
void tt_describe_stuck(const struct tt_snapshot *snapshot, char why[TT_STUCK_SIZE]);

struct tt_text *tt_text_alloc(void);
void tt_text_free(struct tt_text *text);
void tt_text_start(struct tt_text *text, const struct tt_snapshot *snapshot);
void tt_text_start_newest(struct tt_text *text, const struct tt_parts *parts, unsigned int part,
			  struct tt_room *room, char *scratch);
size_t tt_text_line(struct tt_text *text, char *buf, size_t size);
size_t tt_text_fill(struct tt_text *text, char *buf, size_t size);

#endif /* _TT_OUTPUT_TEXT_H */
