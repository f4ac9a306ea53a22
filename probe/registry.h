/* SPDX-License-Identifier: GPL-2.0 */
/* What the rest of the module needs from /proc/timetrace_probes. */
#ifndef _TT_PROBES_H
#define _TT_PROBES_H

#include "output/format.h"

int tt_probes_init(void);
void tt_probes_exit(void);

/* Append the message of a TT_TYPE_PROBE event. Safe in a panic, whatever its words. */
void tt_probe_format(struct tt_line *line, const struct tt_event *event);

/* Hits since the load for which no handler ran. Never decreases; safe in a panic. */
u64 tt_probes_missed(void);

/* The rings have been emptied, and are still frozen. May sleep. */
void tt_probes_emptied(void);

#endif /* _TT_PROBES_H */
