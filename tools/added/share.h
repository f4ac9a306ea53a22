/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How tt save gets the added events, which are in the memory of the recording's tt. That listens on
 * an abstract socket, which goes when it does. Anybody can take an abstract address, so this one
 * ends at random, and each side deals only with its own user. Not every root may use the module,
 * so with that, the client takes the server's pid from there, and a key to show it.
 */
#ifndef TT_ADDED_SHARE_H
#define TT_ADDED_SHARE_H

#include "added/added.h"

/* A thread hands out copies of the events between these two calls. */
int share_start(struct added *a, const char *name);
void share_end(struct added *a);

/* Does a tt of this user's hand out the events of a recording with that name? */
bool share_exists(const char *name);

/* As added_copy() and added_gaps(), between the times of @report. False if nobody answers. */
bool share_fetch(const char *name, struct tt_report *report, struct added_event **events, char **gaps);

#endif
