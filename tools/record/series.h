/* SPDX-License-Identifier: GPL-2.0 */
/* The traces PATH.1, PATH.2 and so on of --repeat. No other kind of file is ever touched. */
#ifndef TT_SERIES_H
#define TT_SERIES_H

#include "util.h"

/*
 * An older run's files must be neither destroyed nor taken for this run's. Put "old-"
 * before the name of the trace @path, and if @numbered before those of @path.N.
 */
int series_set_aside(const char *path, bool numbered);

/* The highest number that a file has, be it a trace or not; or 0. */
u64 series_last(const char *path);

/* Remove all but the @keep traces with the highest numbers. */
void series_prune(const char *path, unsigned int keep);

#endif
