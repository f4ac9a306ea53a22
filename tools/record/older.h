/* SPDX-License-Identifier: GPL-2.0 */
/* The files of an older run, where they must be neither destroyed nor taken for this run's. */
#ifndef TT_OLDER_H
#define TT_OLDER_H

#include <stdbool.h>

/* Put "old-" before the name of the trace @path, and if @numbered before those of @path.N. */
int older_set_aside(const char *path, bool numbered);

#endif
