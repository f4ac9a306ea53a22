/* SPDX-License-Identifier: GPL-2.0 */
/* The module's files, its status, and the kernel's setting for optimised probes. */
#ifndef TT_MODULE_H
#define TT_MODULE_H

#include "util.h"

#define TRACE_FILE	"/proc/timetrace"
#define CTL_FILE	"/proc/timetrace_ctl"
#define PROBES_FILE	"/proc/timetrace_probes"
#define MEASURE_FILE	"/proc/timetrace_measure"
#define RECORDING_FILE	"/proc/timetrace_recording"
#define STREAM_FILE	"/proc/timetrace_stream"

/* The lines of CTL_FILE, each in the member of its name. See docs/reading.md. */
struct status {
	char *version;
	char *state;
	char *tt_freeze;
	char *clock;
	char *last_error;
	uint64_t readers;
	uint64_t events_per_cpu;
	uint64_t cpus;
	uint64_t hz;
	uint64_t offered;
	uint64_t dropped;
	uint64_t missed;

	/* The remaining lines, as they are. */
	char *others[64];
	size_t other_count;

	/* What the strings point into. */
	char text[16384];
};

/* If the module is not loaded, or tt is not root, this says what to do about it. */
int status_read(struct status *status);

/* Fail unless the module's private files are those that this tt was written for. */
int module_check_version(const struct status *status);
int module_check_kprobes(void);

/* Why the module has just refused a write with @error. */
const char *module_refusal(int error);

#endif
