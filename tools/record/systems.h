/* SPDX-License-Identifier: GPL-2.0 */
/* The systems into which ftrace sorts its events. Only tracefs tells which event is in which. */
#ifndef TT_SYSTEMS_H
#define TT_SYSTEMS_H

#include "util.h"

struct event_names {
	char **names;
	size_t count;
};

/*
 * List the events that match the globs @system and @event. If there is none,
 * this fails with a message that starts with @label and names the near ones.
 */
int systems_match(const char *label, const char *system, const char *event,
		  struct event_names *found);

#endif
