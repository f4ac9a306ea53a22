/* SPDX-License-Identifier: GPL-2.0 */
/* Saving a trace to the file of -o, without ever losing it or an older one. */
#ifndef TT_SAVE_H
#define TT_SAVE_H

#include "output.h"
#include "sample/store.h"

#define FREEZE_MARK	"timetrace frozen"

/*
 * Copy @trace, a descriptor of /proc/timetrace. After a failure the kernel still has
 * the trace. *@has_mark is set if it starts with, or soon has, the event FREEZE_MARK.
 * @samples are put in among its events and freed; its header then says that it has @shown.
 */
int save_trace(int trace, struct output *out, bool *has_mark, struct sample *samples, u64 shown);

/*
 * An older run's files must be neither destroyed nor taken for this run's. Put "old-"
 * before the name of the trace @path, and if @numbered before those of @path.N.
 */
int older_set_aside(const char *path, bool numbered);

#endif
