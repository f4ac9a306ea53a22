/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A gap is a reason why a trace may lack events that its own header does not
 * count: somebody else emptied it, say, or turned the probes off for a while.
 * Each gap is a line for the user, which is added to the string *@gaps.
 */
#ifndef TT_GAPS_H
#define TT_GAPS_H

#include "recording.h"

enum { KPROBES_SWITCH, FTRACE_SWITCH, PROBE_LIST, WATCHED };

/**
 * struct switches - a watch on the kernel's settings that silence probes
 * @inotify: collects the writes to them, or -1
 * @watch: each setting's watch descriptor, or -1
 * @pin: a descriptor of each setting's file, or -1
 * @was_off: each setting was 0 when the watch began
 * @error: why they could not all be watched, or 0
 *
 * The settings are kprobes/enabled in debugfs, and kernel.ftrace_enabled. The
 * module cannot tell if one was turned off and then on again. The list of probes
 * is watched with them, since a probe may come and go within a recording.
 */
struct switches {
	int inotify;
	int watch[WATCHED];
	int pin[WATCHED];
	bool was_off[WATCHED];
	int error;
};

void switches_watch(struct switches *s);

/* Begin the watch anew. If there were probes, tt's or not, add a gap for each setting that was written. */
void gaps_from_switches(char **gaps, struct switches *s, const struct report *report);

/* @command is the name of the command that was recorded, or NULL. */
void gaps_from_report(char **gaps, const struct report *report, const char *command);

#endif
