/* SPDX-License-Identifier: GPL-2.0 */
/* Talking to timetrace.ko. What goes wrong here ends the program, with the reason. */
#ifndef TT_MODULE_H
#define TT_MODULE_H

#include <stdint.h>

#include "util.h"

#define TRACE_FILE	"/proc/timetrace"
#define CTL_FILE	"/proc/timetrace_ctl"
#define PROBES_FILE	"/proc/timetrace_probes"
#define MEASURE_FILE	"/proc/timetrace_measure"
#define SYSCTL_FILE	"/proc/sys/debug/kprobes-optimization"

/* Say what to do unless the module is loaded, ours to use, and has what is needed. */
void module_require(void);
void module_require_kprobes(void);

/* A value in the status as it is now. It lasts until the next call. */
const char *status_text(const char *key);
uint64_t status_number(const char *key);
bool status_is(const char *key, const char *value);

/* Be the only tt that measures, and have the sysctl restored at the end. */
void measure_begin(void);

/* The sysctl's value, or -1 where the kernel has no optprobes. */
int optimization(void);
void set_optimization(bool on);

/* Run a command of MEASURE_FILE and return its reply; try_measure() gives NULL if refused. */
__printf(1, 2) char *measure(const char *fmt, ...);
__printf(1, 2) char *try_measure(const char *fmt, ...);

/* Block until tt_freeze() stands (true) or a signal comes (false). */
bool wait_for_freeze(void);

#endif
