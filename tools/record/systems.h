/* SPDX-License-Identifier: GPL-2.0 */
/* The systems into which ftrace sorts its events. Only tracefs tells which event is in which. */
#ifndef TT_SYSTEMS_H
#define TT_SYSTEMS_H

#include "record/match.h"

/*
 * Of the tracepoints in @found, keep those in the systems that @d names. If
 * there is none, this fails with a message that names the near ones.
 */
int systems_filter(const struct definition *d, struct matches *found);

#endif
