/* SPDX-License-Identifier: GPL-2.0 */
/* An open /proc/timetrace_recording: recording.c has its commands, and report.c its report. */
#ifndef _TT_PROC_RECORDING_H
#define _TT_PROC_RECORDING_H

#include <linux/seq_file.h>

#include "probe/registry.h"

#define TT_MAX_REASONS	16	/* more than there are */
#define TT_MAX_UNDOS	4

/* The counts of what can spoil a recording, at one moment. */
struct tt_upsets {
	u64 emptyings;
	u64 emptied_events;
	unsigned long dropped;
	unsigned int pauses;
	unsigned int times_off;
};

/**
 * struct tt_recording - an open file
 * @owner: what its probes belong to
 * @weight: of the definitions that have been weighed
 * @stand_ins: from "costs" to "start"; otherwise NULL
 * @began: the counter at "start"
 * @stopped: "stop" has been run
 * @frozen: a tt_freeze() stood before that
 * @at_start: the upsets at "start"
 * @at_stop: the upsets at "stop"
 * @refusals: the sites that "try" has left out, by their reason
 * @warnings: the report's lines of them, or NULL
 * @undos: what to write at the close, and where
 * @nundos: how many of @undos there are
 */
struct tt_recording {
	struct tt_owner owner;
	struct tt_weight weight;
	struct tt_stand_ins *stand_ins;
	u64 began;
	bool stopped;
	bool frozen;
	struct tt_upsets at_start;
	struct tt_upsets at_stop;
	struct {
		const char *why;
		unsigned int count;
	} refusals[TT_MAX_REASONS];
	char *warnings;
	struct {
		struct file *file;
		char text[32];
	} undos[TT_MAX_UNDOS];
	unsigned int nundos;
};

struct tt_upsets tt_upsets_now(void);
int tt_recording_report(struct seq_file *m, void *recording);

#endif /* _TT_PROC_RECORDING_H */
