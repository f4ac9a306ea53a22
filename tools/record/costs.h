/* SPDX-License-Identifier: GPL-2.0 */
/* What the probes of a recording cost, for the reports to take out of their times. */
#ifndef TT_COSTS_H
#define TT_COSTS_H

#include "recording.h"

/* Extend *@footer with a "# cost:" line for each probe that was reached since @previous. */
void costs_add_lines(char **footer, const struct report *report, const struct report *previous);

#endif
