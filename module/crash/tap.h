/* SPDX-License-Identifier: GPL-2.0 */
/* Watching the kernel's log for the start of a panic, and of the reports in freeze_on. */
#ifndef _TT_CRASH_TAP_H
#define _TT_CRASH_TAP_H

#include "lib/compat.h"

#if TT_CONSOLE_IS_RCUIDLE
#define TT_TAP_NEEDS	"a working CONFIG_DYNAMIC_FTRACE"
#else
#define TT_TAP_NEEDS	"CONFIG_TRACEPOINTS"
#endif

/* A list as freeze_on takes it, as bits of &tt_rings.stops_at. An error has been through tt_refuse(). */
int tt_tap_parse(const char *list, unsigned int *causes);

/* The kind of report that one such cause stands for; or "". */
const char *tt_tap_name(unsigned int cause);

int tt_tap_init(void);
void tt_tap_exit(void);
bool tt_tap_is_on(void);

#endif /* _TT_CRASH_TAP_H */
