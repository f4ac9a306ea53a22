/* SPDX-License-Identifier: GPL-2.0 */
/* Copying the trace from the kernel to the file of -o, without ever having it in neither. */
#ifndef TT_SAVE_H
#define TT_SAVE_H

#include "output.h"

#define FREEZE_MARK	"timetrace frozen"

/* The numbers in the trace's "# events:" line, and two more things that the trace says. */
struct counts {
	uint64_t shown;
	uint64_t overwritten;
	uint64_t trimmed;
	uint64_t dropped;
	uint64_t torn;
	uint64_t missed;
	bool only_mark;		/* its one event is FREEZE_MARK */
	char *incomplete;	/* the kernel's own doubt, or NULL */
};

/*
 * Copy @trace, a descriptor of /proc/timetrace, and add the lines of
 * @footer. After a failure the kernel still has the trace.
 */
int save_trace(int trace, struct output *out, const char *footer, struct counts *counts);

#endif
