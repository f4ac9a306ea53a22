/* SPDX-License-Identifier: GPL-2.0 */
/* A tap on the kernel's log. */
#ifndef _TT_CRASH_TAP_H
#define _TT_CRASH_TAP_H

#include "lib/compat.h"

#if TT_CONSOLE_IS_RCUIDLE
#define TT_TAP_NEEDS	"a working CONFIG_DYNAMIC_FTRACE"
#else
#define TT_TAP_NEEDS	"CONFIG_TRACEPOINTS"
#endif

/**
 * struct tt_listener - who gets the messages. Both calls come inside printk(), in any context.
 * @wants: is the next message worth formatting?
 * @hear: a message without its level, or at least its start. @text does not end with a NUL.
 */
struct tt_listener {
	bool (*wants)(void);
	void (*hear)(const char *text, size_t len);
};

/* There is one tap. Stopping waits for the listener's calls, and is harmless if it is not on. */
int tt_tap_start(const struct tt_listener *listener);
void tt_tap_stop(void);
bool tt_tap_is_on(void);

#endif /* _TT_CRASH_TAP_H */
