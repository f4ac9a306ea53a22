/* SPDX-License-Identifier: GPL-2.0 */
/* Copying the trace from the kernel to the file of -o, without ever having it in neither. */
#ifndef TT_SAVE_H
#define TT_SAVE_H

#include "output.h"

#define FREEZE_MARK	"timetrace frozen"

/*
 * Copy @trace, a descriptor of /proc/timetrace. After a failure the kernel still has
 * the trace. *@has_mark is set if it starts with, or soon has, the event FREEZE_MARK.
 */
int save_trace(int trace, struct output *out, bool *has_mark);

#endif
