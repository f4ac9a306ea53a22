/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A counter need not move one tick at a time. Some move two at a time, and
 * some are brought up to date every 10 ns, by 35 or 36 ticks. A measured time
 * can be off by a whole step, however many passes agree on it.
 */
#ifndef TT_STEP_H
#define TT_STEP_H

#include "measure/series.h"

/* The step, in ticks, that the passes of @count series show. It is at least 1. */
double counter_step(const struct series *series, size_t count);

#endif
