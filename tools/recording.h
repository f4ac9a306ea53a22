/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A recording is an open /proc/timetrace_recording. Its probes, its claim on
 * the rings and the settings that it is to restore all belong to that open
 * file, so the kernel cleans up when the file closes, however tt ends.
 */
#ifndef TT_RECORDING_H
#define TT_RECORDING_H

#include "util.h"

struct recording {
	int fd;
};

int recording_open(struct recording *r);
void recording_close(struct recording *r);

/* Send commands, each of which ends in a newline. Returns NULL, or why one was refused. */
__printf(2, 3) const char *recording_send(struct recording *r, const char *fmt, ...);

/* Send one command without arguments, and fail if it is refused. */
int recording_do(struct recording *r, const char *command);

/* Have the kernel write @text to the file at @path when the recording closes. */
int recording_undo(struct recording *r, const char *path, const char *text);

/**
 * struct probe_report - how one probe has fared
 * @hits: times that it was reached, whatever its condition
 * @missed: hits for which the kernel ran no handler
 * @unfinished: calls that a return probe saw begin, but not end
 * @mechanism: "none" if the probe is disarmed, "gone" if its module was unloaded
 * @name: the name of its events
 * @site: where it is
 * @cost_ps: of a recorded hit, of its part within a call's duration, and of a hit
 *	that fails the condition; 0 where that is not known
 */
struct probe_report {
	uint64_t hits;
	uint64_t missed;
	uint64_t unfinished;
	const char *mechanism;
	const char *name;
	const char *site;
	unsigned int cost_ps[3];
};

/* So many sites that were tried were skipped, for this reason. */
struct refusal {
	uint64_t count;
	const char *reason;
};

enum frozen_by { FROZEN_BY_NOTHING, FROZEN_BY_OWN_PROBE, FROZEN_BY_OTHER };

/**
 * struct report - what happened between a recording's start and its stop
 * @text: the memory that the strings point into
 * @lacks_fprobe: the kernel attaches return probes one by one
 * @began: the counter at the start, or 0
 * @emptied: times that somebody read the trace to its end, or cleared it
 * @emptied_events: the events that they took
 * @paused: times that a reader, a dump or a passing freeze held the rings
 * @paused_events: the most events that this can have cost
 * @off: times that recording was switched off
 * @frozen_by: what had frozen the trace before the stop
 * @probes: in the order in which they were added
 * @probe_count: entries in @probes
 * @foreign: the probes that were set through PROBES_FILE; only their mechanisms and sites
 * @foreign_count: entries in @foreign
 * @refusals: one for each reason
 * @refusal_count: entries in @refusals
 * @warnings: about probes that may not do what the user expects
 * @warning_count: entries in @warnings
 * @notes: the lines that a tt which could not save the trace has left with it
 * @note_count: entries in @notes
 */
struct report {
	char *text;
	bool lacks_fprobe;
	uint64_t began;
	uint64_t emptied;
	uint64_t emptied_events;
	uint64_t paused;
	uint64_t paused_events;
	uint64_t off;
	enum frozen_by frozen_by;
	struct probe_report *probes;
	size_t probe_count;
	struct probe_report *foreign;
	size_t foreign_count;
	struct refusal *refusals;
	size_t refusal_count;
	const char **warnings;
	size_t warning_count;
	const char **notes;
	size_t note_count;
};

/* The caller frees @report, even after a failure. */
int recording_report(struct recording *r, struct report *report);
void report_free(struct report *report);

/* Add to the counts of what upset a recording, or with a @sign of -1 take from them. */
void report_add_counts(struct report *report, const struct report *more, int sign);

#endif
