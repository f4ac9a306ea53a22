/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A program's event as a message, which is one of these:
 *
 *	WHAT THE FORMAT PRINTS pid=THREAD
 *	tt_begin NAME pid=THREAD
 *	tt_end pid=THREAD
 */
#ifndef TT_USER_MESSAGE_H
#define TT_USER_MESSAGE_H

#include <sys/types.h>

#include "added/store.h"
#include "user/protocol.h"

/* @event may be changed. Returns NULL if no writer can have made it. */
struct added_event *message_of(struct tt_event *event, const struct tt_user_board *board, pid_t tid);

#endif
