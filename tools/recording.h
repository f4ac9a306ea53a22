/* SPDX-License-Identifier: GPL-2.0 */
/*
 * tt's side of common/request.h. A recording's probes, its claim on the rings and
 * the settings that it is to restore all belong to its open file, so the kernel
 * cleans up when the file closes, however tt ends.
 */
#ifndef TT_RECORDING_H
#define TT_RECORDING_H

#include "common/request.h"
#include "util.h"

#define TRACE_FILE	"/proc/timetrace"
#define CTL_FILE	"/proc/timetrace_ctl"
#define PROBES_FILE	"/proc/timetrace_probes"

/* @refusal: why the latest request has failed. */
struct recording {
	int fd;
	struct tt_refusal refusal;
};

/* If the module is not loaded, or tt is not root, these say what to do about it. */
int recording_open(struct recording *r);
int status_read(struct tt_status *status);
int need_kprobes(const struct tt_status *status);

void recording_close(struct recording *r);

/*
 * If the module is not loaded, or tt may not use it, have alone.c answer all requests from now on.
 * Returns why, or NULL if nothing has changed.
 */
const char *recording_do_without_module(void);

/* As read(), of the text or the stream that is open. */
ssize_t recording_read(struct recording *r, char *to, size_t size);

/* For any thread: make a request that cannot fail; and ask when the trace froze, or for all ones. */
void recording_tell(const struct recording *r, enum tt_request_kind kind, u64 arg);
u64 recording_until(const struct recording *r);

/* Returns false if the module refuses, and leaves it to the caller to tell the user. */
bool recording_try(struct recording *r, struct tt_request *request);

static inline bool recording_try_with(struct recording *r, enum tt_request_kind kind, u64 arg)
{
	return recording_try(r, &(struct tt_request){ .kind = kind, .arg = arg });
}

/* Make a request that has no answer, with a number and with @text or NULL. */
int recording_do(struct recording *r, enum tt_request_kind kind, u64 arg, const char *text);

/* Make a request that only asks. Returns its answer in new memory, or NULL after a failure. */
void *recording_ask(struct recording *r, enum tt_request_kind kind, size_t *size);

/* Have the kernel write @text to the file at @path when the recording closes. */
int recording_undo(struct recording *r, const char *path, const char *text);

/**
 * struct report - what happened between a recording's start and its stop
 * @whole: to the recording as a whole
 * @probes: to its probes, in the order in which they were added
 * @probe_count: entries in @probes
 * @foreign: to the probes that were set through PROBES_FILE
 * @foreign_count: entries in @foreign
 * @memory: what those point into
 */
struct report {
	struct tt_report whole;
	const struct tt_probe_report **probes;
	size_t probe_count;
	const struct tt_probe_report **foreign;
	size_t foreign_count;
	char *memory;
};

/* The caller frees @report, even after a failure. */
int recording_report(struct recording *r, struct report *report);
void report_free(struct report *report);

#endif
